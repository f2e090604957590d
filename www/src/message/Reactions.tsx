import type { Chat, Message } from "@bare-chat/client";
import { attempt } from "../parts/toast";
import { me } from "../session";
import { listNicks } from "../strings";
import { canAnswer } from "./abilities";
import type { MessageProps } from "./Bubble";

export function Reactions({ chat, message, tabIndex }: MessageProps) {
  const own = ownReaction(message);
  return (
    <div class="reactions">
      {message.reactions?.map(({ emoji, from }) => (
        <button
          key={emoji}
          type="button"
          title={listNicks(from)}
          aria-label={`${emoji} ${from.length}: ${listNicks(from)}`}
          aria-pressed={emoji === own}
          tabIndex={tabIndex}
          disabled={!canAnswer(message)}
          onClick={() => attempt(() => toggleReaction(chat, message, emoji))}
        >
          <bdi>{emoji}</bdi> {from.length}
        </button>
      ))}
    </div>
  );
}

export function ownReaction(message: Message): string | undefined {
  return message.reactions?.find(({ from }) => from.some((nick) => nick === me.value))?.emoji;
}

/** A person has one reaction to a message, and choosing it again withdraws it. */
export function toggleReaction(chat: Chat, message: Message, emoji: string): Promise<void> {
  return chat.react(message, emoji === ownReaction(message) ? null : emoji);
}
