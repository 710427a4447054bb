// The scripts of package.json. Plain JavaScript, because they run before anything is installed.
import { resolve } from "node:path";

import { buildPackage, buildSite, compile, installModules } from "./build.mjs";
import { findInstaller } from "./conda.mjs";
import { EXAMPLES, installRuntime } from "./examples.mjs";
import { fuzz, fuzzBriefly } from "./fuzz.mjs";
import { generateTables } from "./generate.mjs";
import { format, lint } from "./lint.mjs";
import { announce, choose, Failure, filesIn, root, run } from "./shell.mjs";
import { firefox, toolchain } from "./toolchain.mjs";

/** @typedef {(env: NodeJS.ProcessEnv, args: string[]) => void | Promise<void>} Script */

/**
 * Runs tests with the user's Node.js, not the toolchain's, since the package has to work there.
 * @param {string} folder
 */
function nodeTests(folder, env = process.env) {
  run(process.execPath, ["--test", "--test-reporter=spec", ...filesIn(folder, /\.test\.mjs$/)], env);
}

/** @type {Record<string, (env: NodeJS.ProcessEnv) => void>} */
const PRODUCTS = {
  native(env) {
    compile(env, "native", "graphlathe");
  },
  package: buildPackage,
  site: buildSite,
};

/** @type {Record<string, (env: NodeJS.ProcessEnv) => void | Promise<void>>} */
const SUITES = {
  core(env) {
    compile(env, "native", "core_tests", "write_random_graphs");
    run("build/native/core_tests", []);
  },
  node(env) {
    compile(env, "native", "graphlathe");
    buildSite(env);
    nodeTests("tests/node");
  },
  async firefox(env) {
    await firefox();
    browserTests(env, "firefox");
  },
  chromium(env) {
    browserTests(env, "chromium");
  },
  sanitize(env) {
    compile(env, "sanitize", "core_tests");
    run("build/sanitize/core_tests", [], { UBSAN_OPTIONS: "print_stacktrace=1", ...env });
  },
  fuzz: fuzzBriefly,
  async install(env) {
    await firefox();
    compile(env, "native", "graphlathe");
    buildSite(env);
    installRuntime();
    nodeTests("tests/install");
  },
};

/**
 * @param {NodeJS.ProcessEnv} env
 * @param {string} browser
 */
function browserTests(env, browser) {
  compile(env, "native", "graphlathe");
  buildSite(env);
  nodeTests("tests/browser", { ...process.env, GRAPHLATHE_BROWSER: browser });
}

/** @type {Record<string, Script>} */
const BUILDING_SCRIPTS = {
  start(env, args) {
    buildSite(env);
    announce("Serving the playground; Ctrl+C stops it");
    run("vite", ["preview", "web", ...args], env);
  },
  build(env, names) {
    for (const [, build] of choose(PRODUCTS, names, ["native", "site"])) build(env);
  },
  async test(env, names) {
    for (const [name, suite] of choose(SUITES, names, ["core", "node", "firefox"])) {
      announce(`Testing: ${name}`);
      await suite(env);
    }
  },
  async example(env, [name = "", ...args]) {
    for (const [, example] of choose(EXAMPLES, [name])) await example(env, args);
  },
  toolchain(env, [program, ...args]) {
    if (!program) throw new Failure("name a program to run, as in `npm run toolchain -- cmake --version`");
    run(program, args, env);
  },
  prepare: buildSite,
  fuzz,
  lint,
  format,
};

/** npm prepares a clone or a git URL that is being installed elsewhere, but also a clone that gets its own packages. */
function isInstalledElsewhere() {
  const { npm_config_global: global, npm_config_local_prefix: project = root } = process.env;
  return global === "true" || resolve(project) !== resolve(root);
}

/**
 * @param {string} name
 * @param {string[]} args
 */
async function main(name, args) {
  // These judge what has been built, with the user's Node.js and a Python environment of their own.
  if (name === "accept" || name === "bench") {
    const program = name === "accept" ? "tests/acceptance/accept" : "tests/bench/bench";
    run(program, args, { ...process.env, ACCEPT_INSTALLER: findInstaller() });
    return;
  }
  if (name === "generate") return generateTables();
  if (name === "prepare" && !isInstalledElsewhere()) return;
  for (const [, script] of choose(BUILDING_SCRIPTS, [name])) {
    const env = await toolchain();
    installModules(env);
    await script(env, args);
  }
}

try {
  await main(process.argv[2] ?? "", process.argv.slice(3));
} catch (error) {
  if (!(error instanceof Failure)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
