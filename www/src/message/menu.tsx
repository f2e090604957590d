import type { Chat, Message } from "@bare-chat/client";
import { writingIn } from "../composer/writing";
import { saveFile } from "../files/downloads";
import { confirm } from "../parts/confirm";
import { openDialog } from "../parts/dialog";
import { Icon, type IconName } from "../parts/Icon";
import { IconButton } from "../parts/IconButton";
import { toast } from "../parts/toast";
import { listNicks, t } from "../strings";
import { formatMoment } from "../strings/dates";
import { canAnswer, canEdit } from "./abilities";
import { pickEmoji } from "./emoji";
import { ownReaction, toggleReaction } from "./Reactions";

const QUICK_REACTIONS = ["👍", "❤️", "😂", "😮", "😢", "🙏"];

interface Action {
  /** It also names the action. */
  icon: IconName;
  label: string;
  offered: boolean;
  run: () => unknown;
}

/** Offers what can be done with a message, and does what the person chooses. */
export async function openMenu(chat: Chat, message: Message, near: { left: number; bottom: number }): Promise<void> {
  const actions = actionsOn(chat, message).filter((action) => action.offered);
  const choice = await openDialog(
    { class: "menu", "aria-label": t().message.actions, style: { "--x": `${near.left}px`, "--y": `${near.bottom}px` } },
    <>
      {canAnswer(message) && <QuickReactions own={ownReaction(message)} />}
      {actions.map(({ icon, label }, index) => (
        <button key={icon} type="submit" class="row" value={icon} data-danger={icon === "trash"} autofocus={!index}>
          <Icon name={icon} />
          {label}
        </button>
      ))}
      <Facts message={message} />
    </>,
  );

  const action = actions.find(({ icon }) => icon === choice);
  if (action) return void (await action.run());
  const emoji = choice === "any" ? await pickEmoji() : choice;
  if (emoji) await toggleReaction(chat, message, emoji);
}

function actionsOn(chat: Chat, message: Message): Action[] {
  const words = t().message;
  const copy = () => navigator.clipboard.writeText(message.text ?? "").then(() => toast(words.copied));
  const remove = async () => (await confirm(words.confirmDelete)) && chat.deleteMessage(message);
  return [
    { icon: "reply", label: words.reply, offered: canAnswer(message), run: () => writingIn(chat).reply(message) },
    { icon: "compose", label: words.edit, offered: canEdit(message), run: () => writingIn(chat).edit(message) },
    { icon: "copy", label: words.copy, offered: !!message.text, run: copy },
    { icon: "download", label: t().file.save, offered: !!message.file, run: () => saveFile(chat, message) },
    { icon: "trash", label: words.delete, offered: true, run: remove },
  ];
}

function QuickReactions({ own }: { own?: string }) {
  return (
    <fieldset class="emoji" aria-label={t().reaction.title}>
      {QUICK_REACTIONS.map((emoji) => (
        <button key={emoji} type="submit" value={emoji} aria-pressed={emoji === own}>
          {emoji}
        </button>
      ))}
      <IconButton type="submit" value="any" icon="plus" label={t().reaction.any} />
    </fieldset>
  );
}

/** A touch screen has no tooltips, so this is where it shows who reacted. */
function Facts({ message }: { message: Message }) {
  return (
    <div class="facts">
      {message.reactions?.map(({ emoji, from }) => (
        <small key={emoji}>
          <bdi>{emoji}</bdi> {listNicks(from)}
        </small>
      ))}
      <small>{formatMoment(message.ts)}</small>
    </div>
  );
}
