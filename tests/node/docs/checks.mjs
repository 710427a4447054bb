// The tests of fenced blocks that need no process of their own. docs/writing-docs.md lists them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { optimize } from "graphlathe";

import { liveGraphOf } from "../../../tools/manual/blocks.mjs";
import { root } from "../../../tools/shell.mjs";

/** @param {string} text */
function linesOf(text) {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

/** @param {import("../../../tools/manual/blocks.mjs").Block} block */
export async function checkLiveGraph({ code, marks }) {
  const { text, run, options = "{}", leaves } = liveGraphOf(code);
  /** @type {unknown} */
  const given = JSON.parse(options);
  const settings = Object.assign(run ? { passes: run.split(", ") } : {}, given);
  const { report } = await optimize(new TextEncoder().encode(text), settings);
  assert.deepEqual(report.warnings, []);
  const rules = Object.keys(report.rewrites);
  assert.equal(rules.length === 0, marks.has("unchanged"), `the rules that applied: ${rules.join(", ") || "none"}`);
  if (leaves === undefined) return;
  const ops = Object.entries(report.after.ops).map(([op, count]) => `${String(count)} ${op}`);
  assert.deepEqual(ops.sort(), leaves.split(", ").sort());
}

/**
 * @param {string} code
 * @param {string} path
 */
export function checkExcerpt(code, path) {
  let rest = `\n${linesOf(readFileSync(join(root, path), "utf8")).join("\n")}\n`;
  for (const part of code.split(/^\s*(?:\/\/|#|<!--) ….*$/m)) {
    const lines = `\n${linesOf(part).join("\n")}`;
    assert(rest.includes(lines), `${path} lacks these lines, or has them earlier:${lines}`);
    rest = rest.slice(rest.indexOf(lines) + lines.length);
  }
}

/**
 * @param {string} code
 * @param {string} printed
 */
export function checkOutput(code, printed) {
  for (const line of linesOf(code)) {
    const pieces = line.split("…").map((piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    assert.match(printed, new RegExp(pieces.join(".*")));
  }
}
