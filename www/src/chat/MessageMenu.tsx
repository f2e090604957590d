import type { Chat, Message } from "@bare-chat/client";
import { confirm } from "../parts/confirm";
import { Icon } from "../parts/Icon";
import { Modal } from "../parts/Modal";
import { attempt, toast } from "../parts/toast";
import { t } from "../strings";
import { formatMoment } from "../strings/dates";

export interface MenuTarget {
  message: Message;
  /** The button that opened the menu. */
  near: DOMRect;
}

export function MessageMenu({ chat, message, near, onClose }: MenuTarget & { chat: Chat; onClose: () => void }) {
  const words = t().message;

  async function act(choice: string) {
    onClose();
    if (choice === "copy") {
      await navigator.clipboard.writeText(message.text ?? "");
      toast(words.copied);
    } else if (choice === "delete" && (await confirm(words.confirmDelete))) {
      await chat.deleteMessage(message);
    }
  }

  return (
    <Modal
      class="menu"
      aria-label={words.actions}
      style={{ "--x": `${near.left}px`, "--y": `${near.bottom}px` }}
      onClose={({ currentTarget: { returnValue } }) => attempt(() => act(returnValue))}
    >
      <form method="dialog">
        <small>{formatMoment(message.ts)}</small>
        {message.text !== null && (
          <button type="submit" class="row" value="copy">
            <Icon name="copy" />
            {words.copy}
          </button>
        )}
        <button type="submit" class="row" value="delete" data-danger>
          <Icon name="trash" />
          {words.delete}
        </button>
      </form>
    </Modal>
  );
}
