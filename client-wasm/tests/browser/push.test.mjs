// The package's half of Web Push, with a stand-in for the browser's push service. No message is sent to the
// subscribed account, so the server never contacts the endpoint.

import assert from "node:assert/strict";
import { createECDH, randomBytes } from "node:crypto";
import { test } from "node:test";
import { becomes, Rig } from "./rig/index.mjs";

const rig = new Rig();

/** Runs in the page. Makes the global `registration`, and `service` to look inside it. */
function installPushService(keys) {
  const service = { permission: "granted", subscription: null, made: 0 };
  Object.defineProperty(Notification, "permission", { get: () => service.permission });
  Notification.requestPermission = async () => service.permission;
  const subscribe = async ({ applicationServerKey }) => {
    if (service.subscription) return service.subscription;
    const endpoint = `https://push.invalid/${++service.made}`;
    service.subscription = {
      options: { applicationServerKey: applicationServerKey.slice().buffer },
      toJSON: () => ({ endpoint, expirationTime: null, keys }),
      unsubscribe: async () => Object.assign(service, { subscription: null }) && true,
    };
    return service.subscription;
  };
  const pushManager = { subscribe, getSubscription: async () => service.subscription };
  Object.assign(globalThis, { service, registration: { scope: origin, pushManager } });
}

async function withPush(t) {
  const pair = await rig.pair(t);
  const { tab, proxy } = pair;
  const keys = {
    p256dh: createECDH("prime256v1").generateKeys("base64url"),
    auth: randomBytes(16).toString("base64url"),
  };
  await tab.run(installPushService, keys);
  const route = `PUT /api/devices/${(await tab.account()).deviceId}/push`;
  return {
    ...pair,
    keys,
    push: (method) => tab.run((method) => client[method](registration), method),
    isOn: async () => (await tab.client.devices())[0].hasPush,
    lastSent: () => proxy.seen(route).findLast(({ status }) => status === 204)?.body,
  };
}

test("push is enabled under the server's key, follows muting, and is disabled", async (t) => {
  const { bob, tab, keys, push, isOn, lastSent } = await withPush(t);
  assert.deepEqual([await push("refreshPush"), await isOn()], [false, false]);
  await push("enablePush");
  assert.equal(await isOn(), true);
  assert.deepEqual(lastSent().subscription, { endpoint: "https://push.invalid/1", keys });
  const key = await tab.run(() => [...new Uint8Array(service.subscription.options.applicationServerKey)]);
  assert.equal(Buffer.from(key).toString("base64url"), (await bob.ok("GET", "config")).vapidPublicKey);

  await tab.chat(bob.dm).setMuted(true);
  await becomes(() => lastSent().muted, [bob.dm]);
  await push("disablePush");
  assert.deepEqual([await isOn(), await tab.run(() => service.subscription)], [false, null]);
  assert.equal(await push("refreshPush"), false);
});

test("the next start restores a subscription that the server or the browser has dropped", async (t) => {
  const { profile, tab, push, isOn, lastSent } = await withPush(t);
  await push("enablePush");
  await profile.asPeer.ok("DELETE", `devices/${profile.asPeer.device}/push`);
  await tab.run(() => service.subscription.unsubscribe());
  assert.deepEqual([await push("refreshPush"), await isOn()], [true, true]);
  assert.equal(lastSent().subscription.endpoint, "https://push.invalid/2");
});

test("a subscription under another server's key, or a withdrawn permission, counts as off", async (t) => {
  const { tab, push, isOn } = await withPush(t);
  await push("enablePush");
  await tab.run(() => new Uint8Array(service.subscription.options.applicationServerKey).fill(7).length);
  assert.deepEqual([await push("refreshPush"), await isOn()], [false, false]);

  await push("enablePush");
  await tab.run(() => Object.assign(service, { permission: "denied" }).made);
  assert.deepEqual([await push("refreshPush"), await isOn()], [false, false]);
  await assert.rejects(push("enablePush"), { code: "push_unavailable" });
});
