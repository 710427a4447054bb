// A first visit to the playground in Chromium, with a clock in the page.
import { setTimeout } from "node:timers/promises";

// These are read on import. Writing 3 GiB may take minutes.
process.env.GRAPHLATHE_BROWSER = "chromium";
process.env.GRAPHLATHE_PATIENCE ??= "600000";
const { launchBrowser, serveSite } = await import("../browser/browser.mjs");
const { Playground, until } = await import("../browser/playground.mjs");

export { until };

/** @typedef {InstanceType<typeof Playground>} Playground */
/** @typedef {{ opened: number, first: number, drawn: number, ready: number, longestTask: number }} Moments */

/** Runs in the page from its start, and notes when a file is given, one and both graphs show, and Download is ready. */
function watch() {
  /** @type {Moments} */
  const moments = { opened: 0, first: 0, drawn: 0, ready: 0, longestTask: 0 };
  Object.assign(window, { moments });
  const restart = () => Object.assign(moments, { opened: performance.now(), first: 0, drawn: 0, ready: 0 });
  addEventListener("change", restart, { capture: true });
  const noteDrawing = (/** @type {Event} */ event) => {
    const key = /** @type {CustomEvent<{ step: number }>} */ (event).detail.step === 0 ? "first" : "drawn";
    // The task after the next frame.
    requestAnimationFrame(() => window.setTimeout(() => (moments[key] ||= performance.now())));
  };
  addEventListener("lathe-drawn", noteDrawing, { capture: true });
  new MutationObserver(() => {
    if (document.querySelector("main[data-state=done]")) moments.ready ||= performance.now();
  }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
  new PerformanceObserver((tasks) => {
    moments.longestTask = Math.max(moments.longestTask, ...tasks.getEntries().map(({ duration }) => duration));
  }).observe({ type: "longtask" });
}

/**
 * @param {Playground} playground
 * @param {"first" | "drawn"} drawing The one to wait for. A result without rewrites is not drawn again.
 */
export function settled({ page }, drawing = "drawn") {
  const read = () => /** @type {Promise<Moments>} */ (page.evaluate("moments"));
  return until(read, (moments) => moments[drawing] > 0 && moments.ready > 0);
}

/**
 * Does `measure` on a first visit by a new browser.
 * @template T
 * @param {string} downloads The folder into which the browser saves.
 * @param {(playground: Playground) => Promise<T>} measure
 */
export async function visit(downloads, measure) {
  const [site, browser] = [await serveSite(), await launchBrowser({ downloads })];
  try {
    const playground = new Playground(await browser.newPage(), downloads);
    // The browser's own start is no part of the page's.
    await setTimeout(1500);
    await playground.page.evaluateOnNewDocument(watch);
    await playground.page.goto(site.url);
    return await measure(playground);
  } finally {
    await browser.close();
    site.close();
  }
}

/**
 * Gives files to a page that has come to rest, and returns how long it took from there.
 * @param {Playground} playground
 * @param {string[]} paths
 * @param {"first" | "drawn"} [drawing]
 */
export async function open(playground, paths, drawing) {
  await playground.status(/Verified/);
  await until(() => playground.page.evaluate(() => navigator.serviceWorker.controller !== null));
  await playground.choose(...paths);
  const { opened, first, drawn, ready } = await settled(playground, drawing);
  return { first: first - opened, drawn: drawn - opened, ready: ready - opened };
}
