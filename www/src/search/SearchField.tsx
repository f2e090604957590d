import { useEffect, useLayoutEffect } from "preact/hooks";
import { Icon } from "../parts/Icon";
import { IconButton } from "../parts/IconButton";
import { path } from "../route";
import { summaryOf } from "../session";
import { t } from "../strings";
import { chatTitle } from "../strings/messages";
import { closeSearch, field, scope, startSearch, typed, wantsFocus } from "./state";

export function SearchField() {
  const words = t().search;
  const chat = scope.value && summaryOf(scope.value);

  useLayoutEffect(() => {
    if (!wantsFocus.value || !field.current?.checkVisibility()) return;
    wantsFocus.value = false;
    field.current.focus();
    field.current.select();
  }, [wantsFocus.value, path.value]);

  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      if (event.code !== "KeyK" || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey) return;
      event.preventDefault();
      startSearch(null);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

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
        />
        {(typed.value || chat) && <IconButton icon="close" label={words.close} onClick={closeSearch} />}
      </div>
      {chat && (
        <p class="scope">
          <bdi>{words.within(chatTitle(chat))}</bdi>
          <button type="button" onClick={() => startSearch(null)}>
            {words.everywhere}
          </button>
        </p>
      )}
    </>
  );
}
