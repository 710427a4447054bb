// The playground for everyone: by keyboard, on a phone, in either colour scheme, and offline.
import assert from "node:assert/strict";
import { test } from "node:test";

import { EXAMPLE } from "../node/support.mjs";
import { assertAccessible } from "./axe.mjs";
import { isChromium } from "./browser.mjs";
import { openPlayground, until } from "./playground.mjs";

/** @typedef {Awaited<ReturnType<typeof openPlayground>>} Opened */

/**
 * Calls `inspect` on each tab, on the dialog and on an error.
 * @param {Opened} opened
 * @param {() => Promise<void>} inspect
 */
async function inEachState({ playground, page }, inspect) {
  const landmarks = { Text: ".cm-line", Options: "li", Rules: ".cm-line", Report: "table", Models: "li" };
  await playground.click("NHWC convolutions");
  await playground.status(/Verified/);
  await playground.drawn();
  for (const [tab, landmark] of Object.entries(landmarks)) {
    await playground.tab(tab);
    await page.waitForSelector(`#panel-${tab} >>> ${landmark}`);
    await inspect();
  }
  await playground.click("Share");
  await playground.shows("dialog", /#v1=/);
  await inspect();
  await playground.click("Close");
  await playground.write("Text", "no model");
  await playground.status(/Not optimized/);
  await inspect();
  await playground.tab("Models");
}

test("access", async (t) => {
  // Only Chromium can change its scheme while it runs, so Firefox is dark throughout.
  const opened = await openPlayground(t, { isDark: true });
  const { playground, page, site } = opened;
  const background = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));

  await t.test("loads nothing from another origin", async () => {
    const urls = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
    assert(urls.length > 0);
    assert.deepEqual(
      urls.filter((url) => !url.startsWith(site.url) && !url.startsWith("blob:")),
      [],
    );
  });

  await t.test("works by keyboard", async () => {
    const tabTo = (/** @type {string} */ name) =>
      until(
        async () => {
          await page.keyboard.press("Tab");
          return playground.text(":focus");
        },
        (text) => text.startsWith(name),
      );
    await tabTo("Download");
    await playground.saves(() => page.keyboard.press("Enter"), "convolutions.optimized.onnx");
    await tabTo("Models");
    await page.keyboard.press("ArrowRight");
    await page.waitForSelector("#panel-Text >>> .cm-line");
    // The editor lets the focus pass.
    await tabTo("graphlathe ");
    await page.focus("[aria-selected=true][role=tab]");
    await page.keyboard.press("Home");
    await tabTo("Cast chain");
    await page.keyboard.press("Enter");
    await playground.status(/^casts\.onnxtxt Verified/);
  });

  await t.test("is dark where the system is, with no serious finding of axe-core", async () => {
    assert((await background()) < 40);
    await inEachState(opened, () => assertAccessible(page));
  });

  await t.test("fits a phone, with no serious finding either", async () => {
    if (isChromium) {
      await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "light" }]);
      assert((await background()) > 200);
    }
    await page.setViewport({ width: 360, height: 720 });
    await inEachState(opened, async () => {
      assert((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360);
      await assertAccessible(page);
    });
    await page.setViewport({ width: 1400, height: 900 });
  });

  await t.test("can be installed", async () => {
    const url = await page.$eval("link[rel=manifest]", (link) => link.href);
    /** @type {unknown} */
    const json = await (await fetch(url)).json();
    const manifest = /** @type {{ start_url: string, icons: { src: string }[] }} */ (json);
    assert.equal(new URL(manifest.start_url, url).href, site.url);
    assert((await fetch(new URL(manifest.icons[0]?.src ?? "none", url))).ok);
    if (!isChromium) return;
    const client = await page.createCDPSession();
    assert.deepEqual(await client.send("Page.getInstallabilityErrors"), { installabilityErrors: [] });
  });

  await t.test("works offline after the first visit, and so does the manual", async () => {
    await until(() => page.evaluate(() => navigator.serviceWorker.controller?.state === "activated"));
    site.close();
    await page.goto(`${site.url}?offline`);
    await playground.choose(EXAMPLE);
    await playground.status(/^cluttered\.onnxtxt Verified/);
    await playground.tab("Rules");
    await page.locator("#panel-Rules input").click();
    await page.waitForSelector("#panel-Rules >>> .cm-line");
    await playground.status(/Verified/);
    await page.click("header a");
    await page.waitForSelector("lathe-graph, article");
  });
});
