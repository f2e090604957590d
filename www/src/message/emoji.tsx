import { openDialog } from "../parts/dialog";
import { stepWithArrows } from "../parts/focus";
import { IconButton } from "../parts/IconButton";
import { t } from "../strings";

const COLUMNS = 7;
/** Stretches of Unicode: faces, hands, hearts, then nature, food, pastimes, things and travel. The field takes any other. */
const RANGES = [
  [0x1f600, 0x1f644],
  [0x1f910, 0x1f92f],
  [0x1f970, 0x1f97a],
  [0x1f446, 0x1f450],
  [0x1f645, 0x1f64f],
  [0x1f48b, 0x1f4af],
  [0x2600, 0x2b55],
  [0x1f525, 0x1f525],
  [0x1f400, 0x1f440],
  [0x1f980, 0x1f9a2],
  [0x1f300, 0x1f3f0],
  [0x1f950, 0x1f96f],
  [0x1f680, 0x1f6a9],
] as const;

/** Resolves with the emoji that the person chose, or with "". */
export function pickEmoji(): Promise<string> {
  const words = t().reaction;
  return openDialog(
    { class: "sheet", "aria-labelledby": "emoji-title" },
    <>
      <header>
        <h2 id="emoji-title">{words.title}</h2>
        <IconButton type="submit" icon="close" label={t().close} />
      </header>
      <div class="input">
        <input
          aria-label={words.type}
          placeholder={words.type}
          autocomplete="off"
          onInput={(event) => chooseTyped(event.currentTarget)}
        />
      </div>
      <fieldset
        class="emoji all"
        aria-label={words.title}
        style={{ "--columns": COLUMNS }}
        onKeyDown={(event) => stepWithArrows(event, ".emoji.all button", event.target, COLUMNS)}
      >
        {offered().map((emoji, index) => (
          <button key={emoji} type="submit" value={emoji} tabIndex={index ? -1 : 0} autofocus={!index}>
            {emoji}
          </button>
        ))}
      </fieldset>
    </>,
  );
}

function offered(): string[] {
  const all = RANGES.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, n) => first + n));
  return all.map((code) => String.fromCodePoint(code)).filter((sign) => /\p{Emoji_Presentation}/u.test(sign));
}

/** One emoji can be many code points, as a flag or a family is. */
function chooseTyped(field: HTMLInputElement): void {
  const signs = Array.from(new Intl.Segmenter().segment(field.value), ({ segment }) => segment);
  const emoji = signs.find((sign) => /\p{Extended_Pictographic}|\p{Regional_Indicator}|\u20e3/u.test(sign));
  if (emoji) field.closest("dialog")?.close(emoji);
}
