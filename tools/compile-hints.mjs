// Tells the engine which functions of the module most jobs call, so that it compiles them ahead and in parallel.
// The hints are a custom section, from WebAssembly's compilation hints proposal. Other engines skip it.
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Failure, filesIn, root } from "./shell.mjs";

const SECTION = "metadata.code.compilation_priority";
/** After a function's index: at offset 0, a hint of one byte, which is the highest priority. */
const COMPILE_FIRST = [0, 1, 0];

/**
 * @param {number} number
 * @returns {number[]}
 */
const leb128 = (number) => (number < 128 ? [number] : [(number & 127) | 128, ...leb128(number >> 7)]);

/** @param {number[]} bytes */
const withSize = (bytes) => [...leb128(bytes.length), ...bytes];

/**
 * The indices of the functions that the command compiles to optimize this model as a binary file.
 * @param {NodeJS.ProcessEnv} env
 * @param {string} command
 * @param {string} model
 */
function functionsCalled(env, command, model) {
  using folder = mkdtempDisposableSync(join(tmpdir(), "graphlathe-"));
  const node = (/** @type {string[]} */ ...args) => execFileSync("node", args, { cwd: root, env, encoding: "utf8" });
  const binary = join(folder.path, "model.onnx");
  node(command, model, binary, "--max-rewrites", "0");
  const trace = node("--trace-wasm-compilation-times", command, binary, binary);
  return Array.from(trace.matchAll(/#(\d+) using Liftoff/g), ([, index]) => Number(index));
}

/**
 * Adds the hints to the module of the package in `folder`: the functions that several of the samples call.
 * @param {NodeJS.ProcessEnv} env
 * @param {string} folder
 */
export function addCompileHints(env, folder) {
  const samples = filesIn("web/samples", /\.onnxtxt$/);
  const calls = samples.flatMap((model) => functionsCalled(env, join(folder, "command.cjs"), model));
  const common = [...Map.groupBy(calls, (index) => index)].flatMap(([index, { length }]) => (length > 1 ? index : []));
  if (common.length === 0) throw new Failure("Node.js did not report which functions it compiles");
  const hints = common.sort((a, b) => a - b).flatMap((index) => [...leb128(index), ...COMPILE_FIRST]);
  const content = [...withSize([...Buffer.from(SECTION)]), ...leb128(common.length), ...hints];
  appendFileSync(join(root, folder, "core.wasm"), Buffer.from([0, ...withSize(content)]));
}
