// The option `target`, with both commands and from JavaScript.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { optimize } from "graphlathe";

import { native, readJson, scratch, wasm } from "./support.mjs";

const SOURCE = `<ir_version: 9, opset_import: ["" : 18]>
  g (int16[N] x, int64[N] ids) => (int16[N] y, int64[N] z) { a = Mul (x, x) y = Max (a, x) [twice] z = Add (ids, ids) }`;
const TABLE = { ops: { "*": [{ types: ["int32"] }], Cast: [{}] } };

test("takes a name or a table, and lists what stays illegal", async (t) => {
  const at = scratch(t);
  fs.writeFileSync(at("in.onnxtxt"), SOURCE);
  fs.writeFileSync(at("table.json"), JSON.stringify(TABLE));
  /** @type {[string, import("graphlathe").Options["target"] & {}, string[]][]} */
  const cases = [
    ["ort-cpu", "ort-cpu", []],
    ["ort-webgpu", "ort-webgpu", ['node "twice" (Add)']],
    [at("table.json"), TABLE, ['node "twice" (Add)']],
  ];
  for (const [flag, target, illegal] of cases) {
    const { model, report } = await optimize(Buffer.from(SOURCE), { target, check: true });
    assert.deepEqual(
      report.illegal?.map(({ node }) => node),
      illegal,
    );
    for (const { attempt } of [native, wasm]) {
      const { status, stderr } = attempt(at("in.onnxtxt"), at("out.onnx"), "--target", flag, "--report", at("r.json"));
      assert.equal(status, 0, stderr);
      assert.deepEqual(fs.readFileSync(at("out.onnx")), Buffer.from(model));
      assert.deepEqual(/** @type {import("graphlathe").Report} */ (readJson(at("r.json"))).illegal, report.illegal);
      assert.equal(stderr.includes('not legal: node "twice" (Add)'), illegal.length > 0);
    }
  }
  assert.deepEqual((await optimize(Buffer.from(SOURCE), { target: TABLE, narrow: true })).report.illegal, []);
  assert.match(native.attempt(at("in.onnxtxt"), at("out.onnx"), "--target", "ort-gpu").stderr, /did you mean/);
});
