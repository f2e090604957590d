import { signal } from "@preact/signals";
import { describe } from "../strings";

const SHOWN_MS = 5000;

const shown = signal("");
let timer: number | undefined;

/** A passing word on how an action went. */
export function toast(text: string): void {
  shown.value = text;
  clearTimeout(timer);
  timer = setTimeout(() => (shown.value = ""), SHOWN_MS);
}

/** Runs an action that has no form in which to show its failure. */
export async function attempt(action: () => Promise<unknown>): Promise<void> {
  try {
    await action();
  } catch (error) {
    toast(describe(error));
  }
}

export function ToastHost() {
  return (
    <div class="toast" role="status">
      {shown.value && <p>{shown.value}</p>}
    </div>
  );
}
