import { type Fields, Form } from "../parts/Form";
import { Page } from "../parts/Page";
import { RowText } from "../parts/Row";
import { toast } from "../parts/toast";
import { exitsFromHere } from "../route";
import { client } from "../session";
import { t } from "../strings";
import { blamePassword, CurrentPassword, NewPassword, newPassword } from "./passwords";

export function ChangePassword() {
  const words = t().changePassword;
  const exits = exitsFromHere();

  async function change(fields: Fields) {
    const passwords = { password: fields.text("password"), newPassword: newPassword(fields) };
    await client.changePassword({ ...passwords, signOutOthers: !!fields.text("others") }).catch(blamePassword);
    toast(words.done);
    exits.goUp("/settings");
  }

  return (
    <Page title={words.title} parent="/settings">
      <Form submit={words.title} progress={words.progress} action={change}>
        <CurrentPassword />
        <NewPassword label={words.next} />
        <label class="row">
          <input type="checkbox" name="others" defaultChecked />
          <RowText label={words.others} hint={words.othersHint} />
        </label>
      </Form>
    </Page>
  );
}
