// The native executor on a model, against the WebAssembly build on what it made of that model.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { optimize, run } from "graphlathe";

import { root } from "../../tools/shell.mjs";
import { native, npy, scratch } from "./support.mjs";

/** The shapes of each model's inputs. @type {Record<string, Record<string, number[]>>} */
const MODELS = {
  "convolutions.onnxtxt": { image: [2, 9, 7, 3] },
  "attention.onnxtxt": { tokens: [2, 5, 4] },
  "recurrence.onnxtxt": { frames: [6, 3, 2] },
};

/** @param {number[]} dims */
function sample(dims) {
  const length = dims.reduce((count, size) => count * size, 1);
  return { dims, data: Float32Array.from({ length }, (_, i) => 2 * Math.sin(i * i)) };
}

for (const [name, shapes] of Object.entries(MODELS)) {
  test(`${name} gives the same in both builds`, async (t) => {
    const [at, path] = [scratch(t), join(root, "tests/parity", name)];
    const inputs = Object.fromEntries(Object.entries(shapes).map(([input, dims]) => [input, sample(dims)]));
    for (const [input, { dims, data }] of Object.entries(inputs)) fs.writeFileSync(at(`${input}.npy`), npy(dims, data));
    native.succeed("run", path, "--inputs", at(), "--outputs", at());

    const { model, report } = await optimize(fs.readFileSync(path));
    assert(report.after.nodes < report.before.nodes);
    for (const [index, output] of Object.values(await run(model, inputs)).entries()) {
      const got = /** @type {{ data: Float32Array }} */ (output).data;
      // The elements are the last field of the file.
      const file = fs.readFileSync(at(`output_${String(index)}.pb`));
      const wanted = new Float32Array(Uint8Array.from(file.subarray(-got.byteLength)).buffer);
      assert(got.length > 0 && file.length - got.byteLength < 40);
      for (const [i, value] of wanted.entries()) {
        assert(Math.abs(value - (got[i] ?? NaN)) <= 1e-4 * (1 + Math.abs(value)), `element ${String(i)}`);
      }
    }
  });
}
