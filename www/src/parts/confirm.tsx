import { t } from "../strings";
import { openDialog } from "./dialog";

interface Question {
  title: string;
  /** The consequence. */
  text: string;
  /** The label of the button that goes ahead. */
  action: string;
}

/** Asks before something that is hard to undo. */
export async function confirm({ title, text, action }: Question): Promise<boolean> {
  const choice = await openDialog(
    { class: "sheet", "aria-labelledby": "confirm-title", "aria-describedby": "confirm-text" },
    <>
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
    </>,
  );
  return choice === "agreed";
}
