// The npm command with Windows paths, over a mock file system.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { npy, scratch, wasm, writeExternalModel } from "./support.mjs";

/**
 * Creates C:\models\external.onnx and its data file.
 * @param {import("node:test").TestContext} t
 */
function createDrive(t) {
  const at = scratch(t);
  fs.mkdirSync(at("models"));
  const { model, weights } = writeExternalModel((name) => at(`models/${name}`));
  /** @param {string[]} args */
  const runCommand = (...args) =>
    spawnSync(process.execPath, [join(import.meta.dirname, "windows-host.mjs"), at(), ...args], { encoding: "utf8" });
  return { at, model, weights, runCommand };
}

test("an adjacent data file is read, and the location that is written is a file name", (t) => {
  const { at, model, runCommand } = createDrive(t);
  wasm.succeed(model, at("out.onnx"));
  /** @type {[string, string][]} */
  const jobs = [
    ["models\\external.onnx", "models\\out.onnx"],
    ["C:\\models\\external.onnx", "C:/models\\out.onnx"],
    ["models\\out.onnx", ".\\models\\out.onnx"],
  ];
  for (const [input, output] of jobs) {
    const { status, stderr } = runCommand(input, output);
    assert.equal(status, 0, stderr);
    for (const name of ["out.onnx", "out.onnx.data"]) {
      assert.deepEqual(fs.readFileSync(at(`models/${name}`)), fs.readFileSync(at(name)));
    }
    assert.equal(fs.readdirSync(at("models")).length, 4);
  }
});

test("a data file outside the model's directory is rejected", (t) => {
  const { at, model, runCommand } = createDrive(t);
  fs.renameSync(`${model}.data`, at("private.onnx.da"));
  const original = fs.readFileSync(model, "latin1");
  // As long as the original location, so that the protobuf lengths stay valid.
  for (const location of ["..\\private.onnx.da", "C:\\private.onnx.da"]) {
    fs.writeFileSync(model, original.replace("external.onnx.data", location), "latin1");
    assert.match(runCommand("models\\external.onnx", "out.onnx").stderr, /outside the model's folder/);
  }
});

test("the report does not overwrite a file that is named with other separators", (t) => {
  const { runCommand } = createDrive(t);
  for (const report of ["C:/models/external.onnx.data", "C:\\models\\out.onnx.data"]) {
    const { stderr } = runCommand("models\\external.onnx", "models/out.onnx", "--report", report);
    assert.match(stderr, /the report would overwrite/);
  }
});

test("run reads and writes directories", (t) => {
  const { at, weights, runCommand } = createDrive(t);
  const count = weights.length / Float32Array.BYTES_PER_ELEMENT;
  fs.writeFileSync(at("models/x.npy"), npy([count], new Float32Array(count)));
  const { status, stderr } = runCommand(
    "run",
    "models\\external.onnx",
    "--inputs",
    "models\\",
    "--outputs",
    "C:\\a\\b",
  );
  assert.equal(status, 0, stderr);
  assert(fs.readFileSync(at("a/b/output_0.pb")).includes(weights));
});
