import type { DialogHTMLAttributes } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Open for as long as it is rendered. The browser traps the focus, closes it on Escape and gives the focus back. */
export function Modal(props: DialogHTMLAttributes<HTMLDialogElement>) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  // Its content covers it wholly, so a click on the dialog itself is a click on the backdrop.
  const closeOnBackdrop = (event: Event) => event.target === dialog.current && dialog.current?.close();
  // biome-ignore lint/a11y/useKeyWithClickEvents: Escape is the keyboard's way out.
  return <dialog {...props} ref={dialog} onClick={closeOnBackdrop} />;
}
