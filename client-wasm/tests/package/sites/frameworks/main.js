// Shows one `Live` value in three frameworks, written as docs/sdk.md says.

import { open } from "@bare-chat/client";
import { createElement, StrictMode, useSyncExternalStore } from "react";
import { createRoot } from "react-dom/client";
import { mount } from "svelte";
import { createApp, h, onScopeDispose, shallowRef } from "vue";
import SvelteChats from "./Chats.svelte";

const client = await open({ server: new URLSearchParams(location.search).get("server") });
await client.register({ nick: "alice", password: "a long enough password" });
const container = () => document.body.appendChild(document.createElement("div"));

function ReactChats() {
  const chats = useSyncExternalStore(client.chats.subscribe, client.chats.get);
  return chats.map((chat) => createElement("p", { key: chat.id }, `React: ${chat.last?.text}`));
}
createRoot(container()).render(createElement(StrictMode, null, createElement(ReactChats)));

mount(SvelteChats, { target: container(), props: { chats: client.chats } });

function useLive(live) {
  const ref = shallowRef(live.get());
  onScopeDispose(live.subscribe((value) => (ref.value = value)));
  return ref;
}
createApp({
  setup() {
    const chats = useLive(client.chats);
    return () => chats.value.map((chat) => h("p", `Vue: ${chat.last?.text}`));
  },
}).mount(container());

document.body.append("mounted");
