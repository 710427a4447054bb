// The manual, as built and served under a path.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";

import { filesIn } from "../../tools/shell.mjs";
import { assertAccessible } from "./axe.mjs";
import { launchBrowser, serveSite } from "./browser.mjs";
import { drawGraphs, openPage, waitFor } from "./live.mjs";

const site = await serveSite();
const browser = await launchBrowser();
after(async () => {
  await browser.close();
  site.close();
});

const manual = `${site.url}docs/`;
const FILES = filesIn("build/site/docs", /\.html$/);
/** @param {string} file */
const addressOf = (file) => site.url + file.slice("build/site/".length);

test("each live graph is drawn", async (t) => {
  const { page, errors } = await openPage(t, browser);
  let written = 0;
  for (const file of FILES) {
    const count = readFileSync(file, "utf8").split("<lathe-graph").length - 1;
    if (count === 0) continue;
    await page.goto(addressOf(file));
    // Piled up, they all start at once, which spares hundreds of frames.
    await page.addStyleTag({ content: "lathe-graph { position: fixed; top: 0; width: 800px; opacity: 0 }" });
    const graphs = await drawGraphs(page);
    assert.equal(graphs.length, count, file);
    for (const { state, problem, painted, label } of graphs) {
      assert.equal(state, "ready", `${file}, ${label}: ${problem}`);
      assert.deepEqual(painted, [true, true], `${file}, ${label}: a pane is blank`);
    }
    if (!file.includes("reference")) written += count;
  }
  assert(written >= 20, `only ${String(written)} live graphs are outside the reference`);
  assert.deepEqual(errors, []);
});

test("no link, anchor or image is broken", async (t) => {
  const { page } = await openPage(t, browser, manual);
  const { followed, broken } = await page.evaluate(async (start) => {
    /** @type {Map<string, Promise<Document | undefined>>} */
    const documents = new Map();
    /** @param {string} address */
    async function read(address) {
      const response = await fetch(address);
      const text = /\.html$/.test(address) ? await response.text() : "";
      return response.ok ? new DOMParser().parseFromString(text, "text/html") : undefined;
    }
    const found = { followed: new Set([start]), broken: /** @type {string[]} */ ([]) };
    documents.set(start, read(start));
    // The map grows on the way.
    for (const [address, document] of documents) {
      for (const element of (await document)?.querySelectorAll("[href], [src]") ?? []) {
        const url = new URL(element.getAttribute("href") ?? element.getAttribute("src") ?? "", address);
        if (url.origin !== location.origin) continue;
        const file = url.origin + url.pathname;
        if (!documents.has(file)) documents.set(file, read(file));
        const target = await documents.get(file);
        const holds = url.hash ? target?.getElementById(decodeURIComponent(url.hash.slice(1))) : target;
        if (holds) found.followed.add(file);
        else found.broken.push(`${address} -> ${url.href}`);
      }
    }
    return { ...found, followed: [...found.followed] };
  }, `${manual}index.html`);
  assert.deepEqual(broken, []);
  const unreached = FILES.map(addressOf).filter((address) => !followed.includes(address));
  assert.deepEqual(unreached, []);
});

test("the search leads to a section, by keyboard alone", async (t) => {
  const { page } = await openPage(t, browser, `${manual}reference/ops.html`);
  await page.keyboard.press("/");
  await page.keyboard.type("qqqq");
  await page.waitForSelector("#results:not([hidden]) ::-p-text(Nothing matches)");
  await page.keyboard.press("Escape");
  await page.keyboard.type("calibraton");
  await page.waitForSelector("#results:not([hidden]) a");
  await page.keyboard.press("ArrowDown");
  await Promise.all([page.waitForNavigation(), page.keyboard.press("Enter")]);
  assert.equal(await page.evaluate(() => location.href), `${manual}precision.html#calibration`);
});

test("at phone width the page fits, and the contents open from a button", async (t) => {
  const { page } = await openPage(t, browser);
  await page.setViewport({ width: 360, height: 700 });
  await page.goto(`${manual}getting-started.html`);
  await drawGraphs(page);
  assert.equal(await page.$eval("html", (html) => html.scrollWidth - html.clientWidth), 0);
  await page.waitForSelector("#contents", { hidden: true });
  await page.click(".menu");
  await Promise.all([page.waitForNavigation(), page.click("#contents ::-p-text(Promises and limits)")]);
  assert.equal(await page.title(), "Promises and limits · Graphlathe");
});

test("axe-core finds nothing serious", async (t) => {
  const { page } = await openPage(t, browser, `${manual}getting-started.html`);
  await drawGraphs(page);
  await page.click("lathe-graph >>> ::-p-text(Edit the text)");
  await waitFor(page, "lathe-graph >>> .cm-content");
  await page.type("#query", "cast");
  await page.waitForSelector("#results:not([hidden]) a");
  await assertAccessible(page);
});

test("the manual has the playground's policy, and works offline after one of its pages is seen", async (t) => {
  /** @param {string} file */
  const policyOf = (file) => /Content-Security-Policy" content="([^"]+)"/.exec(readFileSync(file, "utf8"))?.[1];
  assert(policyOf("build/site/index.html"));
  for (const file of FILES) assert.equal(policyOf(file), policyOf("build/site/index.html"), file);

  const passing = await serveSite();
  t.after(passing.close);
  const { page } = await openPage(t, browser, `${passing.url}docs/text.html`);
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  passing.close();
  await page.goto(`${passing.url}docs/`);
  assert.equal((await drawGraphs(page))[0]?.state, "ready");
  await page.type("#query", "opset");
  await page.waitForSelector("#results:not([hidden]) a");
});
