import { tokenize } from "linkifyjs";
import { useMemo } from "preact/hooks";

/** A message's text, as text nodes and links and never as HTML. */
export function LinkedText({ text }: { text: string }) {
  return useMemo(() => <>{text.includes("://") ? tokenize(text).map(toNode) : text}</>, [text]);
}

function toNode(token: ReturnType<typeof tokenize>[number]) {
  const text = token.toString();
  // Other schemes can run code or open files, and a bare `main.rs` is more often a file than a site.
  const linked = token.t === "url" && /^https?:\/\//i.test(text);
  // A control character could make an address read as another one.
  if (!linked || /\p{Bidi_Control}/u.test(text)) return text;
  return (
    <a href={text} target="_blank" rel="noopener noreferrer" dir="ltr">
      {text}
    </a>
  );
}
