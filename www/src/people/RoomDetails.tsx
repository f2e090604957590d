import type { Chat, ChatSummary, Room } from "@bare-chat/client";
import { blameName, RoomNameField } from "../chats/roomName";
import { ChatAvatar } from "../parts/Avatar";
import { confirm } from "../parts/confirm";
import { type Fields, Form } from "../parts/Form";
import { IconButton } from "../parts/IconButton";
import { Note } from "../parts/Note";
import { Page, Section } from "../parts/Page";
import { ButtonRow, PersonRow, SwitchRow } from "../parts/Row";
import { attempt } from "../parts/toast";
import { chatPath, memberPath } from "../paths";
import { exitsFromHere } from "../route";
import { me } from "../session";
import { Refusal, t } from "../strings";
import { PeoplePicker, pickedPeople } from "./PeoplePicker";

interface Props {
  chat: Chat;
  summary: ChatSummary;
  room: Room;
}

export function RoomDetails(props: Props) {
  const { chat, summary, room } = props;
  return (
    <Page title={t().room.title} parent={chatPath(chat.id)}>
      <div class="profile">
        <ChatAvatar {...summary} />
        <h2 dir="auto">{summary.title}</h2>
      </div>
      {room.joined ? (
        <>
          <Members {...props} />
          {room.owner === me.value && <OwnerForms {...props} />}
          <Actions {...props} />
        </>
      ) : (
        <Note text={t().chat.notMember} />
      )}
    </Page>
  );
}

function Members({ chat, summary, room }: Props) {
  const words = t().room;
  const hint = (nick: string) =>
    [
      nick === me.value && t().you,
      nick === room.owner && words.owner,
      summary.changedKeys.includes(nick) && t().person.keyChanged,
    ]
      .filter(Boolean)
      .join(" · ");
  const remove = async (nick: string) =>
    (await confirm(words.confirmRemove(nick))) && chat.changeMembers({ remove: [nick] });

  return (
    <Section title={words.members(room.members.length)}>
      <ul class="card">
        {room.members.map((nick) => (
          <PersonRow key={nick} nick={nick} hint={hint(nick)} to={memberPath(chat.id, nick)}>
            {room.owner === me.value && nick !== me.value && (
              <IconButton icon="close" label={words.remove(nick)} onClick={() => attempt(() => remove(nick))} />
            )}
          </PersonRow>
        ))}
      </ul>
    </Section>
  );
}

function OwnerForms({ chat, summary, room }: Props) {
  const words = t().room;

  async function add(fields: Fields) {
    const people = pickedPeople(fields);
    if (!people.length) throw new Refusal(t().picker.nobody);
    await chat.changeMembers({ add: people });
  }

  return (
    <div class="card">
      <details>
        <summary class="row">{words.addPeople}</summary>
        <Form submit={words.add} action={add}>
          <PeoplePicker except={room.members} />
          <small>{words.addHint}</small>
        </Form>
      </details>
      <details>
        <summary class="row">{words.rename}</summary>
        <Form submit={words.save} action={(fields) => chat.rename(fields.text("name")).catch(blameName)}>
          <RoomNameField initial={summary.title} />
        </Form>
      </details>
    </div>
  );
}

function Actions({ chat, summary, room }: Props) {
  const words = t().room;
  const owning = room.owner === me.value;
  const heir = owning ? room.members.find((nick) => nick !== me.value) : undefined;
  const exits = exitsFromHere();

  async function exit(question: typeof words.confirmDelete, how: () => Promise<void>) {
    if (!(await confirm(question))) return;
    await how();
    exits.goUp(chatPath(chat.id));
  }

  const leave = () => exit(words.confirmLeave(heir), () => chat.leave());
  const deleteRoom = () => exit(words.confirmDelete, () => chat.deleteRoom());
  return (
    <div class="card">
      <SwitchRow icon="muted" {...t().mute} on={summary.muted} set={(on) => chat.setMuted(on)} />
      <ButtonRow icon="leave" label={words.leave} danger action={leave} />
      {owning && <ButtonRow icon="trash" label={words.delete} danger action={deleteRoom} />}
    </div>
  );
}
