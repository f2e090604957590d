import type { Person } from "@bare-chat/client";
import { Avatar } from "../parts/Avatar";
import { confirm } from "../parts/confirm";
import { Form } from "../parts/Form";
import { Pending, useLoading } from "../parts/loading";
import { Note } from "../parts/Note";
import { Page, Section } from "../parts/Page";
import { ButtonRow, LinkRow, SwitchRow } from "../parts/Row";
import { toast } from "../parts/toast";
import { chatPath } from "../paths";
import { blocked, chats, client, me, setBlocked, summaryOf } from "../session";
import { t } from "../strings";
import { Fingerprint } from "./Fingerprint";

export function PersonDetails({ nick, parent }: { nick: string; parent: string }) {
  const keyChanged = chats.value.some((chat) => chat.changedKeys.includes(nick));
  const loading = useLoading(() => client.person(nick), [keyChanged]);
  const person = loading.result?.value;
  const words = t().person;

  return (
    <Page title={words.title} parent={parent}>
      <div class="profile">
        <Avatar nick={nick} />
        <h2>@{nick}</h2>
      </div>
      <Pending loading={loading} />
      {person?.deleted && <Note text={t().chat.deleted(nick)} />}
      {person?.changedFingerprint && (
        <ChangedKey nick={person.nick} fingerprint={person.changedFingerprint} onTrusted={loading.reload} />
      )}
      {person && (
        <Section title={person.changedFingerprint ? words.oldFingerprint : words.fingerprint}>
          <Fingerprint value={person.fingerprint} />
          {!person.changedFingerprint && (
            <small>{person.nick === me.value ? t().settings.fingerprintHint : words.compare(nick)}</small>
          )}
        </Section>
      )}
      {person && person.nick !== me.value && <Actions {...person} />}
    </Page>
  );
}

function ChangedKey({ nick, fingerprint, onTrusted }: { nick: string; fingerprint: string; onTrusted: () => void }) {
  const words = t().person;

  async function trust() {
    await client.trust(nick, fingerprint);
    toast(words.trusted);
    onTrusted();
  }

  return (
    <Section title={words.newFingerprint}>
      <Form submit={words.trust} danger action={trust}>
        <Note tone="warning" text={words.changed(nick)} />
        <Fingerprint value={fingerprint} />
      </Form>
    </Section>
  );
}

function Actions({ nick }: Person) {
  const words = t().person;
  const chat = client.chat(`dm:${nick}`);
  const summary = summaryOf(chat.id);
  const block = async () => (await confirm(words.confirmBlock(nick))) && setBlocked(nick, true);
  return (
    <div class="card">
      <LinkRow icon="chat" label={words.write} to={chatPath(chat.id)} />
      {summary && <SwitchRow icon="muted" {...t().mute} on={summary.muted} set={(on) => chat.setMuted(on)} />}
      {blocked.value.includes(nick) ? (
        <ButtonRow icon="block" label={words.unblock} action={() => setBlocked(nick, false)} />
      ) : (
        <ButtonRow icon="block" label={words.block} danger action={block} />
      )}
    </div>
  );
}
