import { render } from "preact";
import { App } from "./App";
import { StartFailed, Starting } from "./account/Starting";
import { followAppearance } from "./device/appearance";
import { startNotifications } from "./device/notifications";
import { followUnread } from "./device/unread";
import { installWorker } from "./device/worker";
import { openSession } from "./session";
import "./styles/index.css";

const root = document.getElementById("app") as HTMLElement;

async function start() {
  followAppearance();
  render(<Starting />, root);
  try {
    await openSession();
  } catch (error) {
    return render(<StartFailed error={error} />, root);
  }
  render(<App />, root);
  followUnread();
  installWorker();
  startNotifications();
}

start();
