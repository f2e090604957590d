import type { ChatId, Message } from "@bare-chat/client";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { client } from "../session";

/** How many results are read before the search waits for the reader to come near their end. */
const PAGE = 40;

interface Found {
  /** What `messages` were found for. They stay until the next search has something to say, so the list does not blink. */
  query: string;
  messages: readonly Message[];
  state: "searching" | "paused" | "done";
  error?: unknown;
}

/** Searches whenever the query or the chat changes, and cancels the search before. */
export function useFound(query: string, chat: ChatId | null): Found & { more: () => void } {
  const [found, setFound] = useState<Found>({ query, messages: [], state: "searching" });
  const resume = useRef(() => {});

  useLayoutEffect(() => {
    const control = new AbortController();
    let messages: readonly Message[] = [];
    const report = (state: Found["state"], error?: unknown) => {
      if (!control.signal.aborted) setFound({ query, messages, state, error });
    };

    async function search() {
      for await (const message of client.search(query, { chat, signal: control.signal })) {
        messages = [...messages, message];
        if (messages.length % PAGE === 0 && !control.signal.aborted) {
          report("paused");
          await new Promise<void>((resolve) => (resume.current = resolve));
        }
        report("searching");
      }
    }

    setFound((before) => ({ ...before, state: "searching", error: undefined }));
    search().then(
      () => report("done"),
      (error) => report("done", error),
    );
    return () => {
      control.abort();
      resume.current();
    };
  }, [query, chat]);

  return { ...found, more: () => resume.current() };
}
