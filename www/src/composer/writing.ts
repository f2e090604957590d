// What goes with the text in a chat's composer. It lasts while the person looks at other screens.

import type { Chat, ChatId, Message } from "@bare-chat/client";
import { signal } from "@preact/signals";
import { toast } from "../parts/toast";
import { me } from "../session";
import { t } from "../strings";

/** Fixed by the protocol. Checked here too, so that nobody writes a caption in vain. */
const MAX_FILE_BYTES = 25 * 1024 * 1024;

export class Writing {
  readonly replyTo = signal<Message | null>(null);
  readonly files = signal<readonly File[]>([]);
  /** An edit borrows the composer. The draft, the reply and the files come back after it. */
  readonly editing = signal<Message | null>(null);
  readonly editedText = signal("");

  reply(message: Message): void {
    this.editing.value = null;
    this.replyTo.value = message;
  }

  edit(message: Message): void {
    this.editedText.value = message.text ?? "";
    this.editing.value = message;
  }

  /** Ends the edit, or else the reply. */
  cancel(): void {
    (this.editing.value ? this.editing : this.replyTo).value = null;
  }

  attach(files: readonly File[]): void {
    const oversized = files.filter((file) => file.size > MAX_FILE_BYTES);
    if (oversized.length) toast(`${oversized.map((file) => file.name).join(", ")}: ${t().errors.file_too_large}`);
    this.files.value = [...this.files.value, ...files.filter((file) => !oversized.includes(file))];
  }

  detach(file: File): void {
    this.files.value = this.files.value.filter((other) => other !== file);
  }
}

const writings = new Map<ChatId, Writing>();
me.subscribe(() => writings.clear());

export function writingIn({ id }: Chat): Writing {
  const writing = writings.get(id) ?? new Writing();
  writings.set(id, writing);
  return writing;
}
