// What both commands may and may not do to files, pipes and devices.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { load } from "graphlathe";

import { EXAMPLE, native, npy, scratch, wasm, writeExternalModel, writeHollowModel } from "./support.mjs";

const REJECTED = 2;
const RELU =
  '<ir_version: 9, opset_import: ["" : 18]> g (float[N] x) => (float[N] y, float[N] z) { y = Relu (x) z = Neg (x) }';

/**
 * The contents of each file below `directory`, and the target of each symbolic link.
 * @param {string} directory
 */
function readTree(directory) {
  const entries = fs.readdirSync(directory, { recursive: true, withFileTypes: true });
  return new Map(
    entries.map((entry) => {
      const path = `${entry.parentPath}/${entry.name}`;
      if (entry.isSymbolicLink()) return [path, fs.readlinkSync(path)];
      return [path, entry.isFile() ? fs.readFileSync(path, "latin1") : ""];
    }),
  );
}

/**
 * Writes relu.onnxtxt, and its input to samples/x.npy.
 * @param {(name: string) => string} at
 */
function writeReluWithInput(at) {
  fs.writeFileSync(at("relu.onnxtxt"), RELU);
  fs.mkdirSync(at("samples"));
  fs.writeFileSync(at("samples/x.npy"), npy([2], Float32Array.of(-1, 2)));
  return at("relu.onnxtxt");
}

for (const [build, { attempt, succeed, program, first }] of Object.entries({ native, wasm })) {
  /**
   * @param {string} directory
   * @param {string[]} args
   * @param {string} cause
   */
  const assertRejected = (directory, args, cause) => {
    const before = readTree(directory);
    const { status, stdout, stderr } = attempt(...args);
    assert.equal(status, REJECTED, args.join(" "));
    assert(stderr.includes(`that file is ${cause}`), stderr);
    assert.equal(stdout, "");
    assert.deepEqual(readTree(directory), before);
  };
  /**
   * @param {string} path
   * @param {string[]} args
   */
  const runWithStdout = (path, ...args) => {
    const file = fs.openSync(path, "a");
    const result = spawnSync(program, [...first, ...args], { stdio: ["ignore", file, "pipe"], encoding: "utf8" });
    fs.closeSync(file);
    return result;
  };

  describe(`the ${build} command`, () => {
    test("overwrites no file of a model, however the path is spelled", (t) => {
      const at = scratch(t);
      const { model, location } = writeExternalModel(at);
      fs.mkdirSync(at("sub"));
      fs.symlinkSync(location, at("symbolic.onnx"));
      fs.linkSync(at(location), at("hard.onnx"));
      fs.symlinkSync("../out.onnx", at("sub/dangling"));
      const [inputData, outputModel] = ["a data file of the input model", "the output model"];
      const reports = {
        "external.onnx": "the input model",
        [`sub/../${location}`]: inputData,
        "symbolic.onnx": inputData,
        "hard.onnx": inputData,
        "./out.onnx": outputModel,
        "OUT.onnx": outputModel,
        "sub/dangling": outputModel,
        "out.onnx.data": "the data file of the output model",
      };
      for (const [name, cause] of Object.entries(reports)) {
        const options = ["--report", `${at()}/${name}`, "--print-after", "infer-shapes"];
        assertRejected(at(), [model, at("out.onnx"), ...options], cause);
      }
      assertRejected(at(), [model, at("hard.onnx")], inputData);
      assertRejected(at(), ["inspect", model, "--svg", at("hard.onnx")], inputData);
      assertRejected(at(), ["inspect", model, "--svg", model], "the input model");
    });

    test("overwrites no option file, target table, plugin or sample", (t) => {
      const at = scratch(t);
      const model = writeReluWithInput(at);
      fs.writeFileSync(at("options.json"), JSON.stringify({ precision: "fp16", calibrate: at("samples") }));
      fs.writeFileSync(at("target.json"), JSON.stringify({ ops: {} }));
      /** @type {[string, string[], string][]} */
      const cases = [
        ["options.json", ["--options", at("options.json")], "the option file"],
        ["samples/x.npy", ["--options", at("options.json")], "a calibration input"],
        ["samples/x.npy", ["--check-inputs", at("samples")], "an input of the check"],
        ["target.json", ["--target", at("target.json")], "the target table"],
      ];
      if (build === "wasm") {
        const plugin = 'export default ({ rule, op }) => rule({ name: "none", pattern: op("Sin"), rewrite() {} });';
        fs.writeFileSync(at("plugin.mjs"), plugin);
        cases.push(["plugin.mjs", ["--plugin", at("plugin.mjs")], "a plugin"]);
      }
      for (const [name, options, cause] of cases) {
        assertRejected(at(), [model, at("out.onnx"), "--report", at(name), ...options], cause);
        fs.symlinkSync(name, at("link.onnx"));
        assertRejected(at(), [model, at("link.onnx"), ...options], cause);
        fs.rmSync(at("link.onnx"));
      }
    });

    test("run overwrites neither its inputs nor one output with another", (t) => {
      const at = scratch(t);
      const args = ["run", writeReluWithInput(at), "--inputs", at("samples"), "--outputs", at("samples")];
      const links = { "x.npy": "an input of the run", "../relu.onnxtxt": "the input model", "output_0.pb": "output 0" };
      for (const [target, cause] of Object.entries(links)) {
        fs.symlinkSync(target, at("samples/output_1.pb"));
        assertRejected(at(), args, cause);
        fs.rmSync(at("samples/output_1.pb"));
      }
      succeed(...args);
      assert.deepEqual(fs.readdirSync(at("samples")).sort(), ["output_0.pb", "output_1.pb", "x.npy"]);
    });

    test("writes to a named pipe through a symbolic link", async (t) => {
      const at = scratch(t);
      succeed(EXAMPLE, at("expected.onnx"));
      execFileSync("mkfifo", [at("pipe")]);
      fs.symlinkSync("pipe", at("out.onnx"));
      const exit = once(spawn(program, [...first, EXAMPLE, at("out.onnx"), "--report", at("report.json")]), "exit");
      assert.deepEqual(await fs.promises.readFile(at("pipe")), fs.readFileSync(at("expected.onnx")));
      assert.deepEqual(await exit, [0, null]);
      assert(fs.lstatSync(at("out.onnx")).isSymbolicLink() && fs.statSync(at("pipe")).isFIFO());
      assert.match(fs.readFileSync(at("report.json"), "utf8"), /"before"/);
    });

    test("writes to a standard stream, whether that is a socket or a file", (t) => {
      const at = scratch(t);
      fs.symlinkSync("/dev/stdout", at("stdout"));
      const args = [EXAMPLE, at("out.onnx"), "--report"];
      const printed = succeed(...args, at("stdout"));
      // The summary goes to standard error, so that the report can be parsed.
      assert.match(printed, /^\{\n {2}"before"[^]*\}\n?$/);
      fs.writeFileSync(at("log"), "earlier\n");
      assert.equal(runWithStdout(at("log"), ...args, at("stdout")).status, 0);
      assert.match(runWithStdout(at("log"), ...args, at("log")).stderr, /redirected standard stream/);
      assert.equal(fs.readFileSync(at("log"), "utf8"), `earlier\n${printed}`);
    });

    test("fails if standard output cannot be written", (t) => {
      const at = scratch(t);
      // A descriptor that is open only for reading.
      const file = fs.openSync(EXAMPLE, "r");
      for (const args of [["--help"], ["passes"], ["inspect", EXAMPLE, "--json"], [EXAMPLE, at("out.onnx")]]) {
        const { status, stderr } = spawnSync(program, [...first, ...args], { stdio: ["ignore", file, "pipe"] });
        assert.equal(status, REJECTED);
        assert.match(String(stderr), /cannot write to standard output\n.*Bad file descriptor/);
      }
      fs.closeSync(file);
    });

    for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
      test(`${signal} removes the temporary files and leaves the old output`, async (t) => {
        const at = scratch(t);
        // The fold of a Transpose runs while the data file is written, which takes far longer than a poll.
        const model = writeHollowModel(at, [16384, 16384], "Transpose");
        fs.writeFileSync(at("out.onnx"), "an earlier result");
        const before = fs.readdirSync(at());
        const child = spawn(program, [...first, model, at("out.onnx"), "--report", at("report.json")]);
        const exit = once(child, "exit");
        while (!fs.existsSync(at("out.onnx.data.0.tmp")) && child.exitCode === null) await setTimeout(1);
        child.kill(signal);
        assert.deepEqual(await exit, [null, signal]);
        assert.deepEqual(fs.readdirSync(at()), before);
        assert.equal(fs.readFileSync(at("out.onnx"), "utf8"), "an earlier result");
      });
    }
  });
}

test("saveTo does not overwrite the model's data file", async (t) => {
  const at = scratch(t);
  const { model, location, weights } = writeExternalModel(at);
  fs.linkSync(at(location), at("hard.onnx"));
  const { model: optimized } = await (await load(model)).optimize();
  await assert.rejects(optimized.saveTo(at("hard.onnx")), { cause: "that file is a data file of the input model" });
  assert.deepEqual(fs.readFileSync(at("hard.onnx")), weights);
});
