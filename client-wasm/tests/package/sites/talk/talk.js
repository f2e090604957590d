import { open } from "@bare-chat/client";

/** Registers the nick that the query names, greets "friend", and shows the chat. */
export async function talk(search, show) {
  const { server, nick } = Object.fromEntries(new URLSearchParams(search));
  const client = await open({ server });
  await client.register({ nick, password: "a long enough password" });
  const chat = client.chat("dm:friend");
  chat.timeline().subscribe((messages) => show(messages.map((message) => message.text).join("\n")));
  await chat.send(`hello from ${nick}`);
}
