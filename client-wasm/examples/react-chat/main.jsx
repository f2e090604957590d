// A small messenger. In a copy of this folder: `npm install vite react react-dom` and the package, then `npx vite`.

import { open } from "@bare-chat/client";
import { StrictMode, useActionState, useEffect, useMemo, useState, useSyncExternalStore } from "react";
import { createRoot } from "react-dom/client";

const client = await open({ server: "http://localhost:8080" });

const useLive = (live) => useSyncExternalStore(live.subscribe, live.get);

function App() {
  const account = useLive(client.account);
  const { connection } = useLive(client.status);
  const chats = useLive(client.chats);
  const [chat, setChat] = useState(null);

  if (!account || connection === "signed-out") return <SignIn />;
  return (
    <>
      <h1>
        {account.nick} is {connection}
      </h1>
      <nav>
        {chats.map(({ id, title, unread }) => (
          <button key={id} type="button" onClick={() => setChat(client.chat(id))}>
            {title} ({unread})
          </button>
        ))}
      </nav>
      <Form submit={({ to }) => setChat(client.chat(`dm:${to}`))}>
        <input name="to" placeholder="Write to a nick" />
      </Form>
      {chat && <Conversation chat={chat} />}
    </>
  );
}

function SignIn() {
  const submit = ({ isNew, ...credentials }) => (isNew ? client.register(credentials) : client.signIn(credentials));
  return (
    <Form submit={submit}>
      <input name="nick" placeholder="Nick" />
      <input name="password" placeholder="Password" type="password" />
      <label>
        <input name="isNew" type="checkbox" /> New account
      </label>
    </Form>
  );
}

function Conversation({ chat }) {
  const messages = useLive(useMemo(() => chat.timeline(), [chat]));
  useEffect(() => {
    if (messages.length > 0) chat.markRead();
  }, [chat, messages]);

  return (
    <main>
      {messages.map(({ from, key, text, state }) => (
        <p key={`${from}/${key}`}>
          {from}: {text} ({state})
        </p>
      ))}
      <Form submit={({ text }) => chat.send(text)}>
        <input name="text" placeholder="Message" />
      </Form>
    </main>
  );
}

/** Passes its fields to `submit`, and shows the error if that fails. */
function Form({ submit, children }) {
  const [error, action] = useActionState(async (_, fields) => {
    try {
      await submit(Object.fromEntries(fields));
    } catch (refusal) {
      return refusal.message;
    }
  });
  return (
    <form action={action}>
      {children}
      <button type="submit">Go</button>
      <output>{error}</output>
    </form>
  );
}

createRoot(document.getElementById("root")).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
