// The browser's half of a push subscription. The module keeps it and tells the server.

import { serviceWorker } from "./arguments.js";
import { BareError } from "./error.js";
import type { Gate } from "./gate.js";
import type { Account, Client, Live } from "./types.js";
import type { Core } from "./wasm/bare_client.js";

export function push(
  core: Core,
  gate: Gate,
  account: Live<Account | null>,
): Pick<Client, "enablePush" | "refreshPush" | "disablePush"> {
  let inUse: ServiceWorkerRegistration | undefined;
  // A forced sign-out cannot tell the server, which would go on pushing.
  account.subscribe((signedIn) => {
    if (signedIn || !inUse) return;
    unsubscribe(inUse).catch(() => {});
    inUse = undefined;
  });

  const store = (subscription: PushSubscription | null) => gate.do(() => core.set_push(JSON.stringify(subscription)));

  async function serverKey(): Promise<Uint8Array<ArrayBuffer>> {
    const { vapidPublicKey } = await gate.ask<{ vapidPublicKey: string }>(() => core.config());
    return Uint8Array.from(atob(vapidPublicKey.replaceAll("-", "+").replaceAll("_", "/")), (byte) =>
      byte.charCodeAt(0),
    );
  }

  return {
    async enablePush(registration) {
      serviceWorker("registration", registration);
      // First, while the browser still counts this as part of the click.
      const permission = await asking(() => Notification.requestPermission());
      if (permission !== "granted")
        throw new BareError("push_unavailable", "Notifications are not allowed for this site.");
      const key = await serverKey();
      await dropIfForeign(registration, key);
      await store(await subscribe(registration, key));
      inUse = registration;
    },

    async refreshPush(registration) {
      serviceWorker("registration", registration);
      if (!(await gate.ask<boolean>(() => core.has_push()))) return false;
      inUse = registration;
      const key = await serverKey();
      const isOn = globalThis.Notification?.permission === "granted" && !(await dropIfForeign(registration, key));
      await store(isOn ? await subscribe(registration, key) : null);
      return isOn;
    },

    async disablePush(registration) {
      serviceWorker("registration", registration);
      await store(null);
      await unsubscribe(registration);
    },
  };
}

/** Gives the present subscription if there is one. */
function subscribe(
  registration: ServiceWorkerRegistration,
  applicationServerKey: BufferSource,
): Promise<PushSubscription> {
  return asking(() => registration.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey }));
}

async function unsubscribe(registration: ServiceWorkerRegistration): Promise<void> {
  await asking(async () => (await registration.pushManager.getSubscription())?.unsubscribe());
}

/** Ends a subscription made under another key, on which this server's pushes would be refused. */
function dropIfForeign(registration: ServiceWorkerRegistration, key: Uint8Array): Promise<boolean> {
  return asking(async () => {
    const subscription = await registration.pushManager.getSubscription();
    if (
      !subscription ||
      `${new Uint8Array(subscription.options.applicationServerKey ?? new ArrayBuffer(0))}` === `${key}`
    )
      return false;
    await subscription.unsubscribe();
    return true;
  });
}

async function asking<T>(browser: () => Promise<T>): Promise<T> {
  try {
    return await browser();
  } catch (cause) {
    throw new BareError("push_unavailable", `The browser or its push service refused (${cause}).`, { cause });
  }
}
