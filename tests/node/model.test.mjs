// Loading, optimizing, stepping through, verifying and saving a Model.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { any, load, op, passes, replaceWith, rule } from "graphlathe";

import { EXAMPLE, native, npy, readJson, scratch, wasm, weightyText, writeExternalModel } from "./support.mjs";

/** @param {string} graph */
const textOf = (graph) => `<ir_version: 9, opset_import: ["" : 18]>\n${graph}`;
/** @param {string} graph */
const modelOf = (graph) => load({ text: textOf(graph) });
/** @param {Blob} blob */
const contents = async (blob) => Buffer.from(await blob.arrayBuffer());
/** @param {number[]} values */
const vector = (...values) => ({ type: "float", dims: [values.length], data: Float32Array.from(values) });

test("loads bytes, a File, text or a path, and gives what the native command writes", async (t) => {
  const at = scratch(t);
  native.succeed(EXAMPLE, at("native.onnx"), "--report", at("report.json"), "--log");
  const bytes = fs.readFileSync(EXAMPLE);
  const names = [];
  for (const source of [bytes, new File([bytes], "mine.onnxtxt"), { text: bytes.toString() }, EXAMPLE]) {
    const loaded = await load(source);
    const { model, report } = await loaded.optimize({ log: true });
    const saved = await model.save();
    assert.deepEqual(await contents(saved.model), fs.readFileSync(at("native.onnx")));
    assert.deepEqual(saved.dataFiles, {});
    assert.deepEqual(report, readJson(at("report.json")));
    assert.equal((await loaded.inspect()).nodes, report.before.nodes);
    names.push(model.name);
  }
  assert.deepEqual(names, ["model", "mine.onnxtxt", "model", "cluttered.onnxtxt"]);
});

test("takes BigInts as sizes", async () => {
  const model = await modelOf("g (float[N] x) => (y) { y = Relu (x) }");
  assert.deepEqual(await model.inspect({ inputShapes: { x: [3n] } }), await model.inspect({ inputShapes: { x: [3] } }));
});

test("refuses with the line and column of a fault in text, and says what a source should be", async (t) => {
  await assert.rejects(modelOf("g (float[2] x) => (y) {\n  y = Relu (x,, 3)\n}"), { line: 3, column: 17 });
  await assert.rejects(load(Buffer.from("<html>")), (error) => error instanceof Error && !("line" in error));
  await assert.rejects(load(textOf("g (x) => (x) {}")), { remedy: /\{ text \}/ });
  await assert.rejects(load(scratch(t)("absent.onnx")), { message: /absent\.onnx/, cause: /No such file/ });
  await assert.rejects(load(EXAMPLE, { dataFiles: {} }), { message: /dataFiles/ });
  const unreadable = Object.assign(new Blob(), { arrayBuffer: () => Promise.reject(new RangeError("too large")) });
  await assert.rejects(load(unreadable), { cause: /too large/, remedy: /worker/ });
  // @ts-expect-error -- no source at all
  await assert.rejects(load(null), { name: "GraphlatheError", cause: /Uint8Array/ });
});

test("a model stays as it is, whatever is done with it or to its result", async () => {
  const model = await modelOf("g (float[N] x) => (float[N] y) { a = Identity (x) b = Neg (a) y = Neg (b) }");
  const before = await model.text();
  assert.equal((await model.inspect({ inputShapes: { x: [3] } })).outputs[0]?.type, "float[3]");
  const first = await model.optimize({ passes: ["drop-identity"] });
  const second = await first.model.optimize();
  assert.deepEqual(await model.run({ x: vector(1, -2) }), { y: vector(1, -2) });
  assert.deepEqual(await model.run({ x: vector(4) }), { y: vector(4) });
  assert.equal((await model.compare(model)).verdict, "equal");
  assert.equal((await second.model.verify()).verdict, "equal");
  assert.equal(await model.text(), before);
  assert.deepEqual((await first.model.inspect()).ops, { Neg: 2 });
  assert.deepEqual((await second.model.inspect()).ops, { Identity: 1 });
});

test("reports FLOPs before and after, at the given shapes", async () => {
  const model = await modelOf(`g (float[N,4] x, float[4,3] w) => (y) {
    a = MatMul (x, w) b = MatMul (x, w) y = Add (a, b) }`);
  const { report } = await model.optimize();
  assert.deepEqual([report.before.flops.count, report.after.flops.count], ["48 * N", "24 * N"]);
  const fixed = (await model.optimize({ inputShapes: { x: [2, 4] } })).report;
  assert.deepEqual([fixed.before.flops.count, fixed.after.flops.count], [96, 48]);
});

test("the model at a rewrite is that of maxRewrites, whose log is the start of the whole one", async () => {
  const loaded = await load(EXAMPLE);
  const { model, report } = await loaded.optimize({ log: true });
  const rewrites = report.log?.filter((entry) => "added" in entry) ?? [];
  assert.equal(model.rewrites, rewrites.length);
  let nodes = report.before.nodes;
  for (const [index, entry] of rewrites.entries()) {
    const stopped = await loaded.optimize({ log: true, maxRewrites: index + 1 });
    assert.deepEqual(stopped.report.log?.at(-1), entry);
    assert.equal(await model.atRewrite(index + 1).text(), await stopped.model.text());
    const counted = (/** @type {{ text: string }[]} */ list) => list.filter(({ text }) => !/= Constant\b/.test(text));
    nodes += counted(entry.added).length - counted(entry.removed).length;
    assert.equal(stopped.report.after.nodes, nodes);
  }
  assert.equal((await model.atRewrite(0).inspect()).nodes, report.before.nodes);
  assert.throws(() => model.atRewrite(-1), { name: "GraphlatheError" });
});

test("tells of each pass that runs, and stops at a signal", async () => {
  const model = await load(EXAMPLE);
  /** @type {import("graphlathe").Progress[]} */
  const seen = [];
  const result = await model.optimize({ skip: ["fold-scales"], onProgress: (progress) => seen.push(progress) });
  const firstRound = seen.filter(({ round }) => round === 1).map(({ pass }) => pass);
  assert.deepEqual(firstRound.slice(0, 2), ["cast-host-results", "remove-dead-code"]);
  assert(!firstRound.includes("fold-scales") && seen.some(({ round }) => round === 2));
  assert.equal(seen.at(-1)?.rewrites, result.model.rewrites);

  await assert.rejects(model.optimize({ signal: AbortSignal.abort() }), { name: "AbortError" });
  const controller = new AbortController();
  let calls = 0;
  const onProgress = () => {
    if (++calls === 3) controller.abort(new Error("enough"));
  };
  await assert.rejects(model.optimize({ signal: controller.signal, onProgress }), { message: "enough" });
  assert.equal(calls, 3);
  await assert.rejects(model.optimize({ onProgress: () => assert.fail("mine") }), { message: "mine" });
  assert.equal(await (await model.optimize()).model.text(), await result.model.text());
});

test("a signal from the event loop gets through while passes run, and so do other calls", async () => {
  const model = await load(EXAMPLE);
  const controller = new AbortController();
  const slowly = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  const running = model.optimize({ signal: controller.signal, onProgress: slowly });
  setTimeout(() => {
    void model.optimize().then(() => {
      controller.abort();
    });
  });
  await assert.rejects(running, { name: "AbortError" });
});

test("runs passes in the order that is asked for, as both commands do", async (t) => {
  const at = scratch(t);
  const model = await load(EXAMPLE);
  const order = ["simplify-transposes", "fold-constants", "remove-no-ops"];
  /** @type {string[]} */
  const ran = [];
  const { report } = await model.optimize({ order, log: true, onProgress: ({ pass }) => ran.push(pass) });
  assert.deepEqual(ran.filter((pass) => order.includes(pass)).slice(0, 3), order);
  const usual = (await passes()).map(({ name }) => name);
  assert.equal(ran.indexOf("simplify-transposes"), usual.indexOf("remove-no-ops"));
  for (const command of [native, wasm]) {
    command.succeed(EXAMPLE, at("out.onnx"), "--order", order.join(), "--log", "--report", at("report.json"));
    assert.deepEqual(readJson(at("report.json")), report);
  }
  await assert.rejects(model.optimize({ order: ["infer-shapes", "fold-constants"] }), { cause: /earlier group/ });
  await assert.rejects(model.optimize({ order: ["drop-identity"] }), { remedy: /remove-no-ops/ });
  await assert.rejects(model.optimize({ order: ["fold-scales", "fold-scales"] }), { message: /twice/ });
});

test("verifies at the shapes and layouts that were asked for", async () => {
  const model = await modelOf("g (float[N,H,W,3] x) => (y) { y = Relu (x) }");
  const { model: result } = await model.optimize({ inputShapes: { x: [1, 4, 5, 3] }, inputLayouts: { x: "nchw" } });
  const { verdict, trials, fault } = await result.verify();
  assert.deepEqual([verdict, trials, fault], ["equal", ["x: float[1,3,4,5]"], undefined]);
});

test("finds the rewrite at fault by bisection", async () => {
  const chain = Array.from({ length: 20 }, (_, i) => `v${String(i + 1)} = Sin (v${String(i)})`).join(" ");
  const model = await modelOf(`g (float[4] v0) => (y) { ${chain} y = Identity (v20) }`);
  for (const wrong of [1, 13, 20]) {
    const sinAsCos = rule({
      name: "sin-as-cos",
      pattern: op("Sin", any("x")).as("y"),
      rewrite({ x, y }, rw) {
        const shift = rw.scalar(y.name === `v${String(wrong)}` ? 1 : Math.PI / 2, "float");
        return rw.replace(y, rw.make("Cos", [rw.make("Sub", [x, shift])]));
      },
    });
    const { model: result, report } = await model.optimize({ rules: [sinAsCos], log: true });
    const { node } = report.log?.filter((entry) => "added" in entry)[wrong - 1] ?? {};
    let comparisons = 0;
    const { verdict, fault } = await result.verify({ onProgress: () => ++comparisons });
    assert.equal(verdict, "different");
    assert.deepEqual(fault, { rewrite: wrong, pass: "sin-as-cos", rule: "sin-as-cos", node, at: `v${String(wrong)}` });
    assert(comparisons <= 2 + Math.log2(result.rewrites));
    await assert.rejects(model.optimize({ rules: [sinAsCos], check: true }), { remedy: /sin-as-cos/ });
  }
});

test("takes a tolerance, as both commands do", async (t) => {
  const at = scratch(t);
  const scaling = (/** @type {number} */ k) =>
    textOf(`g (float[4] x) => (y) <float k = {${String(k)}}> { y = Mul (x, k) }`);
  fs.writeFileSync(at("a.onnxtxt"), scaling(2));
  fs.writeFileSync(at("b.onnxtxt"), scaling(2.02));
  const [a, b] = [await load(at("a.onnxtxt")), await load(at("b.onnxtxt"))];
  assert.equal((await a.compare(b)).verdict, "different");
  const loose = await a.compare(b, { tolerance: 0.05 });
  assert.deepEqual([loose.verdict, loose.tolerance], ["equal", 0.05]);
  await assert.rejects(a.compare(b, { tolerance: -1 }), { message: /tolerance/ });
  for (const command of [native, wasm]) {
    const status = (/** @type {string} */ x) =>
      command.attempt("compare", at("a.onnxtxt"), at("b.onnxtxt"), "--tolerance", x).status;
    assert.deepEqual(["5e-2", "0.001", "nan", "1x"].map(status), [0, 1, 2, 2]);
  }
  const rules = [
    rule({ name: "drop", pattern: op("Mul", any("x"), any()), rewrite: replaceWith(op("Add", any("x"), any("x"))) }),
  ];
  await assert.rejects(b.optimize({ rules, check: true }), { message: /differs/ });
  assert.equal((await b.optimize({ rules, check: true, tolerance: 0.05 })).report.check?.verdict, "equal");
});

test("calibrates on inputs, as the command does on files", async (t) => {
  const at = scratch(t);
  fs.writeFileSync(
    at("in.onnxtxt"),
    textOf("g (float[1,2] x) => (y) <float[2,2] w = {1, 2, 3, 4}> { a = MatMul (x, w) y = MatMul (a, w) }"),
  );
  fs.mkdirSync(at("samples"));
  const model = await load(at("in.onnxtxt"));
  const texts = [];
  for (const first of [0.5, 60000]) {
    const x = { dims: [1, 2], data: Float32Array.of(first, 1) };
    fs.writeFileSync(at("samples/x.npy"), npy(x.dims, x.data));
    native.succeed(at("in.onnxtxt"), at("out.onnxtxt"), "--precision", "fp16", "--calibrate", at("samples"));
    texts.push(await (await model.optimize({ precision: "fp16", calibrate: [{ x }] })).model.text());
    assert.equal(texts.at(-1), fs.readFileSync(at("out.onnxtxt"), "utf8"));
  }
  assert.notEqual(texts[0], texts[1]);
  await assert.rejects(model.optimize({ calibrate: [{ x: vector(1, 2) }] }), { message: /needs "precision"/ });
  await assert.rejects(model.optimize({ precision: "fp16", calibrate: [{}] }), { message: /"x" is missing/ });
});

test("saves external data as the command does, to Blobs and to a path", async (t) => {
  const at = scratch(t);
  const { model: path, location, weights } = writeExternalModel(at);
  native.succeed(path, at("out.onnx"));
  const wanted = ["out.onnx", "out.onnx.data"].map((name) => fs.readFileSync(at(name)));
  const fromBlobs = load(new Blob([fs.readFileSync(path)]), { dataFiles: { [`./${location}`]: new Blob([weights]) } });
  for (const [index, loaded] of [await load(path), await fromBlobs].entries()) {
    const { model } = await loaded.optimize();
    const saved = await model.save({ name: "out.onnx" });
    assert.deepEqual(Object.keys(saved.dataFiles), ["out.onnx.data"]);
    assert.deepEqual(await Promise.all([saved.model, ...Object.values(saved.dataFiles)].map(contents)), wanted);
    const folder = at(String(index));
    fs.mkdirSync(folder);
    await model.saveTo(`${folder}/out.onnx`);
    assert.deepEqual(
      fs
        .readdirSync(folder)
        .sort()
        .map((name) => fs.readFileSync(`${folder}/${name}`)),
      wanted,
    );
  }
  await assert.rejects((await load(path)).save({ name: "out.bin" }), { remedy: /\.onnx/ });
});

test("saves over its own file, after which the old model says that its file has changed", async (t) => {
  const path = scratch(t)("model.onnx");
  await (await load({ text: weightyText() })).saveTo(path);
  const loaded = await load(path);
  const { model } = await loaded.optimize();
  const wanted = await model.bytes();
  await model.saveTo(path);
  assert.deepEqual(new Uint8Array(fs.readFileSync(path)), wanted);
  await assert.rejects(loaded.bytes(), { cause: /has changed since/ });
  await assert.rejects(loaded.optimize(), { cause: /has changed since/ });
});

test("in a worker, a File is never read whole, and its weights are saved as slices", async (t) => {
  const padding = new Uint8Array(1 << 24).fill(63);
  const at = scratch(t);
  const { model: path, location, weights } = writeExternalModel(at);
  const data = Buffer.concat([weights, padding]);
  /** @type {Map<Blob, Uint8Array>} */
  const slices = new Map();
  class WatchedFile extends Blob {
    /** @override */
    slice(start = 0, end = this.size) {
      const part = super.slice(start, end);
      slices.set(part, data.subarray(start, end));
      return part;
    }
    /** @override */
    arrayBuffer() {
      return Promise.reject(new Error("it was read whole"));
    }
  }
  let read = 0;
  class FileReaderSync {
    /** @param {Blob} part */
    readAsArrayBuffer(part) {
      read += part.size;
      return slices.get(part)?.slice();
    }
  }
  Object.assign(globalThis, { FileReaderSync });
  t.after(() => Reflect.deleteProperty(globalThis, "FileReaderSync"));
  const loaded = await load(fs.readFileSync(path), { dataFiles: { [location]: new WatchedFile([data]) } });
  const { model } = await loaded.optimize();
  const x = { dims: [weights.length / 4], data: new Float32Array(weights.length / 4) };
  assert.deepEqual(await model.run({ x }), { y: { ...x, type: "float", data: new Float32Array(weights.buffer) } });
  slices.clear();
  const { dataFiles } = await model.save();
  assert.deepEqual([...slices.values()], [weights]);
  assert.deepEqual(await Promise.all(Object.values(dataFiles).map(contents)), [weights]);
  assert(read < padding.length / 2, String(read));
});

test("gives no Blob that is short", async (t) => {
  const { model: path, location, weights } = writeExternalModel(scratch(t));
  class ShortFile extends Blob {
    /** @override */
    slice(start = 0, end = this.size) {
      return super.slice(start, end - 1);
    }
  }
  const model = await load(fs.readFileSync(path), { dataFiles: { [location]: new ShortFile([weights]) } });
  await assert.rejects(model.save(), { message: /model\.onnx\.data/ });
});
