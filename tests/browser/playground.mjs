// Uses the playground as a person would: by the names of its controls, and by what it shows.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

import { root } from "../../tools/shell.mjs";
import { scratch } from "../node/support.mjs";
import { launchBrowser, serveSite } from "./browser.mjs";

/** In milliseconds. Far longer than anything takes, so that a loaded machine passes too. */
const PATIENCE = Number(process.env.GRAPHLATHE_PATIENCE ?? 90_000);

export const HEADER = '<ir_version: 9, opset_import: ["" : 18]>';

/** @param {string} name */
export const sample = (name) => join(root, "web/samples", name);

/**
 * Waits until `read` gives something that `accept` takes, and returns that.
 * @template T
 * @param {() => T | Promise<T>} read
 * @param {(value: T) => boolean} [accept]
 */
export async function until(read, accept = Boolean) {
  for (const deadline = Date.now() + PATIENCE; ;) {
    const value = await read();
    if (accept(value)) return value;
    assert(Date.now() < deadline, `gave up waiting, at ${JSON.stringify(value)}`);
    await setTimeout(25);
  }
}

export class Playground {
  /**
   * @param {import("puppeteer-core").Page} page
   * @param {string} downloads The folder into which the browser saves.
   */
  constructor(page, downloads) {
    this.page = page;
    this.downloads = downloads;
    page.setDefaultTimeout(PATIENCE);
  }

  /**
   * The text of an element with single spaces, or "" if there is none.
   * @param {string} selector
   */
  async text(selector) {
    const text = await this.page.evaluate((query) => {
      const element = document.querySelector(query);
      return element instanceof HTMLElement ? element.innerText : "";
    }, selector);
    return text.replace(/\s+/g, " ").trim();
  }

  /**
   * @param {string} selector
   * @param {RegExp} pattern
   */
  shows(selector, pattern) {
    return until(
      () => this.text(selector),
      (text) => pattern.test(text),
    );
  }

  /** @param {RegExp} pattern */
  status(pattern) {
    return this.shows("[role=status]", pattern);
  }

  async drawn() {
    await this.page.waitForSelector("main[data-state=done] lathe-diff[state=drawn]");
  }

  /**
   * Clicks the button whose name is, or whose first line is, `name`.
   * @param {string} name
   */
  async click(name) {
    const find = (/** @type {string} */ wanted) =>
      [...document.querySelectorAll("button")].find(
        (button) =>
          button.checkVisibility() &&
          !button.disabled &&
          (button.ariaLabel ?? button.innerText).trim().split("\n")[0] === wanted,
      );
    const button = await this.page.waitForFunction(find, { polling: 25 }, name);
    await /** @type {import("puppeteer-core").ElementHandle} */ (button).click();
  }

  /** @param {string} name */
  async tab(name) {
    await this.page.click(`#tab-${name}`);
  }

  /** @param {string[]} paths */
  async choose(...paths) {
    const input = await this.page.waitForSelector("input[type=file]");
    await input?.uploadFile(...paths);
  }

  /**
   * Drops a file with this name and text.
   * @param {string} name
   * @param {string} text
   */
  async drop(name, text) {
    const drop = (/** @type {string} */ name, /** @type {string} */ text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    };
    await this.page.evaluate(drop, name, text);
  }

  /**
   * Replaces all of the editor's text in this tab, as by pasting.
   * @param {"Text" | "Rules"} tab
   * @param {string} text
   */
  async write(tab, text) {
    await this.tab(tab);
    const content = await this.page.waitForSelector(`#panel-${tab} lathe-editor >>> .cm-content`);
    await content?.focus();
    await this.page.keyboard.down("Control");
    await this.page.keyboard.press("a");
    await this.page.keyboard.up("Control");
    await content?.evaluate((element, text) => {
      const event = new Event("paste", { bubbles: true, cancelable: true });
      element.dispatchEvent(Object.assign(event, { clipboardData: { getData: () => text } }));
    }, text);
  }

  /**
   * Does `action`, waits for the browser to save exactly these files, and returns their contents.
   * @param {() => Promise<unknown>} action
   * @param {string[]} names
   */
  async saves(action, ...names) {
    for (const name of fs.readdirSync(this.downloads)) fs.rmSync(join(this.downloads, name));
    await action();
    // Until a file is complete it has another name, or is empty and has a part beside it.
    const isWhole = (/** @type {string} */ name) =>
      fs.statSync(join(this.downloads, name), { throwIfNoEntry: false })?.size;
    await until(
      () => fs.readdirSync(this.downloads).sort(),
      (found) => found.join("/") === names.toSorted().join("/") && found.every(isWhole),
    );
    return names.map((name) => fs.readFileSync(join(this.downloads, name)));
  }

  /** @param {string[]} names */
  download(...names) {
    return this.saves(() => this.click("Download"), ...names);
  }
}

/**
 * Opens the built site in a browser that lasts as long as the test. An exception in the page fails the test.
 * @param {import("node:test").TestContext} test
 * @param {{ isDark?: boolean, provoked?: RegExp }} [settings] The colour scheme, and errors that the test brings about.
 */
export async function openPlayground(test, { isDark, provoked } = {}) {
  const site = await serveSite();
  test.after(site.close);
  /** @type {import("puppeteer-core").Browser | undefined} */
  let browser = undefined;
  // Before its folder of downloads goes.
  test.after(() => browser?.close());
  const at = scratch(test);
  fs.mkdirSync(at("downloads"));
  browser = await launchBrowser({ isDark, downloads: at("downloads") });
  const page = await browser.newPage();
  /** @type {unknown[]} */
  const errors = [];
  page.on("pageerror", (error) => {
    if (!provoked?.test(String(error))) errors.push(error);
  });
  test.after(() => {
    assert.deepEqual(errors, []);
  });
  const playground = new Playground(page, at("downloads"));
  await page.goto(site.url);
  await playground.status(/Verified/);
  return { playground, page, site, at };
}
