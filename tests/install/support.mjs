// Running programs as a user would, in folders outside the checkout.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

import { root } from "../../tools/shell.mjs";
import { EXAMPLE, native } from "../node/support.mjs";

export const MODELS = [
  EXAMPLE,
  ...["attention", "convolutions"].map((name) => join(root, `tests/parity/${name}.onnxtxt`)),
];

/** The C++ libraries that are part of every build of the core. */
export const CORE_LIBRARIES = ["CLI11", "FlatBuffers", "Highway", "nlohmann-json", "protozero", "xxHash"];

/** A folder that lasts until the tests of this file end. Call it outside any test. */
export function outside() {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "graphlathe-")));
  after(() => {
    fs.rmSync(folder, { recursive: true });
  });
  return folder;
}

/**
 * Runs a program, which must succeed, and returns what it printed.
 * @param {string} cwd
 * @param {[string, ...string[]]} command
 */
export function execute(cwd, [program, ...args], env = process.env) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd,
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 26,
  });
  assert.equal(status, 0, `${[program, ...args].join(" ")}\n${error?.message ?? stdout + stderr}`);
  return stdout;
}

/**
 * Checks that `optimize` writes what the native build does, for each model.
 * @param {string} folder
 * @param {(input: string, output: string) => void} optimize
 */
export function assertWritesAsNative(folder, optimize) {
  const [wanted, got] = [join(folder, "native.onnx"), join(folder, "installed.onnx")];
  for (const model of MODELS) {
    fs.rmSync(got, { force: true });
    native.succeed(model, wanted);
    optimize(model, got);
    assert.deepEqual(fs.readFileSync(got), fs.readFileSync(wanted), model);
  }
}

/**
 * Checks the command and the `optimize` of the package that is installed in a project.
 * @param {string} project
 */
export function assertPackageWritesAsNative(project, env = process.env) {
  assertWritesAsNative(project, (...files) => execute(project, ["npx", "--no", "graphlathe", ...files], env));
  fs.copyFileSync(join(root, "examples/optimize.mjs"), join(project, "optimize.mjs"));
  assertWritesAsNative(project, (...files) => execute(project, [process.execPath, "optimize.mjs", ...files], env));
}

/**
 * @param {string} path
 * @param {string[]} libraries
 */
export function assertHasLicenses(path, libraries) {
  const text = fs.readFileSync(path, "utf8");
  for (const name of libraries)
    assert.match(text, new RegExp(`^=+\\n${name}\\b.*\\n=+\\n\\n.{0,80}\\s*\\w`, "m"), name);
}
