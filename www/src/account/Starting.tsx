import { describe, hasCode, t } from "../strings";
import { Entrance } from "./Entrance";

export function Starting() {
  return (
    <main class="entrance late" aria-busy="true">
      <h1>
        <img src="icon.svg" alt={t().loading} width={64} height={64} />
      </h1>
    </main>
  );
}

/** Never offers to erase anything: this device may hold the only copy of its history. */
export function StartFailed({ error }: { error: unknown }) {
  if (hasCode(error, "insecure_context")) return <Entrance title={t().start.needsHttps} text={describe(error)} />;
  return (
    <Entrance title={t().start.failed} text={describe(error)}>
      <button type="button" class="button primary" onClick={() => location.reload()}>
        {t().tryAgain}
      </button>
    </Entrance>
  );
}
