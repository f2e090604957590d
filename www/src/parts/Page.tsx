import type { ComponentChildren } from "preact";
import { goUp } from "../route";
import { t } from "../strings";
import { useInitialFocus } from "./focus";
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

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="stack">
      <h2>{title}</h2>
      {children}
    </section>
  );
}
