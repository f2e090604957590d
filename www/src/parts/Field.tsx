import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { t } from "../strings";
import { IconButton } from "./IconButton";

interface Props {
  name: string;
  label: string;
  hint?: string;
  initial?: string;
  optional?: boolean;
  /** Gets the focus when its screen opens. */
  main?: boolean;
  /** Ordinary words, which a phone may capitalise and correct. Nicks and codes are not. */
  prose?: boolean;
  autocomplete?: "username" | "current-password" | "new-password";
}

export function Field(props: Props & { masked?: boolean; children?: ComponentChildren }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      <div class="input">
        <input
          id={id}
          name={props.name}
          {...(props.masked ? { type: "password" } : { type: "text" })}
          defaultValue={props.initial}
          required={!props.optional}
          autocomplete={props.autocomplete ?? "off"}
          autocapitalize={props.prose ? "sentences" : "none"}
          spellcheck={props.prose ?? false}
          aria-describedby={props.hint && `${id}-hint`}
          data-main-field={props.main}
        />
        {props.children}
      </div>
      {props.hint && <small id={`${id}-hint`}>{props.hint}</small>}
    </div>
  );
}

export function PasswordField(props: Props) {
  const shown = useSignal(false);
  return (
    <Field autocomplete="current-password" {...props} masked={!shown.value}>
      <IconButton
        icon="eye"
        label={t().password.show}
        aria-pressed={shown.value}
        onClick={() => (shown.value = !shown.value)}
      />
    </Field>
  );
}
