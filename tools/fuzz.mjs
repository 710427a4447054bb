// Runs the libFuzzer targets of tests/fuzz, which share build/sanitize with the Catch2 tests.
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";

import { compile } from "./build.mjs";
import { announce, choose, root, run } from "./shell.mjs";

/** @typedef {NodeJS.ProcessEnv} Env */

const FOLDER = "build/fuzz";
/** The most bytes in an input of each format. */
const TARGETS = { onnx: 4096, text: 4096, tflite: 8192, mindir: 8192 };

/** @param {Env} env */
function prepare(env) {
  compile(env, "sanitize", "core_tests", "fuzzers");
  announce("Collecting the tests' models as seeds");
  rmSync(join(root, FOLDER, "seeds"), { recursive: true, force: true });
  run("build/sanitize/core_tests", ["[seeds],[onnx],[tflite],[mindir]"], { ...env, LATHE_SEEDS: `${FOLDER}/seeds` });
}

/**
 * @param {Env} env
 * @param {[string, number]} target
 * @param {string} corpus Where new inputs are kept.
 * @param {string[]} flags
 */
function runTarget(env, [name, size], corpus, flags) {
  announce(`Fuzzing ${name}`);
  mkdirSync(join(root, corpus), { recursive: true });
  const limits = [`-max_len=${String(size)}`, "-timeout=60", `-artifact_prefix=${FOLDER}/${name}-`];
  const args = [...limits, "-print_final_stats=1", ...flags, corpus, `${FOLDER}/seeds/${name}`];
  run(`build/sanitize/fuzz_${name}`, args, { UBSAN_OPTIONS: "print_stacktrace=1", ...env });
}

/**
 * `npm run fuzz -- TARGET [libFuzzer's flags]`, which goes on from the corpus of earlier runs.
 * @param {Env} env
 * @param {string[]} args
 */
export function fuzz(env, [name = "", ...flags]) {
  for (const target of choose(TARGETS, [name])) {
    prepare(env);
    // Favouring quick inputs makes a run depend on the clock, so the suite does without it.
    runTarget(env, target, `${FOLDER}/corpus/${name}`, ["-entropic_scale_per_exec_time=1", ...flags]);
  }
}

/**
 * The suite: each target on its seeds and a fixed number of mutations.
 * @param {Env} env
 */
export function fuzzBriefly(env) {
  prepare(env);
  const corpus = `${FOLDER}/brief`;
  for (const target of Object.entries(TARGETS)) {
    rmSync(join(root, corpus), { recursive: true, force: true });
    runTarget(env, target, corpus, ["-seed=1", "-reload=0", "-runs=5000", "-verbosity=0", "-print_funcs=0"]);
  }
}
