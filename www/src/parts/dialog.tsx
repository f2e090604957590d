// One modal dialog at a time. The browser traps the focus, closes it on Escape and gives the focus back.

import { signal } from "@preact/signals";
import type { ComponentChildren, DialogHTMLAttributes } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { path } from "../route";
import { me } from "../session";

interface Dialog {
  attributes: DialogHTMLAttributes<HTMLDialogElement>;
  content: ComponentChildren;
  resolve: (choice: string) => void;
}

const shown = signal<Dialog | null>(null);

/** Resolves with the `value` of the submit button that closed it, or with "". */
export function openDialog(attributes: Dialog["attributes"], content: ComponentChildren): Promise<string> {
  closeDialog();
  return new Promise((resolve) => (shown.value = { attributes, content, resolve }));
}

function closeDialog(choice = ""): void {
  shown.peek()?.resolve(choice);
  shown.value = null;
}

// Going back, on a phone above all, leaves a dialog behind with its screen. So does signing out in another tab.
path.subscribe(() => closeDialog());
me.subscribe(() => closeDialog());

export function DialogHost() {
  return shown.value && <Modal key={shown.value} shown={shown.value} />;
}

function Modal(props: { shown: Dialog }) {
  const { attributes, content } = props.shown;
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: Escape is the keyboard's way out.
    <dialog
      {...attributes}
      ref={dialog}
      // The event comes late, when the next dialog may be open.
      onClose={(event) => shown.peek() === props.shown && closeDialog(event.currentTarget.returnValue)}
      // The form covers it wholly, so a click on the dialog itself is a click on the backdrop.
      onClick={(event) => event.target === dialog.current && dialog.current?.close()}
    >
      <form method="dialog">{content}</form>
    </dialog>
  );
}
