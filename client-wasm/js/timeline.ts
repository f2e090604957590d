// Applies the splices of a `client::Window` to an immutable list.

import type { Gate } from "./gate.js";
import { reuse, reuseList, Source } from "./live.js";
import type { ChatId, Message, Timeline } from "./types.js";
import type { Views } from "./views.js";
import type { CoreWindow } from "./wasm/bare_client.js";

interface Splice {
  before: Message[];
  from: number;
  to: number;
  after: Message[];
  hasNewer: boolean;
}

export function timeline(window: CoreWindow, chat: ChatId, gate: Gate, views: Views): Timeline {
  let unwatch: (() => void) | undefined;
  let shown: object | null | undefined;
  let refreshing: Promise<void> | undefined;
  let extending = 0;
  let hasNewer = false;

  const messages = new Source<readonly Message[]>([], (subscribers) => {
    unwatch?.();
    unwatch = subscribers > 0 ? views.changes.add(catchUp) : undefined;
  });

  function apply(splice: Splice): Splice {
    const { before, from, to, after } = splice;
    hasNewer = splice.hasNewer;
    const old = messages.live.get();
    const replaced = new Map(old.slice(to).map((message) => [message.id, message]));
    const kept = after.map((message) => reuse(replaced.get(message.id), message));
    messages.set(reuseList(old, [...before, ...old.slice(from, to), ...kept]));
    return splice;
  }

  /** One refresh at a time, however fast the chat changes. */
  function catchUp(): void {
    if (refreshing || shown === views.stamp(chat)) return;
    shown = views.stamp(chat);
    // Splices must be applied in the order in which they were made.
    const splice: Splice | undefined = extending || gate.closed ? undefined : gate.now(() => window.refresh_at_once());
    if (splice) return void apply(splice);
    refreshing = gate
      .ask<Splice>(() => window.refresh(false))
      .then(apply)
      .catch(() => gate.closed || setTimeout(retry, 1000))
      .then(() => {
        refreshing = undefined;
        catchUp();
      });
  }

  function retry(): void {
    shown = undefined;
    if (unwatch) catchUp();
  }

  async function extend(call: () => Promise<unknown>): Promise<Splice> {
    catchUp();
    await refreshing;
    extending++;
    return gate
      .ask<Splice>(call)
      .then(apply)
      .finally(() => extending--);
  }

  catchUp();
  return {
    get() {
      catchUp();
      return messages.live.get();
    },
    subscribe(listener) {
      catchUp();
      return messages.live.subscribe(listener);
    },
    loadOlder: async () => (await extend(() => window.load_older())).before.length > 0,
    loadNewer: async () => (await extend(() => window.refresh(true))).hasNewer,
    hasNewer: () => hasNewer,
  };
}
