// Drives the app as a person does: by the words on the screen.

import { isDeepStrictEqual } from "node:util";
import { sleep } from "../../scripts/harness/peer.mjs";

export const PASSWORD = "correct horse battery";
const PATIENCE_MS = 60_000;

export class Tab {
  errors = [];

  /** In a window of its own, so that it stays visible beside others. `prepare` runs before the app's script. */
  static async open(browser, url, prepare) {
    const tab = new Tab();
    tab.page = await browser.newPage({ type: "window" });
    tab.page.setDefaultTimeout(PATIENCE_MS);
    tab.page.on("pageerror", (error) => tab.errors.push(error?.message));
    await tab.page.setViewport({ width: 1100, height: 720 });
    if (prepare) await tab.page.evaluateOnNewDocument(prepare);
    await tab.page.goto(url);
    return tab;
  }

  /** Waits until `probe`, run in the page, gives `expected`. A failure shows what the screen said. */
  async expect(expected, probe, ...args) {
    let found;
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(25)) {
      // A page that is reloading cannot answer.
      found = await this.page.evaluate(probe, ...args).catch(String);
      if (isDeepStrictEqual(found, expected)) return;
    }
    const screen = await this.page.evaluate(() => document.body.innerText.slice(0, 1500));
    const [wanted, got] = [expected, found].map((value) => JSON.stringify(value));
    throw new Error(`wanted ${wanted}, got ${got} for ${args[0] ?? probe}\n${screen}`);
  }

  sees(text, within = "body", expected = true) {
    return this.expect(expected, (text, at) => !!document.querySelector(at)?.innerText.includes(text), text, within);
  }

  seesNo(text, within = "body") {
    return this.sees(text, within, false);
  }

  count(selector, expected) {
    return this.expect(expected, (selector) => document.querySelectorAll(selector).length, selector);
  }

  /** The open chat holds exactly these texts. */
  shows(texts) {
    return this.lists(".bubble .text", texts);
  }

  /** The elements that match hold exactly these texts. */
  lists(selector, texts) {
    return this.expect(texts, (at) => [...document.querySelectorAll(at)].map((each) => each.textContent), selector);
  }

  composes(text) {
    return this.expect(text, () => document.querySelector("textarea")?.value);
  }

  /** The reader has jumped to the message with this text, and it is on the screen. */
  found(text) {
    return this.expect(text, () => {
      const found = document.querySelector("[data-found=true] .text");
      const { top, bottom } = found.getBoundingClientRect();
      const view = found.closest(".scroller").getBoundingClientRect();
      return top >= view.top && bottom <= view.bottom && found.textContent;
    });
  }

  /** How far down the window the message with this text is. */
  placeOf(wanted) {
    const top = (all, wanted) => all.find((text) => text.textContent === wanted).getBoundingClientRect().top;
    return this.page.$$eval(".text", top, wanted);
  }

  /** Right-clicks the message that has this text, and makes a choice in its menu. */
  async choose(text, choice) {
    const find = (text) => [...document.querySelectorAll(".bubble .text")].find((each) => each.textContent === text);
    await (await this.page.waitForFunction(find, {}, text)).click({ button: "right" });
    await this.count("dialog[open]", 1);
    await this.click(choice);
  }

  /** Each is a key, or a modifier and a key, as in "Shift+Tab". */
  async press(...strokes) {
    for (const stroke of strokes) {
      const [key, modifier] = stroke.split("+").reverse();
      if (modifier) await this.page.keyboard.down(modifier);
      await this.page.keyboard.press(key);
      if (modifier) await this.page.keyboard.up(modifier);
    }
  }

  /** Picks files as the browser's dialog does. */
  async pick(...paths) {
    await (await this.page.waitForSelector("input[type=file]")).uploadFile(...paths);
  }

  async click(name) {
    const control = await this.#control(name, "a, button, summary, label");
    await control.click();
  }

  async fill(fields) {
    for (const [name, text] of Object.entries(fields)) {
      const field = await this.#control(name, "input, textarea");
      await field.evaluate((input) => {
        input.focus();
        input.select();
      });
      await this.paste(text);
    }
  }

  paste(text) {
    return this.page.evaluate((text) => document.execCommand("insertText", false, text), text);
  }

  async send(text) {
    await this.fill({ Message: text });
    await this.page.keyboard.press("Enter");
  }

  /** Follows a deep link. */
  async go(path) {
    await this.page.evaluate(async (path) => {
      if (location.hash === `#${path}`) return;
      location.hash = path;
      await new Promise((resolve) => addEventListener("hashchange", () => setTimeout(resolve), { once: true }));
    }, path);
  }

  async register(nick) {
    await this.fill({ Nick: nick, Password: PASSWORD, "Repeat the password": PASSWORD });
    await this.click("Create account");
    await this.connection("online");
  }

  async signIn(nick, password = PASSWORD) {
    await this.fill({ Nick: nick, Password: password });
    await this.click("Sign in");
  }

  connection(state) {
    return this.expect(state, () => document.querySelector(".connection")?.dataset.state);
  }

  /** Waits until the service worker has stored the app and serves this page. */
  installed() {
    return this.expect("activated", () => navigator.serviceWorker.controller?.state);
  }

  /** The last visible control with this name, inside the open dialog if there is one. */
  async #control(name, selector) {
    const find = (name, selector) => {
      const nameOf = (control) =>
        control.ariaLabel ?? (control.matches("input") ? control.labels?.[0]?.textContent : control.title) ?? "";
      const controls = [...(document.querySelector("dialog[open]") ?? document).querySelectorAll(selector)];
      return controls.findLast(
        (control) =>
          control.checkVisibility() &&
          control.ariaDisabled !== "true" &&
          (nameOf(control) === name || control.innerText.split("\n").includes(name)),
      );
    };
    const call = `(${find})(${JSON.stringify(name)}, ${JSON.stringify(selector)})`;
    await this.expect(true, `!!${call}`);
    return this.page.evaluateHandle(call);
  }
}
