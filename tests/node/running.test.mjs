// Running and comparing models, from JavaScript and with both commands.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { compare, load, optimize, run } from "graphlathe";

import { EXAMPLE, native, npy, readJson, scratch, wasm, writeExternalModel } from "./support.mjs";

/** @param {string} graph */
const model = (graph) => Buffer.from(`<ir_version: 9, opset_import: ["" : 18]> ${graph}`);

const RELU = model("g (float[N] x) => (float[N] y) { y = Relu (x) }");
const ABS = model("g (float[N] x) => (float[N] y) { y = Abs (x) }");
const ALL_NAN = model("g (float[3] x) => (float[3] y) { z = Sub (x, x) y = Div (z, z) }");

/** @param {number[]} values */
const vector = (...values) => ({ dims: [values.length], data: Float32Array.from(values) });

test("inputs are copied before a call returns its promise", async () => {
  const loaded = await load(RELU);
  const { model: optimized } = await loaded.optimize();
  /**
   * Overwrites the input, which is [1, 2] in shared memory, with -1 as soon as `start` returns.
   * @template T
   * @param {(inputs: import("graphlathe").Inputs) => Promise<T>} start
   */
  const callThenOverwrite = (start) => {
    const data = new Float32Array(new SharedArrayBuffer(8));
    data.set([1, 2]);
    const promise = start({ x: { dims: [2], data } });
    data.fill(-1);
    return promise;
  };
  const expected = { y: { type: "float", ...vector(1, 2) } };
  assert.deepEqual(await callThenOverwrite((inputs) => run(RELU, inputs)), expected);
  assert.deepEqual(await callThenOverwrite((inputs) => loaded.run(inputs)), expected);
  // Relu and Abs agree only on inputs that are not negative.
  const abs = await load(ABS);
  assert.equal((await callThenOverwrite((inputs) => compare(RELU, ABS, { inputs }))).verdict, "equal");
  assert.equal((await callThenOverwrite((inputs) => optimized.compare(abs, { inputs }))).verdict, "equal");
});

test("calibration inputs are copied before optimize returns its promise", async () => {
  const source = model("g (float[N,2] x) => (float[N,2] y) <float[2,2] w = {1, 2, 3, 4}> { y = MatMul (x, w) }");
  /** @param {Float32Array} data */
  const calibrateOn = (data) => optimize(source, { precision: "fp16", calibrate: [{ x: { dims: [1, 2], data } }] });
  const [small, large] = [Float32Array.of(1, 2), Float32Array.of(1e6, 1e6)];
  const expected = (await calibrateOn(small)).model;
  assert.notDeepEqual((await calibrateOn(large)).model, expected);
  const promise = calibrateOn(small);
  small.set(large);
  assert.deepEqual((await promise).model, expected);
});

test("runs a model on typed arrays, also on a view into a larger one", async () => {
  const source =
    model(`g (float[N,2] table, int64[K] at) => (float[K,2] y, float16[K,2] half, bool[K,2] set, string[K] text) {
    y = Gather (table, at) half = Cast <to = 10> (y) set = Cast <to = 9> (y) text = Cast <to = 8> (at) }`);
  const table = { dims: [2, 2], data: Float32Array.of(9, 0, 1, 2, 3).subarray(1) };
  assert.deepEqual(await run(source, { at: { dims: [2], data: BigInt64Array.of(1n, 0n) }, table }), {
    y: { type: "float", dims: [2, 2], data: Float32Array.of(2, 3, 0, 1) },
    half: { type: "float16", dims: [2, 2], data: Uint16Array.of(0x4000, 0x4200, 0, 0x3c00) },
    set: { type: "bool", dims: [2, 2], data: Uint8Array.of(1, 1, 0, 1) },
    text: { type: "string", dims: [2], data: ["1", "0"] },
  });
});

test("runs a model on sequences, strings and external data", async (t) => {
  const source = model(`g (seq(float[?]) rows, string[1] word) => (seq(float[?]) more) {
    row = Cast <to = 1> (word) more = SequenceInsert (rows, row) }`);
  const { more } = await run(source, { rows: [vector(1, 2)], word: { dims: [1], data: ["2.5"] } });
  assert.deepEqual(
    more,
    [vector(1, 2), vector(2.5)].map((tensor) => ({ type: "float", ...tensor })),
  );

  const { model: path, location, weights } = writeExternalModel(scratch(t));
  const data = new Float32Array(weights.buffer);
  const x = { dims: [data.length], data: new Float32Array(data.length) };
  const { y } = await run(fs.readFileSync(path), { x }, { dataFiles: { [location]: weights } });
  assert.deepEqual(y, { type: "float", dims: x.dims, data });
});

test("refuses inputs that do not fit, by name", async () => {
  /** @type {[unknown, RegExp][]} */
  const cases = [
    [{}, /input "x" is missing/],
    [{ x: vector(1), z: vector(1) }, /takes no input "z"/],
    [{ x: { dims: [1], data: Int32Array.of(1) } }, /the data for input "x" is int32\[1\]/],
    [{ x: { ...vector(1), dims: [1, 1] } }, /the data for input "x" is float\[1,1\]/],
    [{ x: { ...vector(1), dims: [2] } }, /does not have the 2 elements/],
    [{ x: { ...vector(1), type: "int32" } }, /cannot read input "x"/],
    [{ x: { dims: [1], type: "real", data: Uint8Array.of(1) } }, /no element type "real"/],
    [{ x: { ...vector(1), dims: [-1] } }, /cannot read input "x"/],
    [{ x: { dims: [1], data: [1] } }, /cannot read input "x"/],
    [{ x: Float32Array.of(1) }, /cannot read input "x"/],
    [{ x: 1 }, /cannot read input "x"/],
  ];
  for (const [inputs, message] of cases) {
    await assert.rejects(run(RELU, /** @type {import("graphlathe").Inputs} */ (inputs)), {
      name: "GraphlatheError",
      message,
    });
  }
});

test("compares on generated inputs or on given ones", async () => {
  const equal = { verdict: "equal", error: 0, tolerance: 1e-4 };
  assert.deepEqual(await compare(RELU, RELU), { ...equal, trials: ["x: float[5]", "x: float[11]"] });
  assert.deepEqual(await compare(RELU, ABS, { inputs: { x: vector(1, 2) } }), { ...equal, trials: ["x: float[2]"] });
  const { verdict, value } = await compare(RELU, ABS);
  assert.deepEqual([verdict, value], ["different", "y"]);
  assert.equal((await compare(ALL_NAN, ALL_NAN)).verdict, "not checked");
});

test("allows float16 rounding only on request, and reports each trial", async (t) => {
  const original = await load(fs.readFileSync(EXAMPLE));
  const { model: half } = await original.optimize({ precision: "fp16" });
  assert.equal((await original.compare(half)).verdict, "different");
  assert.equal((await original.compare(half, { precision: "fp16" })).verdict, "equal");
  /** @type {number[]} */
  const trialCounts = [];
  assert.equal((await half.verify({ onProgress: ({ trials }) => trialCounts.push(trials) })).verdict, "equal");
  assert.deepEqual(trialCounts, [0, 1]);

  const at = scratch(t);
  await half.saveTo(at("half.onnx"));
  for (const command of [native, wasm]) {
    const { status, stderr } = command.attempt("compare", EXAMPLE, at("half.onnx"));
    assert.equal(status, 1);
    assert.match(stderr, /add --precision fp16/);
    assert.match(command.succeed("compare", EXAMPLE, at("half.onnx"), "--precision", "fp16"), /^equal/);
  }
});

test("does not advise skipping the conversion that was asked for", async (t) => {
  const overflowing = model(`g (float[64,2] x) => (y) <float[2,2] w = {30, 30, 30, -30}> {
    a = MatMul (x, w) b = MatMul (a, w) c = MatMul (b, w) y = MatMul (c, w) }`);
  await assert.rejects(optimize(overflowing, { precision: "fp16", check: true }), { remedy: /^give real inputs/ });
  const at = scratch(t);
  fs.writeFileSync(at("in.onnxtxt"), overflowing);
  for (const command of [native, wasm]) {
    const { status, stderr } = command.attempt(at("in.onnxtxt"), at("out.onnx"), "--precision", "fp16", "--check");
    assert.equal(status, 1);
    assert.match(stderr, /remedy: give real inputs with --calibrate/);
  }
});

test("with `check`, gives a result only if it is equal", async () => {
  assert.equal((await optimize(fs.readFileSync(EXAMPLE), { check: true })).report.check?.verdict, "equal");
  await assert.rejects(optimize(ALL_NAN, { check: true }), { message: /could not be checked/, cause: /all NaN/ });
});

for (const [name, command] of Object.entries({ native, wasm })) {
  test(`the ${name} command tells the verdict by its status`, (t) => {
    const at = scratch(t);
    const [relu, abs, nan] = [at("relu.onnxtxt"), at("abs.onnxtxt"), at("nan.onnxtxt")];
    fs.writeFileSync(relu, RELU);
    fs.writeFileSync(abs, ABS);
    fs.writeFileSync(nan, ALL_NAN);
    fs.writeFileSync(at("x.npy"), npy([2], Float32Array.of(1, 2)));
    assert.equal(command.attempt("compare", relu, abs).status, 1);
    assert.equal(command.attempt("compare", nan, nan).status, 2);
    assert.match(command.succeed("compare", relu, abs, "--inputs", at()), /^equal.*\n {2}on x: float\[2\]\n$/);
    assert.match(command.attempt("run", nan, "--inputs", at(), "--outputs", at()).stderr, /input "x" is float\[2\]/);

    assert.match(command.succeed(relu, relu, "--check-inputs", at()), /equal.*\n {2}on x: float\[2\]\n$/);
    assert.equal(command.attempt(nan, nan, "--check", "--report", at("report.json")).status, 2);
    assert.deepEqual(fs.readFileSync(nan), ALL_NAN);
    const report = /** @type {import("graphlathe").Report} */ (readJson(at("report.json")));
    assert.equal(report.check?.verdict, "not checked");
  });
}
