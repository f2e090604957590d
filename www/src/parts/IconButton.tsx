import type { ButtonHTMLAttributes } from "preact";
import { Icon, type IconName } from "./Icon";

interface Labelled {
  icon: IconName;
  label: string;
}

export function IconButton({ icon, label, ...rest }: Labelled & ButtonHTMLAttributes) {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

export function IconLink({ icon, label, to }: Labelled & { to: string }) {
  return (
    <a class="icon-button" href={`#${to}`} aria-label={label} title={label}>
      <Icon name={icon} />
    </a>
  );
}
