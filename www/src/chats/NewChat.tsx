import { Field } from "../parts/Field";
import { type Fields, Form } from "../parts/Form";
import { Page, Section } from "../parts/Page";
import { LinkRow, PersonRow } from "../parts/Row";
import { chatPath } from "../paths";
import { knownPeople } from "../people/known";
import { exitsFromHere } from "../route";
import { client, me } from "../session";
import { hasCode, t } from "../strings";

export function NewChat() {
  const words = t().newChat;
  const exits = exitsFromHere();

  async function start(fields: Fields) {
    const nick = fields.text("nick");
    await client.person(nick).catch((error) => {
      // Offline the nick cannot be checked, and the person can still write.
      if (!hasCode(error, "network")) throw error;
    });
    exits.replace(chatPath(client.chat(`dm:${nick}`).id));
  }

  return (
    <Page title={words.title} parent="/">
      <Form submit={words.submit} action={start}>
        <Field name="nick" label={t().nick} hint={words.hint} main />
      </Form>
      <div class="card">
        <LinkRow icon="room" label={t().newRoom.title} hint={t().newRoom.hint} to="/new/room" />
        <LinkRow icon="notes" label={t().chat.notes} hint={t().chat.notesText} to={chatPath(`dm:${me.value}`)} />
      </div>
      {knownPeople.value.length > 0 && (
        <Section title={t().picker.known}>
          <ul class="card">
            {knownPeople.value.map((nick) => (
              <PersonRow key={nick} nick={nick} to={chatPath(`dm:${nick}`)} />
            ))}
          </ul>
        </Section>
      )}
    </Page>
  );
}
