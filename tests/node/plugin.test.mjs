// The option --plugin, and the example that is one.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { any, load, op, pass, replaceWith, rule, rulesOf } from "graphlathe";

import * as example from "../../examples/custom-pass.mjs";
import { root } from "../../tools/shell.mjs";
import { EXAMPLE, native, scratch, wasm } from "./support.mjs";

const PLUGIN = join(root, "examples/custom-pass.mjs");

/** @param {string} body */
const textOf = (body) => `<ir_version: 9, opset_import: ["" : 18, "acme" : 1]>
  g (float[4] x) => (float[4] y) <float small = {0.5}, float large = {2}, float one = {1}> { ${body} }`;

test("examples/custom-pass.mjs runs by itself", () => {
  assert.match(execFileSync(process.execPath, [PLUGIN], { encoding: "utf8" }), /LeakyRelu[^]*Reciprocal[^]*equal/);
});

test("each of its rules applies, and leaves a near miss", async () => {
  /** @type {[string, Record<string, number>][]} */
  const cases = [
    ["y = acme.Swish (x)", { Mul: 1, Sigmoid: 1 }],
    ["y = acme.Swish (x, small)", { "acme.Swish": 1 }],
    ["m = Mul (small, x) y = Max (m, x)", { LeakyRelu: 1 }],
    ["m = Mul (large, x) y = Max (m, x)", { Max: 1, Mul: 1 }],
    ["y = Div (one, x)", { Reciprocal: 1 }],
    ["y = Div (large, x)", { Div: 1 }],
  ];
  for (const [body, ops] of cases) {
    const { model, report } = await (await load({ text: textOf(body) })).optimize({ rules: rulesOf(example) });
    assert.deepEqual(report.after.ops, ops, body);
    if (!body.includes("acme")) assert.equal((await model.verify()).verdict, "equal");
  }
});

test("the command loads it, and writes what the API gives", async (t) => {
  const at = scratch(t);
  fs.writeFileSync(at("in.onnxtxt"), textOf("s = acme.Swish (x) y = Div (one, s)"));
  wasm.succeed(at("in.onnxtxt"), at("out.onnx"), `--plugin=${PLUGIN}`, "--skip", "use-reciprocal");
  const loaded = await load(at("in.onnxtxt"));
  const { model, report } = await loaded.optimize({ rules: [example.custom], skip: ["use-reciprocal"] });
  assert.deepEqual(report.after.ops, { Div: 1, Mul: 1, Sigmoid: 1 });
  assert.deepEqual(new Uint8Array(fs.readFileSync(at("out.onnx"))), await model.bytes());
  assert.match(wasm.succeed("passes", "--plugin", PLUGIN), /expand-swish +Writes acme/);
});

test("--check names the rewrite at fault, and a rule that throws gets a warning", (t) => {
  const at = scratch(t);
  fs.writeFileSync(at("in.onnxtxt"), textOf("a = Sin (x) b = Abs (a) y = Neg (b)"));
  const write = (/** @type {string} */ name, /** @type {string} */ rules) => {
    fs.writeFileSync(at(name), `export default ({ rule, op, any, replaceWith }) => ${rules};`);
    return ["--plugin", at(name)];
  };
  const wrong = write(
    "wrong.mjs",
    'rule({ name: "wrong", pattern: op("Abs", any("x")), rewrite: replaceWith(any("x")) })',
  );
  const broken = write("broken.mjs", '[rule({ name: "broken", pattern: op("Sin"), rewrite: (m) => m.no.such })]');
  const { status, stderr } = wasm.attempt(at("in.onnxtxt"), at("out.onnx"), ...broken, ...wrong, "--check");
  assert.equal(status, 1);
  assert.match(stderr, /warning: the rule "broken" failed at "a" and was undone.*TypeError/);
  assert.match(stderr, /at fault: rewrite 1, by wrong at "b"\n.*--skip wrong/);
  assert(!fs.existsSync(at("out.onnx")));
  wasm.succeed(at("in.onnxtxt"), at("out.onnx"), ...wrong, "--check", "--skip", "wrong");
});

test("refuses a plugin that cannot be loaded, as the native command does any", (t) => {
  const at = scratch(t);
  fs.writeFileSync(at("syntax.mjs"), "export const = 1;");
  fs.writeFileSync(at("empty.mjs"), "export const one = 1;");
  /** @type {[typeof wasm, string, RegExp][]} */
  const cases = [
    [wasm, at("absent.mjs"), /cannot load a plugin[^]*absent\.mjs/],
    [wasm, at("syntax.mjs"), /syntax\.mjs": Unexpected/],
    [wasm, at("empty.mjs"), /exports no rule/],
    [native, PLUGIN, /native build[^]*remedy: .*npx graphlathe/],
  ];
  for (const [command, path, wanted] of cases) {
    const { status, stderr } = command.attempt(EXAMPLE, at("out.onnx"), "--plugin", path);
    assert.equal(status, 2);
    assert.match(stderr, wanted);
    assert(!fs.existsSync(at("out.onnx")));
  }
});

test("rulesOf takes each export once, the default first", () => {
  const named = (/** @type {string} */ name) => rule({ name, pattern: op("Abs"), rewrite: replaceWith(any()) });
  const [a, b, c] = [named("a"), named("b"), named("c")];
  const holder = pass({ name: "holder", rules: [a] });
  assert.deepEqual(rulesOf({ a, b, default: [c, b], holder, text: "x", none: null }), [c, b, holder]);
});
