import { confirm } from "../parts/confirm";
import { type Fields, Form } from "../parts/Form";
import { Note } from "../parts/Note";
import { Page } from "../parts/Page";
import { toast } from "../parts/toast";
import { exitsFromHere } from "../route";
import { client, me } from "../session";
import { t } from "../strings";
import { blamePassword, CurrentPassword } from "./passwords";

export function DeleteAccount() {
  const words = t().deleteAccount;
  const exits = exitsFromHere();

  async function remove(fields: Fields) {
    if (!(await confirm(words.confirm(me.value ?? "")))) return;
    await client.deleteAccount({ password: fields.text("password") }).catch(blamePassword);
    toast(words.done);
    exits.replace("/");
  }

  return (
    <Page title={words.title} parent="/settings">
      <Form submit={words.title} progress={words.progress} danger action={remove}>
        <Note tone="warning" text={words.final} />
        <ul class="consequences">
          {words.consequences.map((line) => (
            <li key={line}>{line}</li>
          ))}
        </ul>
        <CurrentPassword />
      </Form>
    </Page>
  );
}
