import { historyOffer } from "../device/preferences";
import { Field, PasswordField } from "../parts/Field";
import { type Fields, Form } from "../parts/Form";
import { client, me } from "../session";
import { t } from "../strings";
import { Entrance, enter } from "./Entrance";

export function SignIn() {
  const words = t().signIn;

  async function signIn(fields: Fields) {
    const before = me.value;
    await enter((options) =>
      client.signIn({ nick: fields.text("nick"), password: fields.text("password"), ...options }),
    );
    if (me.value !== before) historyOffer.value = "on";
  }

  return (
    <Entrance title={words.title} text={me.value ? words.again : words.text}>
      <Form submit={words.submit} progress={words.progress} action={signIn}>
        <Field name="nick" label={t().nick} autocomplete="username" initial={me.value} main={!me.value} />
        <PasswordField name="password" label={t().password.label} main={!!me.value} />
      </Form>
      <p>
        {me.value ? (
          <a href="#/">{words.backToHistory}</a>
        ) : (
          <>
            {words.newHere} <a href="#/register">{t().register.title}</a>
          </>
        )}
      </p>
    </Entrance>
  );
}
