import { useEffect, useRef } from "preact/hooks";
import { touchScreen } from "../device/environment";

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

/** Lets the arrow keys move the focus among the elements that match `selector`, which stand in rows of `columns`. */
export function stepWithArrows(event: KeyboardEvent, selector: string, from = event.target, columns = 1): void {
  const sideways = columns > 1 ? 1 : 0;
  const step = { ArrowUp: -columns, ArrowDown: columns, ArrowLeft: -sideways, ArrowRight: sideways }[event.key];
  const all = step ? [...document.querySelectorAll<HTMLElement>(selector)] : [];
  const index = all.indexOf(from as HTMLElement);
  if (!step || index < 0) return;
  event.preventDefault();
  all[index + step]?.focus();
}
