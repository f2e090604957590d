import type { ComponentChildren } from "preact";
import { Icon } from "./Icon";

interface Props {
  /** An error is read out as soon as it appears. */
  tone?: "info" | "warning" | "error";
  text: string;
  children?: ComponentChildren;
}

/** Something that the person should know, with any buttons that act on it. */
export function Note({ tone = "info", text, children }: Props) {
  return (
    <div class="note" data-tone={tone} role={tone === "error" ? "alert" : undefined}>
      <p>
        <Icon name={tone === "info" ? "info" : "warning"} />
        {text}
      </p>
      {children}
    </div>
  );
}
