import { Avatar } from "../parts/Avatar";
import { Field } from "../parts/Field";
import type { Fields } from "../parts/Form";
import { RowText } from "../parts/Row";
import { t } from "../strings";
import { knownPeople } from "./known";

/** Part of a form: people to tick, and a field for the nicks of others. */
export function PeoplePicker({ except = [] }: { except?: readonly string[] }) {
  const words = t().picker;
  const offered = knownPeople.value.filter((nick) => !except.includes(nick));
  return (
    <>
      {offered.length > 0 && (
        <fieldset>
          <legend>{words.known}</legend>
          <div class="card picker">
            {offered.map((nick) => (
              <label key={nick} class="row">
                <Avatar nick={nick} />
                <RowText label={nick} />
                <input type="checkbox" name="ticked" value={nick} />
              </label>
            ))}
          </div>
        </fieldset>
      )}
      <Field name="typed" label={words.byNick} hint={words.hint} optional />
    </>
  );
}

export function pickedPeople(fields: Fields): string[] {
  return [...fields.all("ticked"), ...(fields.text("typed").match(/[^\s,;]+/g) ?? [])];
}
