// TFLite files through both commands and the package. The C++ tests cover the ops.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { load, optimize } from "graphlathe";

import { native, scratch, wasm } from "./support.mjs";
import { tfliteCase } from "./tflite-cases.mjs";

const CLASSIFIER = "converted classifier (1, 8, 8, 3) float";

/** @param {Buffer | undefined} npy */
function floatsOf(npy) {
  assert.ok(npy);
  return new Float32Array(Uint8Array.from(npy.subarray(10 + npy.readUInt16LE(8))).buffer);
}

for (const name of [
  "converted classifier (-1, -6, 8, 3) int8",
  "converted flattening (1, 6, 6, 3) float16",
  "converted recurrent (1, 6, 2) float",
  "sparse weights [[1, 0], {}, {0, 1}]",
  "detection regular",
]) {
  test(`both builds and the package write the same bytes for "${name}"`, async (t) => {
    const [at, { file }] = [scratch(t), tfliteCase(name)];
    fs.writeFileSync(at("in.tflite"), file);
    native.succeed(at("in.tflite"), at("native.onnx"), "--check");
    wasm.succeed(at("in.tflite"), at("wasm.onnx"));
    const expected = fs.readFileSync(at("native.onnx"));
    assert.deepEqual(fs.readFileSync(at("wasm.onnx")), expected);
    assert.deepEqual(Buffer.from((await optimize(file)).model), expected);
  });
}

test("inspect, run and compare take a TFLite file", (t) => {
  const [at, { file, arrays }] = [scratch(t), tfliteCase(CLASSIFIER)];
  fs.writeFileSync(at("in.tflite"), file);
  fs.writeFileSync(at("x.npy"), arrays[0] ?? "");
  for (const command of [native, wasm]) {
    assert.match(command.succeed("inspect", at("in.tflite")), /float\[1,8,8,3\]/);
    command.succeed("run", at("in.tflite"), "--inputs", at(), "--outputs", at("out"));
    assert.ok(fs.existsSync(at("out/output_0.pb")));
    command.succeed(at("in.tflite"), at("out.onnx"));
    command.succeed("compare", at("in.tflite"), at("out.onnx"));
  }
});

test("the package runs a TFLite model as TensorFlow did", async () => {
  const { file, arrays } = tfliteCase(CLASSIFIER);
  const model = await load(file);
  const { Identity: result } = await model.run({ x: { dims: [1, 8, 8, 3], data: floatsOf(arrays[0]) } });
  const expected = floatsOf(arrays[1]);
  assert.ok(result && "data" in result && result.data instanceof Float32Array);
  assert.equal(result.data.length, expected.length);
  for (const [i, value] of result.data.entries()) assert.ok(Math.abs(value - (expected[i] ?? NaN)) < 1e-4);
});

test("a refusal names the cause and writes nothing", (t) => {
  const at = scratch(t);
  fs.writeFileSync(at("unsupported.tflite"), tfliteCase("unsupported ops").file);
  fs.writeFileSync(at("cut.tflite"), tfliteCase(CLASSIFIER).file.subarray(0, 3000));
  const causes = { unsupported: /FlexErf \(1\), SVDF \(2\)/, cut: /truncated/ };
  for (const command of [native, wasm]) {
    for (const [name, cause] of Object.entries(causes)) {
      const { status, stderr } = command.attempt(at(`${name}.tflite`), at("out.onnx"));
      assert.equal(status, 2);
      assert.match(stderr, cause);
      assert.ok(!fs.existsSync(at("out.onnx")));
    }
  }
});
