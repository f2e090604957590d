import { useSignal } from "@preact/signals";
import { updateReady } from "../device/worker";
import { IconButton } from "../parts/IconButton";
import { Note } from "../parts/Note";
import { status } from "../session";
import { describe, t } from "../strings";
import { TransferBanner } from "../transfer/TransferBanner";

/** Standing matters that concern every chat. */
export function Banners() {
  const gapNoted = useSignal(false);
  const clockNoted = useSignal(false);
  if (!status.value) return null;
  const { connection, problem, clockOffsetMs, messagesMayBeMissing } = status.value;
  const words = t().banner;
  const reload = (
    <button type="button" class="button" onClick={() => location.reload()}>
      {words.reload}
    </button>
  );

  return (
    <div class="banners" aria-live="polite">
      {connection === "signed-out" && (
        <Note tone="warning" text={words.signedOut}>
          <a class="button" href="#/sign-in">
            {t().signIn.submit}
          </a>
        </Note>
      )}
      {problem && (
        <Note tone="error" text={describe(problem)}>
          {problem.code === "reload_required" && reload}
        </Note>
      )}
      {clockOffsetMs !== null && !clockNoted.value && (
        <Note tone="warning" text={words.clock}>
          <IconButton icon="close" label={t().dismiss} onClick={() => (clockNoted.value = true)} />
        </Note>
      )}
      {messagesMayBeMissing && !gapNoted.value && (
        <Note text={words.gap}>
          <IconButton icon="close" label={t().dismiss} onClick={() => (gapNoted.value = true)} />
        </Note>
      )}
      <TransferBanner />
      {updateReady.value && !problem && <Note text={words.update}>{reload}</Note>}
    </div>
  );
}
