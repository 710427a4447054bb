// The command as users run it. Both builds must behave alike, so every test runs on both.
import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";

import { EXAMPLE, manifest, native, readJson, scratch, wasm, weightyText, writeExternalModel } from "./support.mjs";

const REFUSED = 2;

for (const [build, { attempt, succeed }] of Object.entries({ native, wasm })) {
  describe(`the ${build} command`, () => {
    test("prints its version and its help", () => {
      assert(succeed("--version").includes(manifest.version));
      assert.match(succeed("--help"), /--passes/);
    });

    test("optimizes a model and reports what it did", (t) => {
      const at = scratch(t);
      const { status, stdout, stderr } = attempt(EXAMPLE, at("out.onnxtxt"), "--report", at("report.json"));
      assert.equal(status, 0, stderr);
      assert.match(stdout, /Transpose\s+2\s+0/);
      const { before, after } = /** @type {import("graphlathe").Report} */ (readJson(at("report.json")));
      assert.equal(before.nodes, 8);
      assert.equal(after.ops.Conv, 1);
      assert.doesNotMatch(fs.readFileSync(at("out.onnxtxt"), "utf8"), /Transpose|Cast|Identity|Mul/);
    });

    test("refuses bad usage and writes nothing", (t) => {
      const at = scratch(t);
      const out = at("out.onnx");
      /** @type {[string[], RegExp][]} */
      const usages = [
        [[EXAMPLE], /OUT/],
        [[EXAMPLE, out, "--frobnicate"], /--frobnicate/],
        [[EXAMPLE, out, "--passes", "polish"], /polish/],
        [[EXAMPLE, out, "--tolerance", "0.1"], /add --check/],
        [[at("absent.onnx"), out], /absent\.onnx[^]*No such file/],
        [[at(), out], /directory|folder/],
      ];
      for (const [args, message] of usages) {
        const { status, stderr } = attempt(...args);
        assert.equal(status, REFUSED, args.join(" "));
        assert.match(stderr, message);
      }
      assert.deepEqual(fs.readdirSync(at()), []);
    });

    test("leaves the old output alone when it refuses a model", (t) => {
      const at = scratch(t);
      succeed(EXAMPLE, at("in.onnx"));
      fs.truncateSync(at("in.onnx"), 100);
      fs.writeFileSync(at("out.onnx"), "an earlier result");
      assert.equal(attempt(at("in.onnx"), at("out.onnx")).status, REFUSED);
      assert.equal(fs.readFileSync(at("out.onnx"), "utf8"), "an earlier result");
      assert.deepEqual(fs.readdirSync(at()).sort(), ["in.onnx", "out.onnx"]);
    });

    test("optimizes a file in place and keeps its permissions", (t) => {
      const at = scratch(t);
      const model = at("modèle 模型.onnx");
      fs.writeFileSync(at("in.onnxtxt"), weightyText());
      succeed(at("in.onnxtxt"), model, "--passes", "infer-shapes");
      succeed(model, at("apart.onnx"));
      assert.notDeepEqual(fs.readFileSync(model), fs.readFileSync(at("apart.onnx")));
      fs.chmodSync(model, 0o640);
      succeed(model, model);
      assert.deepEqual(fs.readFileSync(model), fs.readFileSync(at("apart.onnx")));
      assert.equal(fs.statSync(model).mode & 0o777, 0o640);
    });

    test("keeps external data external, in place too, and names a file that is missing", (t) => {
      const at = scratch(t);
      const { model, location, weights } = writeExternalModel(at);
      succeed(model, model);
      assert(fs.statSync(model).size < 1000);
      assert(fs.readFileSync(at(location)).includes(weights));

      fs.rmSync(at(location));
      const { status, stderr } = attempt(model, at("out.onnx"));
      assert.equal(status, REFUSED);
      assert(stderr.includes(location), stderr);
    });

    test("reads weights that lie past 4 GiB in their file", (t) => {
      const at = scratch(t);
      const { model, weights } = writeExternalModel(at, 2 ** 32 + 4096);
      succeed(model, at("out.onnx"));
      assert(fs.readFileSync(at("out.onnx.data")).includes(weights));
    });
  });
}

test("both builds write the same files and the same list of passes", (t) => {
  const at = scratch(t);
  fs.writeFileSync(at("weighty.onnxtxt"), weightyText());
  /** @type {[string, string, ...string[]][]} */
  const jobs = [
    [EXAMPLE, "binary.onnx"],
    [EXAMPLE, "text.onnxtxt"],
    [EXAMPLE, "stopped.onnx", "--max-rewrites", "1"],
    [at("weighty.onnxtxt"), "split.onnx", "--external-data"],
    [writeExternalModel(at).model, "external.onnx"],
  ];
  const [fromNative, fromWasm] = [native, wasm].map(({ succeed }) => {
    const out = scratch(t);
    for (const [input, name, ...options] of jobs) succeed(input, out(name), ...options);
    return new Map(fs.readdirSync(out()).map((name) => [name, fs.readFileSync(out(name))]));
  });
  assert.equal(fromNative?.size, jobs.length + 2);
  assert.deepEqual(fromWasm, fromNative);
  assert.equal(wasm.succeed("passes"), native.succeed("passes"));
});
