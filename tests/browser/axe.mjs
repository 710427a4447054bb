// Judges a page with axe-core.
import assert from "node:assert/strict";

import axe from "axe-core";

import { until } from "./playground.mjs";

/** @param {import("puppeteer-core").Page} page */
export async function assertAccessible(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  // Colours are judged once they have stopped fading.
  await until(() => page.evaluate(() => document.getAnimations().length === 0));
  const { violations } = /** @type {axe.AxeResults} */ (
    await page.evaluate('axe.run({ resultTypes: ["violations"] })')
  );
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => ({ id, html, failureSummary }))),
    [],
  );
}
