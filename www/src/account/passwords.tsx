import { PasswordField } from "../parts/Field";
import type { Fields } from "../parts/Form";
import { Note } from "../parts/Note";
import { me } from "../session";
import { hasCode, Refusal, t } from "../strings";

/** It is typed twice, since a slip of the finger would lose the account. */
export function NewPassword({ label }: { label: string }) {
  const words = t().password;
  return (
    <>
      <PasswordField name="new-password" label={label} hint={words.hint} autocomplete="new-password" />
      <PasswordField name="repeated" label={words.repeat} autocomplete="new-password" />
      <Note tone="warning" text={words.noRecovery} />
    </>
  );
}

export function newPassword(fields: Fields): string {
  const password = fields.text("new-password");
  if (password.normalize() !== fields.text("repeated").normalize()) throw new Refusal(t().password.mismatch);
  return password;
}

/** The hidden nick tells a password manager whose password this is. */
export function CurrentPassword() {
  return (
    <>
      <input hidden readOnly autocomplete="username" value={me.value} />
      <PasswordField name="password" label={t().password.current} main />
    </>
  );
}

/** The usual wording doubts the nick too, which nobody has typed here. */
export function blamePassword(error: unknown): never {
  throw hasCode(error, "invalid_credentials") ? new Refusal(t().password.wrong) : error;
}
