import { signal } from "@preact/signals";
import { path } from "../route";
import { t } from "../strings";
import { Modal } from "./Modal";

interface Question {
  title: string;
  /** The consequence. */
  text: string;
  /** The label of the button that goes ahead. */
  action: string;
}

const asked = signal<(Question & { resolve: (agreed: boolean) => void }) | null>(null);

/** Asks before something that is hard to undo. */
export function confirm(question: Question): Promise<boolean> {
  return new Promise((resolve) => (asked.value = { ...question, resolve }));
}

function answer(agreed: boolean): void {
  asked.value?.resolve(agreed);
  asked.value = null;
}

// Going back, on a phone above all, leaves the question behind with its screen.
path.subscribe(() => answer(false));

export function ConfirmHost() {
  if (!asked.value) return null;
  const { title, text, action } = asked.value;
  return (
    <Modal
      key={asked.value}
      class="confirm"
      aria-labelledby="confirm-title"
      aria-describedby="confirm-text"
      onClose={(event) => answer(event.currentTarget.returnValue === "agreed")}
    >
      <form method="dialog" class="stack">
        <h2 id="confirm-title">{title}</h2>
        <p id="confirm-text">{text}</p>
        <div class="buttons">
          <button type="submit" class="button">
            {t().cancel}
          </button>
          <button type="submit" class="button danger" value="agreed">
            {action}
          </button>
        </div>
      </form>
    </Modal>
  );
}
