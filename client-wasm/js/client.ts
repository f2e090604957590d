import { blob, boolean, optional, record, string, strings } from "./arguments.js";
import { chat } from "./chat.js";
import { Gate } from "./gate.js";
import { progress } from "./live.js";
import { push } from "./push.js";
import { search } from "./search.js";
import type { ChatId, Client, Credentials, ServerInfo } from "./types.js";
import { type Update, Views } from "./views.js";
import { Core } from "./wasm/bare_client.js";

export async function openClient(server: string, name: string): Promise<Client> {
  const gate = new Gate();
  const views = new Views((wanted) => gate.closed || core.report_messages(wanted));
  const core = gate.now(() => new Core(server, name, (update: Update) => views.apply(update)));
  const client = face(core, gate, views);
  await gate
    .do(() => core.open())
    .catch(async (error: unknown) => {
      await client.close();
      throw error;
    });
  return client;
}

function face(core: Core, gate: Gate, views: Views): Client {
  const chatFor = (id: ChatId) => gate.now(() => chat(core.chat(string("id", id)), gate, views));
  let closing: Promise<void> | undefined;

  return {
    account: views.account.live,
    status: views.status.live,
    chats: views.chats.live,
    uploads: views.uploads.live,
    transfer: views.transfer.live,

    async serverInfo() {
      const { inviteRequired, maxMessageChars, version } = await gate.ask<ServerInfo>(() => core.config());
      return { inviteRequired, maxMessageChars, version };
    },
    register: (credentials) =>
      gate.do(() => {
        const [nick, password, erase] = checked(credentials);
        return core.register(nick, password, optional(string, "invite", credentials.invite) ?? "", erase);
      }),
    signIn: (credentials) => gate.do(() => core.sign_in(...checked(credentials))),
    signOut: (options = {}) =>
      gate.do(() => {
        record("options", options);
        return core.sign_out(optional(boolean, "force", options.force) ?? false);
      }),
    changePassword: (change) =>
      gate.do(() => {
        record("change", change);
        const others = optional(boolean, "signOutOthers", change.signOutOthers) ?? true;
        return core.change_password(
          string("password", change.password),
          string("newPassword", change.newPassword),
          others,
        );
      }),
    deleteAccount: (confirmation) =>
      gate.do(() => {
        record("confirmation", confirmation);
        return core.delete_account(string("password", confirmation.password));
      }),

    chat: chatFor,
    createRoom: async (name, members = []) =>
      chatFor(await gate.ask(() => core.create_room(string("name", name), strings("members", members)))),
    onMessage: (listener) => views.messages.add(listener),
    search: (query, options = {}) => search(core, gate, query, options),

    person: (nick) => gate.ask(() => core.person(string("nick", nick))),
    trust: (nick, fingerprint) => gate.do(() => core.trust(string("nick", nick), string("fingerprint", fingerprint))),
    blocked: () => gate.ask(() => core.blocked()),
    block: (nick) => gate.do(() => core.set_blocked(string("nick", nick), true)),
    unblock: (nick) => gate.do(() => core.set_blocked(string("nick", nick), false)),
    devices: () => gate.ask(() => core.devices()),
    removeDevice: (id) => gate.do(() => core.remove_device(string("id", id))),
    ...push(core, gate, views.account.live),

    exportArchive(options = {}) {
      const archive = gate.now(() => core.export_archive(progress(options)));
      return new ReadableStream({
        async pull(stream) {
          const bytes = await gate.ask<Uint8Array | undefined>(() => archive.next());
          if (bytes) stream.enqueue(bytes);
          else stream.close();
        },
      });
    },
    importArchive: async (file, options = {}) => ({
      added: await gate.ask(() => core.import_archive(blob("file", file), progress(options))),
    }),
    requestHistory: () => gate.do(() => core.request_history()),
    approveHistory: (code) => gate.do(() => core.approve_history(string("code", code))),
    endTransfer: () => gate.do(() => core.end_transfer()),

    close() {
      gate.closed = true;
      // A listener may be the caller, and then the module is still on the stack.
      closing ??= Promise.resolve().then(() => {
        core.close();
        core.free();
        if (views.status.live.get().connection !== "signed-out")
          views.amendStatus({ connection: "offline", backlog: null });
      });
      return closing;
    },
  };
}

function checked(credentials: Credentials): [nick: string, password: string, erase: boolean] {
  record("credentials", credentials);
  const erase = optional(boolean, "eraseOtherAccount", credentials.eraseOtherAccount) ?? false;
  return [string("nick", credentials.nick), string("password", credentials.password), erase];
}
