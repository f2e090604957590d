import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { describe } from "../strings";
import { Note } from "./Note";
import { Progress } from "./Progress";

interface Props {
  submit: string;
  /** Shown with a progress bar, for work that takes a while. */
  progress?: string;
  danger?: boolean;
  /** A rejection is shown above the button, and everything typed stays. */
  action: (fields: Fields) => Promise<void>;
  children?: ComponentChildren;
}

export interface Fields {
  text(name: string): string;
  all(name: string): string[];
}

export function Form({ submit, progress, danger, action, children }: Props) {
  const busy = useSignal(false);
  const error = useSignal<string | null>(null);

  async function run(form: HTMLFormElement) {
    const data = new FormData(form);
    busy.value = true;
    error.value = null;
    try {
      await action({ text: (name) => String(data.get(name) ?? ""), all: (name) => data.getAll(name).map(String) });
      form.reset();
    } catch (failure) {
      error.value = describe(failure);
    }
    busy.value = false;
  }

  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy.value) run(event.currentTarget);
      }}
    >
      {children}
      {error.value && <Note tone="error" text={error.value} />}
      {/* Not `disabled`, which would drop the keyboard's focus. */}
      <button type="submit" class={danger ? "button danger" : "button primary"} aria-disabled={busy.value}>
        {submit}
      </button>
      {busy.value && progress && <Progress label={progress} />}
    </form>
  );
}
