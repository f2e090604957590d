import { useRef } from "preact/hooks";

/** How far an element must be pulled. */
const PULL_PX = 56;

/** Handlers that let a finger pull an element sideways. Its `touch-action` must leave that direction to the page. */
export function useSwipe(allowed: () => boolean, onSwipe: () => void) {
  const start = useRef<number | null>(null);
  const pull = (event: PointerEvent) => Math.max(-PULL_PX, Math.min(PULL_PX, event.clientX - (start.current ?? 0)));
  const shift = (event: PointerEvent, by: string) => ((event.currentTarget as HTMLElement).style.translate = by);

  function release(event: PointerEvent) {
    start.current = null;
    shift(event, "");
  }

  return {
    onPointerDown(event: PointerEvent) {
      start.current = event.pointerType === "touch" && allowed() ? event.clientX : null;
    },
    onPointerMove(event: PointerEvent) {
      if (start.current !== null) shift(event, `${pull(event)}px`);
    },
    onPointerUp(event: PointerEvent) {
      if (start.current !== null && Math.abs(pull(event)) === PULL_PX) onSwipe();
      release(event);
    },
    onPointerCancel: release,
  };
}
