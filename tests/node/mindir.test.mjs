// MindIR files from several releases of MindSpore, against MindSpore's own results.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { load, optimize } from "graphlathe";

import { recordedCases, RELEASES, writeCase } from "./mindspore.mjs";
import { native, npy, scratch, wasm } from "./support.mjs";

/** @type {Record<string, new (buffer: ArrayBuffer) => import("graphlathe").TensorLike["data"]>} */
const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  float16: Uint16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  bool: Uint8Array,
};

/** @param {import("./mindspore.mjs").Recorded} recorded */
function toTensor({ dtype, shape, bytes }) {
  const Elements = ARRAYS[dtype];
  assert.ok(Elements, dtype);
  const data = new Elements(Uint8Array.from(Buffer.from(bytes, "base64")).buffer);
  return { type: dtype.replace("float32", "float").replace("float64", "double"), dims: shape, data };
}

/**
 * @param {import("graphlathe").Model} model
 * @param {import("./mindspore.mjs").Case} recorded
 */
async function assertComputes(model, recorded) {
  const names = (await model.inspect()).inputs.map(({ name }) => name);
  const inputs = Object.fromEntries(recorded.inputs.map((input, i) => [String(names[i]), toTensor(input)]));
  const outputs = /** @type {import("graphlathe").Tensor[]} */ (Object.values(await model.run(inputs)));
  const wanted = recorded.outputs.map(toTensor);
  /** @param {{ type: string, dims: number[] }} tensor */
  const form = ({ type, dims }) => `${type}[${dims.join()}]`;
  assert.deepEqual(outputs.map(form), wanted.map(form));
  for (const [i, { type, data }] of wanted.entries()) {
    for (let k = 0; k < data.length; ++k) {
      const [want, got] = [Number(data[k]), Number(outputs[i]?.data[k])];
      // Halves are given as their bits.
      const tolerance = type === "float16" ? 1 : 1e-4 * (1 + Math.abs(want));
      assert.ok(Math.abs(got - want) <= tolerance, `output ${String(i)} has ${String(got)} for ${String(want)}`);
    }
  }
}

for (const release of RELEASES) {
  test(`computes what MindSpore ${release} does, as read and optimized`, async (t) => {
    const at = scratch(t);
    for (const [name, recorded] of Object.entries(recordedCases(release))) {
      await t.test(name, async () => {
        const path = writeCase(recorded, at);
        if (name.startsWith("refused_")) return assert.rejects(load(path), /Assign|recursive/);
        const model = await load(path);
        await assertComputes(model, recorded);
        await assertComputes((await model.optimize()).model, recorded);
      });
    }
  });
}

const NEWEST = recordedCases("2.10.0");

test("both commands and the package write the same bytes", async (t) => {
  const at = scratch(t);
  for (const name of ["resnet_dynamic", "transformer", "lstm_deep", "while_nested"]) {
    const path = writeCase(NEWEST[name], at);
    native.succeed(path, at("native.onnx"));
    wasm.succeed(path, at("wasm.onnx"));
    const written = fs.readFileSync(at("native.onnx"));
    assert.deepEqual(fs.readFileSync(at("wasm.onnx")), written, name);
    assert.deepEqual(Buffer.from((await optimize(fs.readFileSync(path))).model), written, name);
  }
});

test("every command takes a MindIR file", (t) => {
  const at = scratch(t);
  const path = writeCase(NEWEST.side_files, at);
  native.succeed(path, at("out.onnx"), "--check", "--opset", "13");
  native.succeed(path, at("out.onnxtxt"));
  assert.match(fs.readFileSync(at("out.onnxtxt"), "utf8"), /"part0\.stem\.2\/Relu" = Relu/);
  native.succeed("compare", path, at("out.onnx"));
  assert.match(native.succeed("inspect", path), /float\[2,3,12,12\][^]*BatchNormalization/);
  fs.mkdirSync(at("in"));
  fs.writeFileSync(at("in/input_0.npy"), npy([2, 3, 12, 12], new Float32Array(864)));
  native.succeed("run", path, "--inputs", at("in"), "--outputs", at("results"));
  assert.equal(fs.readdirSync(at("results")).length, 1);
});

test("a refusal names its cause and writes nothing", (t) => {
  const at = scratch(t);
  const split = writeCase(NEWEST.side_files, at);
  fs.writeFileSync(at("cut.mindir"), fs.readFileSync(split).subarray(0, 999));
  fs.writeFileSync(at("secret.mindir"), Buffer.from("d85e3a7f00112233", "hex"));
  fs.rmSync(at("side_files_variables"), { recursive: true });
  const causes = {
    [writeCase(NEWEST.refused_assign, at)]: /unsupported ops: Assign \(1\)/,
    [split]: /"side_files_variables\/data_0" is missing/,
    [at("cut.mindir")]: /truncated/,
    [at("secret.mindir")]: /encrypted/,
  };
  for (const [path, cause] of Object.entries(causes)) {
    for (const command of [native, wasm]) {
      const { status, stderr } = command.attempt(path, at("out.onnx"));
      assert.equal(status, 2);
      assert.match(stderr, cause);
      assert.ok(!fs.existsSync(at("out.onnx")));
    }
  }
});
