import type { Chat, ChatId } from "@bare-chat/client";
import type { FunctionComponent } from "preact";
import { useMemo } from "preact/hooks";
import { ChangePassword } from "./account/ChangePassword";
import { DeleteAccount } from "./account/DeleteAccount";
import { SignOut } from "./account/SignOut";
import { Conversation } from "./chat/Conversation";
import { NewChat } from "./chats/NewChat";
import { NewRoom } from "./chats/NewRoom";
import { Empty } from "./parts/Empty";
import { Page } from "./parts/Page";
import { Progress } from "./parts/Progress";
import { chatPath, detailsPath } from "./paths";
import { PersonDetails } from "./people/PersonDetails";
import { RoomDetails } from "./people/RoomDetails";
import { client, connection, summaryOf } from "./session";
import { Archive } from "./settings/Archive";
import { Blocked } from "./settings/Blocked";
import { Devices } from "./settings/Devices";
import { Settings } from "./settings/Settings";
import { t } from "./strings";
import { TRANSFER_PATH, Transfer } from "./transfer/Transfer";

const screens = new Map<string, FunctionComponent>([
  ["/", NoChatOpen],
  ["/new", NewChat],
  ["/new/room", NewRoom],
  ["/settings", Settings],
  ["/settings/devices", Devices],
  ["/settings/blocked", Blocked],
  ["/settings/archive", Archive],
  [TRANSFER_PATH, Transfer],
  ["/settings/password", ChangePassword],
  ["/settings/sign-out", SignOut],
  ["/settings/delete", DeleteAccount],
]);

/** The screen that an address names. */
export function Screen({ path }: { path: string }) {
  const [, id, details, member] = path.match(/^\/chat\/([^/]+)(\/details(?:\/([^/]+))?)?\/?$/) ?? [];
  const chat = useMemo(() => id && findChat(id), [id]);
  if (!chat) {
    const Fixed = screens.get(path) ?? NotFound;
    return <Fixed />;
  }

  const summary = summaryOf(chat.id);
  const peer = chat.id.startsWith("dm:") ? chat.id.slice("dm:".length) : undefined;
  if (!peer && !summary) return <UnknownRoom />;
  if (!details) return <Conversation chat={chat} peer={peer} />;
  if (peer) return <PersonDetails nick={peer} parent={chatPath(chat.id)} />;
  if (member) return <PersonDetails nick={member} parent={detailsPath(chat.id)} />;
  return summary?.room ? <RoomDetails chat={chat} summary={summary} room={summary.room} /> : <NotFound />;
}

/** An address can hold anything, and the client refuses what is no chat's id. */
function findChat(id: string): Chat | undefined {
  try {
    return client.chat(decodeURIComponent(id) as ChatId);
  } catch {
    return undefined;
  }
}

function NoChatOpen() {
  return (
    <div class="pane">
      <Empty icon="lock" title={t().list.choose} text={t().list.encrypted} />
    </div>
  );
}

/** A notification can lead to a room that this device is only about to learn of. */
function UnknownRoom() {
  if (connection.value !== "connecting" && connection.value !== "syncing") return <NotFound />;
  return (
    <Page title={t().room.title} parent="/">
      <Progress label={t().loading} />
    </Page>
  );
}

function NotFound() {
  return (
    <Page title={t().notFound.title} parent="/">
      <Empty icon="warning" title={t().notFound.heading} text={t().notFound.text} />
    </Page>
  );
}
