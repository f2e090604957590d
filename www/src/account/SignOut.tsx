import { confirm } from "../parts/confirm";
import { Form } from "../parts/Form";
import { Note } from "../parts/Note";
import { Page } from "../parts/Page";
import { LinkRow } from "../parts/Row";
import { exitsFromHere } from "../route";
import { client } from "../session";
import { hasCode, t } from "../strings";

export function SignOut() {
  const words = t().signOut;
  const exits = exitsFromHere();

  async function signOut() {
    try {
      await client.signOut();
    } catch (error) {
      if (!hasCode(error, "network", "unsent_messages", "unauthenticated")) throw error;
      const text = error.code === "unsent_messages" ? words.unsent : words.offline;
      if (!(await confirm({ ...words.anyway, text }))) return;
      await client.signOut({ force: true });
    }
    exits.replace("/");
  }

  return (
    <Page title={words.title} parent="/settings">
      <Form submit={words.submit} danger action={signOut}>
        <Note tone="warning" text={words.erases} />
        <p>{words.keeps}</p>
        <div class="card">
          <LinkRow icon="archive" label={words.saveFirst} to="/settings/archive" />
        </div>
      </Form>
    </Page>
  );
}
