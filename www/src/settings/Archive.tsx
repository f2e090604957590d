import { signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { saveAs } from "../files/objectUrl";
import { FilePicker } from "../parts/FilePicker";
import { Note } from "../parts/Note";
import { Page, Section } from "../parts/Page";
import { Progress } from "../parts/Progress";
import { client, me, status } from "../session";
import { describe, t } from "../strings";

type Direction = "save" | "restore";

// Outside the screen, because the work goes on when the person looks at a chat meanwhile.
const running = signal<{ direction: Direction; fraction: number } | null>(null);
const outcome = signal<{ direction: Direction; tone: "info" | "error"; text: string } | null>(null);

const forgetOutcome = () => (outcome.value = null);

export function Archive() {
  const words = t().archive;
  const picker = useRef<HTMLInputElement>(null);
  const busy = running.value !== null;
  useEffect(() => forgetOutcome, []);

  function restore([file]: File[]) {
    if (file) run("restore", async (options) => words.restored((await client.importArchive(file, options)).added));
  }

  return (
    <Page title={words.title} parent="/settings">
      <p>{words.text}</p>
      {status.value?.storagePersisted === false && <Note tone="warning" text={words.evictable} />}
      <Section title={words.saveTitle}>
        <p>{words.saveText}</p>
        <button type="button" class="button primary" aria-disabled={busy} onClick={() => run("save", save)}>
          {words.save}
        </button>
        <Report direction="save" label={words.saving} />
      </Section>
      <Section title={words.restoreTitle}>
        <p>{words.restoreText}</p>
        <FilePicker input={picker} onFiles={restore} />
        <button type="button" class="button" aria-disabled={busy} onClick={() => busy || picker.current?.click()}>
          {words.restore}
        </button>
        <Report direction="restore" label={words.restoring} />
      </Section>
    </Page>
  );
}

function Report({ direction, label }: { direction: Direction; label: string }) {
  return (
    <div aria-live="polite">
      {running.value?.direction === direction && <Progress label={label} fraction={running.value.fraction} />}
      {outcome.value?.direction === direction && <Note {...outcome.value} />}
    </div>
  );
}

/** Resolves with what to tell the person. */
type Work = (options: { onProgress: (fraction: number) => void }) => Promise<string>;

async function run(direction: Direction, work: Work): Promise<void> {
  if (running.value) return;
  const onProgress = (fraction: number) => (running.value = { direction, fraction });
  outcome.value = null;
  onProgress(0);
  outcome.value = await work({ onProgress }).then(
    (text) => ({ direction, tone: "info", text }),
    (error) => ({ direction, tone: "error", text: describe(error) }),
  );
  running.value = null;
}

const save: Work = async (options) => {
  // Browsers move a large response's blob to disk, so the file never has to fit in the page's memory.
  const headers = { "Content-Type": "application/octet-stream" };
  const file = await new Response(client.exportArchive(options), { headers }).blob();
  const name = `${me.value}-${new Date().toISOString().slice(0, 10)}.bare`;
  saveAs(file, name);
  return t().archive.saved(name);
};
