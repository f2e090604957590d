import { Field } from "../parts/Field";
import { hasCode, Refusal, t } from "../strings";

export function RoomNameField(props: { initial?: string; main?: boolean }) {
  return <Field name="name" label={t().room.name} hint={t().room.nameHint} prose {...props} />;
}

/** A bad nick has a code of its own, so in a room's forms these can only mean its name. */
export function blameName(error: unknown): never {
  throw hasCode(error, "invalid", "invalid_argument") ? new Refusal(t().room.badName) : error;
}
