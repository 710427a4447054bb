// That nothing has to be freed, and that the package outlives a trap or a lack of memory.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import v8 from "node:v8";
import vm from "node:vm";

import { any, load, op, optimize, replaceWith, rule } from "graphlathe";

import { scratch, writeExternalModel } from "./support.mjs";

/** @type {WebAssembly.Memory[]} */
const memories = [];
let callsUntilTrap = Infinity;

// Shows the module's memory, and lets one of its calls into JavaScript fail as a trap would.
WebAssembly.Instance = class extends WebAssembly.Instance {
  /**
   * @param {WebAssembly.Module} module
   * @param {WebAssembly.Imports} [imports]
   */
  constructor(module, imports) {
    const env = /** @type {Record<string, (...args: unknown[]) => unknown>} */ (imports?.env);
    const makeObject = env._emval_new_object;
    assert(makeObject);
    env._emval_new_object = () => {
      if (--callsUntilTrap === 0) throw new WebAssembly.RuntimeError("unreachable");
      return makeObject();
    };
    super(module, imports);
    memories.push(/** @type {WebAssembly.Memory} */ (this.exports.memory));
  }
};

v8.setFlagsFromString("--expose-gc");
const collect = /** @type {(code: string) => () => void} */ (vm.runInNewContext)("gc");

const HEADER = '<ir_version: 9, opset_import: ["" : 18]>';
const SMALL = { text: `${HEADER} g (float[2] x) => (y) { a = Identity (x) y = Abs (a) }` };
const rules = [
  rule({
    name: "abs-as-max",
    pattern: op("Abs", any("x")),
    rewrite: replaceWith(op("Max", any("x"), op("Neg", any("x")))),
  }),
];

test("a thousand calls leave no memory and no files behind, though no finalizer can run", async (t) => {
  const at = scratch(t);
  // Each model holds 300 kB in the module, so any that stayed would show.
  const text = `${HEADER.replace(">", `, doc_string: "${"x".repeat(300_000)}">`)} ${SMALL.text.slice(HEADER.length)}`;
  await (await load({ text })).saveTo(at("model.onnx"));
  const bytes = fs.readFileSync(at("model.onnx"));
  const x = { dims: [2], data: Float32Array.of(1, -2) };
  const round = async (/** @type {number} */ i) => {
    const loaded = await load(i % 2 ? at("model.onnx") : bytes);
    const { model } = await loaded.optimize({ rules });
    assert.deepEqual(await model.run({ x }), { y: { type: "float", dims: [2], data: Float32Array.of(1, 2) } });
    await model.atRewrite(1).bytes();
    await assert.rejects(loaded.optimize({ onProgress: () => assert.fail() }));
    await assert.rejects(optimize(bytes, { keep: ["nothing"] }));
    if (i % 10 === 0) assert.equal((await model.verify()).verdict, "equal");
  };
  const usage = () => {
    collect();
    const module = memories.at(-1)?.buffer.byteLength;
    return { module, instances: memories.length, files: fs.readdirSync("/dev/fd").length };
  };
  for (let i = 0; i < 20; ++i) await round(i);
  const [before, heapBefore] = [usage(), process.memoryUsage().heapUsed];
  for (let i = 0; i < 300; ++i) await round(i);
  assert.deepEqual(usage(), before);
  assert(process.memoryUsage().heapUsed - heapBefore < 2_000_000);
});

test("a thousand models from paths can be loaded at once, and each still works", async (t) => {
  const { model: path } = writeExternalModel(scratch(t));
  const models = await Promise.all(Array.from({ length: 1000 }, () => load(path)));
  assert(fs.readdirSync("/dev/fd").length < 100);
  assert.deepEqual(await models[0]?.bytes(), await models[999]?.bytes());
});

test("a model that the module has let go comes back the same, without its rules being asked again", async () => {
  let factor = 2;
  const scale = rule({
    name: "scale",
    pattern: op(
      "Abs",
      any("x").where(() => factor === 2),
    ).as("y"),
    rewrite: ({ x, y }, rw) => rw.replace(y, rw.make("Mul", [x, rw.scalar(factor, "float")])),
  });
  const { model } = await (await load(SMALL)).optimize({ rules: [scale] });
  const text = await model.text();
  assert.match(text, /Mul/);
  factor = 3;
  for (let i = 0; i < 20; ++i) await load(SMALL);
  assert.equal(await model.text(), text);
});

test("after a trap, even within a rule that catches it, models and calls go on working", async () => {
  const loaded = await load(SMALL);
  const { model } = await loaded.optimize({ rules });
  const text = await model.text();
  const stubborn = rule({
    name: "stubborn",
    pattern: op("Abs", any("x")),
    rewrite({ x }, rw) {
      callsUntilTrap = 1;
      assert.throws(() => rw.make("Neg", [x]));
      return rw.decline("never mind");
    },
  });
  const instances = memories.length;
  await assert.rejects(loaded.optimize({ rules: [stubborn] }), { message: "internal error", cause: /unreachable/ });
  assert.equal(await model.text(), text);
  callsUntilTrap = 1;
  const [broken, waiting] = await Promise.allSettled([model.inspect(), model.text()]);
  assert.deepEqual([broken.status, waiting], ["rejected", { status: "fulfilled", value: text }]);
  assert.equal(memories.length, instances + 2);
});

test("a task that was waiting when the module broke starts again", async () => {
  const loaded = await load(SMALL);
  const slowly = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3);
  const running = loaded.optimize({ rules, signal: new AbortController().signal, onProgress: slowly });
  await new Promise((resolve) => setTimeout(resolve));
  callsUntilTrap = 1;
  await assert.rejects(loaded.inspect(), { message: "internal error" });
  assert.deepEqual((await running).report.after.ops, { Max: 1, Neg: 1 });
});

test("after running out of memory, models and calls go on working", async () => {
  const model = await load({ text: `${HEADER} g (int64[1] n) => (y) { a = ConstantOfShape (n) y = ReduceMax (a) }` });
  const sized = (/** @type {bigint} */ n) => model.run({ n: { dims: [1], data: BigInt64Array.of(n) } });
  Object.assign(memories.at(-1) ?? {}, { grow: () => assert.fail("no more") });
  await assert.rejects(sized(100_000_000n), { name: "GraphlatheError", message: /memory/ });
  assert.deepEqual(await sized(20_000_000n), { y: { type: "float", dims: [1], data: Float32Array.of(0) } });
});
