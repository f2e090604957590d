import type { ChatId } from "@bare-chat/client";
import { computed, signal } from "@preact/signals";
import { createRef } from "preact";
import { useEffect } from "preact/hooks";
import { Icon } from "../parts/Icon";
import { IconButton } from "../parts/IconButton";
import { chatPath } from "../paths";
import { go, path } from "../route";
import { me, summaryOf } from "../session";
import { t } from "../strings";
import { chatTitle } from "../strings/messages";

const typed = signal("");
export const query = computed(() => typed.value.trim());
/** The one chat that is searched, or `null` for all. */
export const scope = signal<ChatId | null>(null);

const field = createRef<HTMLInputElement>();
/** On a narrow screen, a search takes the place of the chat in which it began. */
let leftChat = false;
let wantsFocus = false;

export function startSearch(chat: ChatId | null): void {
  scope.value = chat;
  if (field.current?.checkVisibility()) {
    focusField();
  } else {
    leftChat = !!chat;
    wantsFocus = true;
    go("/");
  }
}

export function clearSearch(): void {
  typed.value = "";
  scope.value = null;
  leftChat = false;
}

me.subscribe(clearSearch);
path.subscribe((at) => at !== "/" && !query.value && clearSearch());

function focusField(): void {
  field.current?.focus();
  field.current?.select();
}

export function SearchField() {
  const words = t().search;
  const chat = scope.value && summaryOf(scope.value);
  const alone = path.value === "/";

  useEffect(() => {
    if (alone && wantsFocus) focusField();
    wantsFocus = false;
  }, [alone]);

  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      if (event.code !== "KeyK" || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey) return;
      event.preventDefault();
      startSearch(null);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  function close() {
    if (leftChat && chat) go(chatPath(chat.id));
    else field.current?.focus();
    clearSearch();
  }

  function widen() {
    leftChat = false;
    startSearch(null);
  }

  return (
    <>
      <div class="search-field">
        <Icon name="search" />
        <input
          ref={field}
          type="search"
          dir="auto"
          value={typed.value}
          placeholder={chat ? words.inChat : words.title}
          aria-label={chat ? words.inChat : words.title}
          autocomplete="off"
          enterkeyhint="search"
          data-stop
          onInput={(event) => (typed.value = event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Escape" && !event.isComposing && close()}
        />
        {(typed.value || chat) && <IconButton icon="close" label={words.close} onClick={close} />}
      </div>
      {chat && (
        <p class="scope">
          <bdi>{words.within(chatTitle(chat))}</bdi>
          <button type="button" onClick={widen}>
            {words.everywhere}
          </button>
        </p>
      )}
    </>
  );
}
