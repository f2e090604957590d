import { computed, effect } from "@preact/signals";
import { chats } from "../session";

const total = computed(() => chats.value.reduce((sum, chat) => sum + (chat.muted ? 0 : chat.unread), 0));

/** Shows the count in the tab's title and on the installed app's icon. Muted chats are left out. */
export function followUnread(): void {
  effect(() => {
    document.title = total.value ? `(${total.value}) Bare` : "Bare";
    // Not every browser has badges, and some refuse them until the app is installed.
    navigator.setAppBadge?.(total.value).catch(() => {});
  });
}
