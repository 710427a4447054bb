// Pages with live graphs.
import { until } from "./playground.mjs";

/**
 * A tab that lasts as long as the test, and the errors that its scripts leave uncaught.
 * @param {import("node:test").TestContext} test
 * @param {import("puppeteer-core").Browser} browser
 * @param {string} [address]
 */
export async function openPage(test, browser, address) {
  const page = await browser.newPage();
  test.after(() => page.close());
  /** @type {string[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(String(error)));
  page.setDefaultTimeout(120_000);
  if (address) await page.goto(address);
  return { page, errors };
}

/**
 * Waits for an element that may lie in a shadow root. Puppeteer would miss its arrival unless asked for a visible one.
 * @param {import("puppeteer-core").Page} page
 * @param {string} selector
 */
export function waitFor(page, selector) {
  return page.waitForSelector(selector, { visible: true });
}

/**
 * Scrolls to each live graph in turn, waits until it is drawn or has failed, and tells what it shows.
 * @param {import("puppeteer-core").Page} page
 */
export async function drawGraphs(page) {
  const scrollToNext = () =>
    page.$$eval("lathe-graph:not([state=ready], [state=error])", (unfinished) => {
      unfinished[0]?.scrollIntoView();
      return unfinished.length;
    });
  let left = await scrollToNext();
  while (left > 0) left = await until(scrollToNext, (now) => now < left);
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  return Promise.all((await page.$$("lathe-graph")).map((graph) => graph.evaluate(describeGraph)));
}

/**
 * Runs in the page.
 * @param {Element} graph
 */
function describeGraph(graph) {
  /** @param {string} selector */
  const textOf = (selector) => graph.shadowRoot?.querySelector(selector)?.textContent.replace(/\s+/g, " ").trim() ?? "";
  /** @param {HTMLCanvasElement | null | undefined} canvas */
  function isPainted(canvas) {
    const image = canvas?.width ? canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height) : undefined;
    const pixels = new Uint32Array(image?.data.buffer ?? new ArrayBuffer(0));
    return pixels.some((pixel) => pixel !== pixels[0]);
  }
  const diff = graph.shadowRoot?.querySelector("lathe-diff");
  const views = [diff?.view("before"), diff?.view("after")];
  return {
    state: graph.getAttribute("state"),
    label: textOf(".summary"),
    problem: textOf(".problem"),
    titles: views.map((view) => view?.scene?.boxes.map(({ title }) => title) ?? []),
    painted: views.map((view) => isPainted(view?.shadowRoot?.querySelector("canvas"))),
  };
}
