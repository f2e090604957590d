// The current screen lives in the address's fragment, so Back, reload and deep links need nothing from the server.

import { signal } from "@preact/signals";

const fragment = () => location.hash.slice(1) || "/";

/** Such as `/settings/devices`, or `invite=CODE` for an invite link. */
export const path = signal(fragment());

addEventListener("hashchange", () => {
  if (!history.state) history.replaceState({ cameFrom: path.value }, "");
  path.value = fragment();
});

export function go(to: string): void {
  location.hash = to;
}

/** Leaves no entry for the current screen, as after a form that has done its job. */
export function replace(to: string): void {
  history.replaceState(history.state, "", `#${to}`);
  path.value = to;
}

/** Goes to the screen above this one, through the browser's history if that is where the person came from. */
export function goUp(parent: string): void {
  if (history.state?.cameFrom === parent) history.back();
  else replace(parent);
}

/** `replace` and `goUp` for the end of slow work. They do nothing once the person has gone to another screen. */
export function exitsFromHere(): { replace: typeof replace; goUp: typeof goUp } {
  const here = path.peek();
  const ifStillHere = (leave: (to: string) => void) => (to: string) => {
    if (fragment() === here) leave(to);
  };
  return { replace: ifStillHere(replace), goUp: ifStillHere(goUp) };
}
