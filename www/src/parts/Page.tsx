import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { touchScreen } from "../device/environment";
import { goUp } from "../route";
import { t } from "../strings";
import { IconButton } from "./IconButton";

/** The frame of every screen but a chat. */
export function Page({ title, parent, children }: { title: string; parent: string; children: ComponentChildren }) {
  return (
    <section class="pane" ref={useInitialFocus()}>
      <header class="bar">
        <Back to={parent} />
        <h1 tabIndex={-1}>{title}</h1>
      </header>
      <div class="page">{children}</div>
    </section>
  );
}

export function Back({ to }: { to: string }) {
  return <IconButton icon="back" label={t().back} data-to-list={to === "/"} onClick={() => goUp(to)} />;
}

/** Moves the keyboard and the screen reader to a screen that has just appeared: to its main field, or its heading. */
export function useInitialFocus() {
  const screen = useRef<HTMLElement>(null);
  useEffect(() => {
    const find = (selector: string) => screen.current?.querySelector<HTMLElement>(selector);
    if (screen.current?.contains(document.activeElement) || browsingResults()) return;
    ((!touchScreen.value && find("[data-main-field]")) || find("h1"))?.focus();
  }, []);
  return screen;
}

/** Someone who goes through search results keeps their place there, while each opens beside them. */
export function browsingResults(): boolean {
  return !!document.activeElement?.closest(".results")?.checkVisibility();
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="stack">
      <h2>{title}</h2>
      {children}
    </section>
  );
}
