// Adding a member to a room, from the call until it resolves: the newcomer's key is looked up, a new room key is wrapped
// for everyone, the server commits it and the device stores it.

import { Peer } from "../../harness/peer.mjs";
import { growth, LINEAR } from "./figures.mjs";
import { timed } from "./stopwatch.mjs";

export default async function* (stage) {
  const owner = await stage.profile();
  const tab = await owner.register(stage.nick());
  const side = async (size) => {
    const chat = await tab.createRoom(
      "Hall",
      (await stage.people(size - 2)).map(({ nick }) => nick),
    );
    const change = (change) => timed(tab, (chat, change) => client.chat(chat).changeMembers(change), chat, change);
    return async () => {
      const { nick } = await Peer.register(stage.server.url, stage.nick());
      const { ms } = await change({ add: [nick] });
      await change({ remove: [nick] });
      return { ms };
    };
  };
  const { large, small } = await stage.inTurns({ large: await side(200), small: await side(20) });
  await tab.close();
  yield ["Adding a room's 200th member, or its 20th", growth(large.ms, small.ms), LINEAR];
}
