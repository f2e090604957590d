import { boolean, count, json, optional, record, reference, string, strings } from "./arguments.js";
import { files } from "./files.js";
import type { Gate } from "./gate.js";
import { timeline } from "./timeline.js";
import type { Chat, ChatId } from "./types.js";
import type { Views } from "./views.js";
import type { CoreChat } from "./wasm/bare_client.js";

/** What a 32-bit module can count to. */
const ALL = 2 ** 31;

export function chat(core: CoreChat, gate: Gate, views: Views): Chat {
  const id = core.id() as ChatId;
  return {
    id,
    send: (text, options = {}) =>
      gate.ask(() => {
        record("options", options);
        const { replyTo, data } = options;
        const answered = optional(reference, "replyTo", replyTo);
        return core.send(string("text", text), answered, data === undefined ? undefined : json("data", data));
      }),
    ...files(core, gate),
    react: (message, emoji) =>
      gate.do(() => core.react(reference("message", message), emoji === null ? "" : string("emoji", emoji))),
    edit: (message, text) => gate.do(() => core.edit(reference("message", message), string("text", text))),
    history: (options = {}) =>
      gate.ask(() => {
        record("options", options);
        const limit = Math.min(optional(count, "limit", options.limit) ?? 50, ALL);
        return core.history(optional(string, "before", options.before), limit);
      }),
    timeline: (options = {}) =>
      gate.now(() => {
        record("options", options);
        return timeline(core.window(optional(string, "around", options.around)), id, gate, views);
      }),
    markRead: () => gate.do(() => core.mark_read()),
    retry: (key) => gate.do(() => core.retry(string("key", key))),
    deleteMessage: (message) =>
      gate.do(() => {
        record("message", message);
        return core.delete_message(string("message.id", message.id), string("message.key", message.key));
      }),
    draft: () => gate.ask(() => core.draft()),
    saveDraft: (text) => gate.do(() => core.save_draft(string("text", text))),
    setMuted: (muted) => gate.do(() => core.set_muted(boolean("muted", muted))),
    changeMembers: (change) =>
      gate.do(() => {
        record("change", change);
        const add = optional(strings, "add", change.add) ?? [];
        return core.change_members(add, optional(strings, "remove", change.remove) ?? []);
      }),
    rename: (name) => gate.do(() => core.rename(string("name", name))),
    leave: () => gate.do(() => core.leave()),
    deleteRoom: () => gate.do(() => core.delete_room()),
  };
}
