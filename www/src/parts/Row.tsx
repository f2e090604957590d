// The lines of a menu or a list on a page.

import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { Avatar } from "./Avatar";
import { Icon, type IconName } from "./Icon";
import { attempt } from "./toast";

interface Props {
  icon: IconName;
  label: string;
  hint?: string;
  danger?: boolean;
}

export function LinkRow({ to, ...row }: Props & { to: string }) {
  return (
    <a class="row" href={`#${to}`} data-danger={row.danger}>
      <Content {...row} />
      <Icon name="next" />
    </a>
  );
}

export function ButtonRow({ action, ...row }: Props & { action: () => Promise<unknown> }) {
  return (
    <button type="button" class="row" data-danger={row.danger} onClick={() => attempt(action)}>
      <Content {...row} />
    </button>
  );
}

export function SwitchRow(props: Props & { on: boolean; disabled?: boolean; set: (on: boolean) => Promise<void> }) {
  // The switch moves when `on` does, so it never shows a change that has failed.
  return (
    <button
      type="button"
      class="row"
      role="switch"
      aria-checked={props.on}
      disabled={props.disabled}
      onClick={() => attempt(() => props.set(!props.on))}
    >
      <Content {...props} />
      <span class="switch" />
    </button>
  );
}

export function SelectRow<T extends string>(props: Props & { choice: Signal<T>; options: Record<T, string> }) {
  return (
    <label class="row">
      <Content {...props} />
      <select value={props.choice.value} onChange={(event) => (props.choice.value = event.currentTarget.value as T)}>
        {Object.entries<string>(props.options).map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

/** `children` is a control at the end of the line. */
export function PersonRow(props: { nick: string; to: string; hint?: string; children?: ComponentChildren }) {
  return (
    <li class="with-control">
      <a class="row" href={`#${props.to}`}>
        <Avatar nick={props.nick} />
        <RowText label={props.nick} hint={props.hint} />
      </a>
      {props.children}
    </li>
  );
}

export function RowText({ label, hint }: { label: string; hint?: string }) {
  return (
    <span class="row-text">
      <span>{label}</span> {hint && <small>{hint}</small>}
    </span>
  );
}

function Content({ icon, label, hint }: Props) {
  return (
    <>
      <Icon name={icon} />
      <RowText label={label} hint={hint} />
    </>
  );
}
