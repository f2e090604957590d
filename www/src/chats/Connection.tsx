import { status } from "../session";
import { t } from "../strings";

/** A line under a heading. It is empty while all is well. */
export function Connection() {
  const { connection = "online", backlog } = status.value ?? {};
  const words = t().connection;
  return (
    <small class="connection" data-state={connection}>
      {/* The count is outside the live region, which would read out every step. */}
      <span role="status">{connection !== "online" && words[connection]}</span>
      {backlog && backlog.total > 0 && (
        <>
          {` ${words.progress(backlog.done, backlog.total)}`}
          <progress class="thin" aria-label={words.syncing} value={backlog.done} max={backlog.total} />
        </>
      )}
    </small>
  );
}
