import { computed } from "@preact/signals";
import { blocked, chats, me } from "../session";

/** Everyone with whom this account shares a chat. The server offers no directory. */
export const knownPeople = computed(() => {
  const nicks = new Set(chats.value.flatMap((chat) => chat.room?.members ?? [chat.title]));
  return [...nicks].filter((nick) => nick !== me.value && !blocked.value.includes(nick)).sort();
});
