import { open } from "@bare-chat/client";

const client = await open({ server: "http://localhost:8080" });
if (!client.account.get()) {
  await client.register({ nick: prompt("Choose a nick"), password: prompt("A password of 12 or more characters") });
}

const chat = client.chat(`dm:${prompt("Write to whom? Your own nick works too")}`);
chat.timeline().subscribe((messages) => {
  document.body.innerText = messages.map(({ from, text, state }) => `${from}: ${text} (${state})`).join("\n");
});
await chat.send("Hello!");
