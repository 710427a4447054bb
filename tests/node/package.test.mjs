// The JavaScript API, imported by the package's name as users do.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { GraphlatheError, inspect, optimize, passes } from "graphlathe";

import { root } from "../../tools/shell.mjs";
import { EXAMPLE, native, readJson, scratch, weightyText, writeExternalModel } from "./support.mjs";

const example = fs.readFileSync(EXAMPLE);

/**
 * The error that a call is refused with.
 * @param {Promise<unknown>} call
 */
async function refusal(call) {
  const outcome = await call.catch((/** @type {unknown} */ error) => error);
  assert(outcome instanceof GraphlatheError, String(outcome));
  return outcome;
}

test("gives the model and the report of the native command", async (t) => {
  const at = scratch(t);
  fs.writeFileSync(at("weighty.onnxtxt"), weightyText());
  native.succeed(at("weighty.onnxtxt"), at("weighty.onnx"), "--passes", "infer-shapes");
  for (const input of [EXAMPLE, at("weighty.onnx")]) {
    for (const format of /** @type {const} */ (["onnx", "onnxtxt"])) {
      native.succeed(input, at(`out.${format}`), "--report", at("report.json"));
      const { model, report } = await optimize(fs.readFileSync(input), { format });
      assert.deepEqual(Buffer.from(model.buffer), fs.readFileSync(at(`out.${format}`)));
      assert.deepEqual(report, readJson(at("report.json")));
      assert.equal(report.after.bytes, fs.statSync(at("out.onnx")).size);
    }
  }
});

test("takes a view into a larger buffer, an ArrayBuffer or a Blob, also all at once", async () => {
  const { model } = await optimize(example);
  const padded = new Uint8Array([255, ...model, 255]);
  const results = await Promise.all([padded.subarray(1, -1), model.buffer, new Blob([model])].map((x) => optimize(x)));
  for (const result of results) assert.deepEqual(result.model, model);
});

test("obeys its options", async () => {
  /** @param {import("graphlathe").Options} options */
  const report = async (options) => (await optimize(example, options)).report;
  const names = (await passes()).map(({ name }) => name);
  assert.equal((await report({})).after.ops.Identity, undefined);
  assert.equal((await report({ passes: ["infer-shapes"] })).after.nodes, 8);
  assert.equal((await report({ skip: names })).after.nodes, 8);
  assert.equal((await report({ keep: ["copy"] })).after.ops.Identity, 1);
  assert.deepEqual(Object.values((await report({ maxRewrites: 1 })).rewrites), [1]);
  assert.equal((await report({})).log, undefined);
  assert((await report({ log: true })).log?.length);
});

test("lists every rule that a report names", async () => {
  const listed = (await passes()).flatMap((pass) => [pass, ...pass.rules]);
  assert(listed.every(({ summary }) => summary));
  const applied = Object.keys((await optimize(example)).report.rewrites);
  assert(applied.length > 0);
  for (const rule of applied)
    assert(
      listed.some(({ name }) => name === rule),
      rule,
    );
});

test("reads external data from dataFiles, and names a file that is missing", async (t) => {
  const { model, location, weights } = writeExternalModel(scratch(t));
  const bytes = fs.readFileSync(model);
  const result = await optimize(bytes, { dataFiles: { [location]: weights } });
  assert(Buffer.from(result.model).includes(weights));
  for (const dataFiles of [{}, { [location]: weights.subarray(4) }]) {
    const { message, cause } = await refusal(optimize(bytes, { dataFiles }));
    assert((message + cause).includes(location), message);
  }
});

test("refuses with the place, the cause and the remedy, and goes on working", async () => {
  const broken = await refusal(optimize(Buffer.from(example.toString().replace("Relu (copy)", "Relu (copy"))));
  assert.match(broken.node, /^line \d+/);
  const page = await refusal(optimize(Buffer.from("<!DOCTYPE html><html></html>")));
  assert.match(page.message + page.cause, /HTML|web page/);
  assert(page.cause && page.remedy);
  assert.match((await refusal(optimize(example, { passes: ["polish"] }))).message, /polish/);
  // @ts-expect-error -- an option that does not exist
  assert.match((await refusal(optimize(example, { speed: 11 }))).message, /speed/);
  // @ts-expect-error -- a path instead of bytes
  assert.match((await refusal(optimize(EXAMPLE))).cause, /Uint8Array/);
  assert.equal((await optimize(example)).report.before.nodes, 8);
});

test("examples/optimize.mjs writes what the command writes", (t) => {
  const at = scratch(t);
  execFileSync(process.execPath, ["examples/optimize.mjs", EXAMPLE, at("example.onnx")], { cwd: root });
  native.succeed(EXAMPLE, at("native.onnx"));
  assert.deepEqual(fs.readFileSync(at("example.onnx")), fs.readFileSync(at("native.onnx")));
});

test("inspects a model as the native command does", async () => {
  const printed = native.succeed("inspect", EXAMPLE, "--json");
  assert.deepEqual(await inspect(example), JSON.parse(printed));
  assert.match((await refusal(inspect(example, { inputShapes: { nothing: [1] } }))).message, /no input "nothing"/);
});

test("the module is at most 1.2 MB gzipped", () => {
  const { length } = gzipSync(fs.readFileSync(`${root}/build/package/core.wasm`), { level: 9 });
  assert(length <= 1_200_000, `it has ${length} bytes`);
});

test("the command's V8 takes its flags and the module's hints", { skip: !process.version.startsWith("v26.") }, () => {
  const args = ["--trace-wasm-compilation-times", "build/package/command.cjs", "--version"];
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd: root, encoding: "utf8" });
  assert.equal(stderr, "");
  // Printing the version calls some hundreds of functions, of ten thousand.
  const compiled = stdout.match(/using Liftoff/g).length;
  assert(compiled > 1000 && compiled < 3000, `${compiled} were compiled`);
});
