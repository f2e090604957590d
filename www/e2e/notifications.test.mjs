import assert from "node:assert/strict";
import { json as readJson } from "node:stream/consumers";
import { test } from "node:test";
import { until } from "../../scripts/harness/peer.mjs";
import { inChromium } from "./world.mjs";

const ENDPOINT = "https://push.invalid/subscription";

/** Stands in for the browser maker's push service, which a test must not call. */
function withoutPushService() {
  const key = (length) => new Uint8Array(length).fill(4);
  const current = () => {
    if (!localStorage.pushKey) return null;
    const [endpoint, keys] = ["https://push.invalid/subscription", { p256dh: key(65), auth: key(16) }];
    const encode = (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true });
    return {
      endpoint,
      options: { applicationServerKey: Uint8Array.fromBase64(localStorage.pushKey, { alphabet: "base64url" }).buffer },
      getKey: (name) => keys[name].buffer,
      toJSON: () => ({ endpoint, keys: { p256dh: encode(keys.p256dh), auth: encode(keys.auth) } }),
      unsubscribe: async () => delete localStorage.pushKey,
    };
  };
  PushManager.prototype.getSubscription = async () => current();
  PushManager.prototype.subscribe = async ({ applicationServerKey: key }) => {
    localStorage.pushKey = typeof key === "string" ? key : new Uint8Array(key).toBase64({ alphabet: "base64url" });
    return current();
  };
}

const shown = async () => {
  const notifications = await (await navigator.serviceWorker.ready).getNotifications();
  return notifications.map(({ title, body, tag }) => `${tag} ${title}: ${body}`).sort();
};

// Only Chromium lets a test deliver a push.
inChromium("notifications", (world) => {
  /**
   * The tab's service worker, with `hasShown()` to wait for its first notification. Listing notifications while one is
   * on its way to the screen can make Chromium forget it.
   */
  async function workerOf(tab, language = "en") {
    const target = await world.browser.waitForTarget(
      (each) => each.url() === `${tab.link.url}/sw.js?language=${language}`,
    );
    const worker = await target.worker();
    await worker.evaluate(() => {
      const show = self.registration.showNotification.bind(self.registration);
      self.registration.showNotification = (...args) => show(...args).then(() => (self.hasShown = true));
    });
    const hasShown = () => until(() => worker.evaluate(() => self.hasShown), "a notification", 60_000);
    return Object.assign(worker, { hasShown });
  }

  /** The link keeps subscriptions from the server, which would otherwise dial their endpoint. */
  async function notified(nick) {
    const tab = await world.person(nick, withoutPushService);
    const subscriptions = [];
    tab.link.override(/PUT \/api\/devices\/.*\/push/, async (request, response) => {
      subscriptions.push(await readJson(request));
      response.writeHead(204).end();
    });
    await world.browser.defaultBrowserContext().overridePermissions(tab.link.url, ["notifications"]);
    await tab.go("/settings");
    await tab.sees("Off");
    await tab.click("Notifications");
    await tab.sees("even while Bare is closed");
    return { tab, subscriptions };
  }

  test("a message in the open chat of a hidden tab stays unread and raises a notification", async () => {
    const [{ tab }, ben, cat] = [await notified("ann"), await world.peer("ben"), await world.peer("cat")];
    await cat.send({ dm: "ann" }, "Chatter");
    await tab.go("/chat/dm:cat/details");
    await tab.click("Mute");
    await tab.count("[aria-label=Muted]", 1);
    await tab.go("/chat/dm:ben");

    const worker = await workerOf(tab);
    const windowId = await tab.page.windowId();
    await world.browser.setWindowBounds(windowId, { windowState: "minimized" });
    await tab.expect("hidden", () => document.visibilityState);
    await cat.send({ dm: "ann" }, "More chatter");
    await tab.count("[aria-label='2 unread']", 1);
    await ben.send({ dm: "ann" }, "Dinner?");
    await worker.hasShown();
    await tab.expect(["dm:ben @ben: Dinner?"], shown);
    await tab.expect("(1) Bare", () => document.title);

    await world.browser.setWindowBounds(windowId, { windowState: "normal" });
    await tab.expect("Bare", () => document.title);
    await tab.sees("New messages");
    await tab.expect([], shown);
  });

  test("reactions, edits and read markers ask for no push, and reading on one device clears the other", async () => {
    const [{ tab: phone }, fay] = [await notified("eva"), await world.peer("fay")];
    const [laptop, worker] = [await world.signedIn("eva"), await workerOf(phone)];
    await world.browser.setWindowBounds(await phone.page.windowId(), { windowState: "minimized" });
    await phone.expect("hidden", () => document.visibilityState);
    const { id } = await fay.send({ dm: "eva" }, "Lunch?");
    await worker.hasShown();
    await phone.expect(["dm:fay @fay: Lunch?"], shown);
    await phone.expect("(1) Bare", () => document.title);

    await laptop.click("fay");
    await phone.expect("Bare", () => document.title);
    await phone.expect([], shown);

    await laptop.send("At one");
    await laptop.count("[aria-label=Sent]", 1);
    await laptop.choose("Lunch?", "👍");
    await laptop.count(".reactions", 1);
    await laptop.choose("At one", "Edit");
    await laptop.composes("At one");
    await laptop.send("At two");
    await fay.send({ dm: "eva" }, { t: "", k: "reaction", re: { from: "fay", key: id }, x: { n: 1, text: "🍕" } });
    await phone.go("/chat/dm:fay");
    await phone.shows(["Lunch?", "At two"]);
    await phone.count(".reactions button", 2);
    assert.deepEqual([await phone.page.title(), await phone.page.evaluate(shown)], ["Bare", []]);
    const sent = laptop.link.envelopes.map(({ to, quiet }) => `${to.dm} ${quiet ? "quiet" : "pushed"}`);
    assert.deepEqual(sent.sort(), ["eva quiet", "fay pushed", "fay quiet", "fay quiet"]);
  });

  test("each start restores the subscription, and a push is shown in the person's language and opens its chat", async () => {
    const { tab, subscriptions } = await notified("dan");
    await tab.page.select("select:has([value=ru])", "ru");
    subscriptions.length = 0;
    await tab.page.reload();
    await until(() => subscriptions.length, "the subscription", 60_000);
    assert.equal(subscriptions[0].subscription.endpoint, ENDPOINT);
    await tab.expect(true, () => navigator.serviceWorker.controller.scriptURL.endsWith("=ru"));
    await tab.installed();

    const worker = await workerOf(tab, "ru");
    const devtools = await tab.page.createCDPSession();
    const registrations = [];
    devtools.on("ServiceWorker.workerRegistrationUpdated", (event) => registrations.push(...event.registrations));
    await devtools.send("ServiceWorker.enable");
    const own = () => registrations.find(({ scopeURL }) => scopeURL === `${tab.link.url}/`);
    const { registrationId } = await until(own, "the registration", 60_000);
    const data = JSON.stringify({ title: "@eve", body: "New message", chat: "dm:eve" });
    await devtools.send("ServiceWorker.deliverPushMessage", { origin: tab.link.url, registrationId, data });
    await worker.hasShown();
    await tab.expect(["dm:eve @eve: Новое сообщение"], shown);

    await worker.evaluate(async () => {
      const [notification] = await self.registration.getNotifications();
      self.dispatchEvent(new NotificationEvent("notificationclick", { notification }));
    });
    await tab.sees("eve", ".conversation h1");
    await tab.expect([], shown);
  });
});
