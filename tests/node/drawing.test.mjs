// Drawings from the package and from both commands.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { GraphlatheError, load } from "graphlathe";

import { root } from "../../tools/shell.mjs";
import { native, scratch, wasm, writeExternalModel } from "./support.mjs";

const SAMPLES = ["attention", "convolutions", "loop"].map((name) => join(root, `web/samples/${name}.onnxtxt`));

/** @param {import("graphlathe").Model} model */
async function nodesOf(model) {
  return (await model.draw()).boxes.flatMap(({ node }) => node ?? []);
}

test("both commands and the package write the same SVG", async (t) => {
  const at = scratch(t);
  for (const path of SAMPLES) {
    const svg = await (await load(path)).svg();
    assert.match(svg, /^<svg [^]*<text class="title"[^]*<\/svg>\n$/);
    for (const command of [native, wasm]) {
      command.succeed("inspect", path, "--svg", at("graph.svg"));
      assert.equal(fs.readFileSync(at("graph.svg"), "utf8"), svg);
    }
  }
});

test("drawings of one step and the next differ by the nodes in the log", async () => {
  for (const path of SAMPLES) {
    const original = await load(path);
    const { model, report } = await original.optimize({ log: true });
    const rewrites = (report.log ?? []).flatMap((entry) => ("declined" in entry ? [] : entry));
    assert(rewrites.length > 0);
    const drawn = (/** @type {import("graphlathe").LoggedNode[]} */ nodes) =>
      nodes.filter(({ text }) => !text.includes("= Constant ")).map(({ id }) => id);
    const expected = new Set(await nodesOf(original));
    for (const [index, { removed, added }] of rewrites.entries()) {
      for (const id of drawn(removed)) assert(expected.delete(id));
      for (const id of drawn(added)) expected.add(id);
      assert.deepEqual(new Set(await nodesOf(model.atRewrite(index + 1))), expected);
    }
  }
});

test("a node is described by its id, with the statistics of a weight in a data file", async (t) => {
  const at = scratch(t);
  writeExternalModel(at);
  const model = await load(at("external.onnx"));
  const add = (await model.draw()).boxes.find(({ title }) => title === "Add");
  const { inputs } = await model.describe(add?.node ?? NaN);
  const { count, min, max, mean } = inputs[1]?.statistics ?? {};
  assert.deepEqual([count, min, max, mean], [300_001, 0, 300_000, 150_000]);
  await assert.rejects(model.describe(999), GraphlatheError);
});
