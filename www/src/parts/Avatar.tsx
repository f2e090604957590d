import type { ChatSummary } from "@bare-chat/client";
import { me } from "../session";
import { Icon } from "./Icon";

export function Avatar({ nick }: { nick: string }) {
  return (
    <span class="avatar" style={tint(nick)} aria-hidden="true">
      {nick[0]}
    </span>
  );
}

export function ChatAvatar({ id, title, room }: Pick<ChatSummary, "id" | "title" | "room">) {
  if (!room && title !== me.value) return <Avatar nick={title} />;
  return (
    <span class="avatar" style={tint(room ? id : title)}>
      <Icon name={room ? "room" : "notes"} />
    </span>
  );
}

/** Gives a name the same hue on every device. */
export function tint(name: string) {
  return { "--hue": [...name].reduce((hue, letter) => (hue * 31 + letter.charCodeAt(0)) % 359, 7) };
}
