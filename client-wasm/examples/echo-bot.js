import { open } from "@bare-chat/client";

/** Answers each message with its own text, in direct chats and in rooms. Runs in a page or a Worker. */
export async function startEchoBot({ server, nick, password }) {
  // A database of its own lets the bot share a page with a person.
  const client = await open({ server, name: `bot-${nick}` });

  client.onMessage(async ({ chat, from, key, text, data }) => {
    // Two bots would otherwise echo each other for ever.
    if (data?.echo) return;
    await client.chat(chat).send(text, { replyTo: { from, key }, data: { echo: true } });
  });

  if (!client.account.get()) await client.signIn({ nick, password });
  return client;
}
