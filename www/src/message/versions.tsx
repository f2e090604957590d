import type { Version } from "@bare-chat/client";
import { openDialog } from "../parts/dialog";
import { IconButton } from "../parts/IconButton";
import { t } from "../strings";
import { formatMoment } from "../strings/dates";

/** Lists every text that an edited message has had, the present one first. */
export function showVersions(versions: readonly Version[]): void {
  const words = t().message;
  openDialog(
    { class: "sheet", "aria-labelledby": "versions-title" },
    <>
      <header>
        <h2 id="versions-title">{words.versions}</h2>
        <IconButton type="submit" icon="close" label={t().close} />
      </header>
      <ol class="versions" reversed>
        {versions.toReversed().map((version) => (
          <li key={version}>
            <small>{formatMoment(version.ts)}</small>
            <p class="text">{version.text || <i>{t().file.noCaption}</i>}</p>
          </li>
        ))}
      </ol>
    </>,
  );
}
