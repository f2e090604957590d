import type { Chat } from "@bare-chat/client";
import { Composer } from "../composer/Composer";
import { useLoading } from "../parts/loading";
import { Note } from "../parts/Note";
import { attempt } from "../parts/toast";
import { detailsPath, memberPath } from "../paths";
import { blocked, client, setBlocked, summaryOf } from "../session";
import { describe, hasCode, t } from "../strings";

/** The composer with whatever the writer should know first, or the reason why nothing can be sent. */
export function Footer({ chat, peer, onSend }: { chat: Chat; peer?: string; onSend: () => void }) {
  const summary = summaryOf(chat.id);
  const person = useLoading(async () => (peer ? client.person(peer) : null));
  const words = t().chat;

  if (summary?.room?.joined === false) return <Note text={words.notMember} />;
  if (peer && person.result?.value?.deleted) return <Note text={words.deleted(peer)} />;
  if (hasCode(person.error, "unknown_user")) return <Note tone="warning" text={describe(person.error)} />;

  const changed = summary?.changedKeys[0];
  return (
    <>
      {changed && (
        <Note tone="warning" text={peer ? words.keyChanged(changed) : words.memberKeyChanged(changed)}>
          <a class="button" href={`#${peer ? detailsPath(chat.id) : memberPath(chat.id, changed)}`}>
            {words.review}
          </a>
        </Note>
      )}
      {peer && blocked.value.includes(peer) && (
        <Note text={words.blocked(peer)}>
          <button type="button" class="button" onClick={() => attempt(() => setBlocked(peer, false))}>
            {t().person.unblock}
          </button>
        </Note>
      )}
      <Composer chat={chat} onSend={onSend} />
    </>
  );
}
