// Runs clang-tidy on every C++ file, except those that have passed before with the same contents.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, relative, resolve } from "node:path";
import { promisify } from "node:util";

import { configure } from "./build.mjs";
import { cache, Failure, root, run } from "./shell.mjs";

/**
 * An entry of compile_commands.json, with any flags that its command lacks.
 * @typedef {{ directory: string, command: string, file: string, flags?: string[] }} Unit
 */

const execute = promisify(execFile);
const passed = join(cache, "tidy");

/**
 * The files of ours that a unit reads. Those of libraries change only with the toolchain or the lock file.
 * @param {Unit} unit
 * @param {NodeJS.ProcessEnv} env
 */
async function inputsOf({ directory, command }, env) {
  const { stdout } = await execute("sh", ["-c", `${command} -MM -MF - -o /dev/null`], { cwd: directory, env });
  const paths = stdout.match(/(?:\\ |[^\s\\])+/g) ?? [];
  return paths.slice(1).map((path) => resolve(directory, path.replaceAll("\\ ", " ")));
}

/**
 * The same in every clone, and different whenever the verdict could be.
 * @param {Unit} unit
 * @param {NodeJS.ProcessEnv} env
 */
async function keyOf(unit, env) {
  const digest = createHash("sha256").update(unit.command.replaceAll(root, ""));
  const settings = [".clang-tidy", "node_modules/protozero/package.json"].map((name) => join(root, name));
  for (const path of [...settings, ...(await inputsOf(unit, env))]) digest.update(readFileSync(path));
  return digest.digest("hex");
}

/**
 * @param {Unit} unit
 * @param {NodeJS.ProcessEnv} env
 */
async function passes(unit, env) {
  try {
    const record = join(passed, await keyOf(unit, env));
    if (existsSync(record)) return true;
    console.error(`clang-tidy ${relative(root, unit.file)}`);
    const extra = (unit.flags ?? []).map((flag) => `--extra-arg=${flag}`);
    await execute("clang-tidy", ["--quiet", ...extra, "-p", unit.directory, unit.file], { env });
    writeFileSync(record, "");
    return true;
  } catch (error) {
    const { stdout, message } = /** @type {Error & { stdout?: string }} */ (error);
    console.error(stdout || message);
    return false;
  }
}

/**
 * @param {NodeJS.ProcessEnv} env
 * @param {"tidy-native" | "tidy-wasm"} build
 */
function unitsOf(env, build) {
  configure(env, build);
  run("ninja", ["--quiet", "-C", `build/${build}`, "build.ninja"], env);
  /** @type {unknown} */
  const database = JSON.parse(readFileSync(join(root, "build", build, "compile_commands.json"), "utf8"));
  return /** @type {Unit[]} */ (database);
}

/** @param {NodeJS.ProcessEnv} env */
export async function tidy(env) {
  // em++ passes the target and its headers to clang, so the compile commands do not show them.
  const flags = (await execute("em++", ["--cflags", "-fwasm-exceptions"], { env })).stdout.trim().split(" ");
  const bindings = unitsOf(env, "tidy-wasm").filter(({ file }) => file.startsWith(join(root, "wasm")));
  const queue = [...unitsOf(env, "tidy-native"), ...bindings.map((unit) => ({ ...unit, flags }))].values();
  let failures = 0;
  mkdirSync(passed, { recursive: true });
  const work = async () => {
    for (const unit of queue) if (!(await passes(unit, env))) failures++;
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (failures > 0) throw new Failure(`clang-tidy finds fault with ${String(failures)} file(s)`);
}
