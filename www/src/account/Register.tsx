import { historyOffer } from "../device/preferences";
import { Field } from "../parts/Field";
import { type Fields, Form } from "../parts/Form";
import { useLoading } from "../parts/loading";
import { client } from "../session";
import { t } from "../strings";
import { Entrance, enter } from "./Entrance";
import { NewPassword, newPassword } from "./passwords";

export function Register({ invite }: { invite: string | null }) {
  const words = t().register;
  const server = useLoading(() => client.serverInfo());
  const asksForInvite = server.result?.value.inviteRequired ?? (invite !== null || !!server.error);

  async function register(fields: Fields) {
    const account = {
      nick: fields.text("nick"),
      password: newPassword(fields),
      // People paste the whole link as often as the code.
      invite:
        fields
          .text("invite")
          .replace(/^.*#invite=/, "")
          .trim() || undefined,
    };
    await enter((options) => client.register({ ...account, ...options }));
    historyOffer.value = "off";
  }

  return (
    <Entrance title={words.title} text={words.text}>
      <Form submit={words.submit} progress={words.progress} action={register}>
        <Field name="nick" label={t().nick} hint={words.nickHint} autocomplete="username" main />
        <NewPassword label={t().password.label} />
        {asksForInvite && (
          <Field name="invite" label={words.invite} hint={words.inviteHint} initial={invite ?? ""} optional />
        )}
      </Form>
      <p>
        {words.haveAccount} <a href="#/sign-in">{t().signIn.submit}</a>
      </p>
    </Entrance>
  );
}
