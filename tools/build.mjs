// The steps of the build. Each does nothing when its result is current.
import { createHash } from "node:crypto";
import {
  chmodSync,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";

import { addCompileHints } from "./compile-hints.mjs";
import { announce, root, run } from "./shell.mjs";

/** @typedef {NodeJS.ProcessEnv} Env */

/**
 * Runs `job` unless it has succeeded for the same `key`. The stamp lies among the job's results and goes with them.
 * @param {string} stamp
 * @param {string} key
 * @param {() => void} job
 */
export function unlessCurrent(stamp, key, job) {
  const path = join(root, stamp);
  const digest = createHash("sha256").update(key).digest("hex");
  if (existsSync(path) && readFileSync(path, "utf8") === digest) return;
  rmSync(path, { force: true });
  job();
  writeFileSync(path, digest);
}

/**
 * Text that changes whenever one of these files does, or a file in one of these folders.
 * @param {string[]} paths
 * @returns {string}
 */
function stateOf(...paths) {
  const states = paths.map((path) => {
    const status = statSync(join(root, path));
    if (!status.isDirectory()) return `${path} ${String(status.mtimeMs)}`;
    return stateOf(...readdirSync(join(root, path)).map((name) => join(path, name)));
  });
  return states.join("\n");
}

/** @param {Env} env */
export function installModules(env) {
  unlessCurrent("node_modules/.stamp", readFileSync(join(root, "package-lock.json"), "utf8"), () => {
    announce("Installing npm packages");
    // The npm that runs this script hands its own flags down, such as those of `npm install --global`.
    const here = ["--global=false", "--dry-run=false"];
    run("npm", ["ci", ...here, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], env);
  });
}

const CLANG = "-DCMAKE_CXX_COMPILER=clang++";
const NO_PRECOMPILED_HEADERS = "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON";
const CONFIGURATIONS = {
  native: { program: "cmake", args: [CLANG] },
  sanitize: { program: "cmake", args: [CLANG, "-DLATHE_SANITIZE=ON"] },
  wasm: { program: "emcmake", args: ["cmake"] },
  // Never compiled. With these commands, clang-tidy also finds the includes that a precompiled header would supply.
  "tidy-native": { program: "cmake", args: [CLANG, NO_PRECOMPILED_HEADERS] },
  "tidy-wasm": { program: "emcmake", args: ["cmake", NO_PRECOMPILED_HEADERS] },
};

/**
 * Prepares build/NAME, afresh when the toolchain has changed.
 * @param {Env} env
 * @param {keyof typeof CONFIGURATIONS} name
 */
export function configure(env, name) {
  const { program, args } = CONFIGURATIONS[name];
  const common = ["-S.", `-Bbuild/${name}`, "-GNinja", "--fresh", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"];
  unlessCurrent(`build/${name}/.stamp`, [root, env.CMAKE_PREFIX_PATH, ...args].join(), () => {
    run(program, [...args, ...common, "--log-level=WARNING"], env);
  });
}

/**
 * @param {Env} env
 * @param {keyof typeof CONFIGURATIONS} name
 * @param {string[]} targets
 */
export function compile(env, name, ...targets) {
  announce(`Building ${targets.join(" and ")} in build/${name}`);
  configure(env, name);
  run("ninja", ["-C", `build/${name}`, ...targets], env);
}

/** @param {Env} env */
export function buildPackage(env) {
  compile(env, "wasm", "module");
  const compiled = ["core.js", "core.wasm"];
  const built = [...compiled, "licenses.txt"].map((name) => `build/wasm/${name}`);
  const inputs = ["wasm", "web/samples", "tsconfig.json", "package-lock.json", ...built];
  unlessCurrent("build/package/.stamp", stateOf(...inputs), () => {
    announce("Building the package in build/package");
    rmSync(join(root, "build/package"), { recursive: true, force: true });
    run("tsc", ["--project", "wasm/tsconfig.package.json", "--noCheck"], env);
    run("vite", ["build", "wasm", "--logLevel", "warn"], env);
    for (const name of compiled) copyFileSync(join(root, "build/wasm", name), join(root, "build/package", name));
    addCompileHints(env, "build/package");
    // A clone that is linked into a project has no installer to do this.
    chmodSync(join(root, "build/package/command.cjs"), 0o755);
  });
}

/** @param {Env} env */
export function buildSite(env) {
  buildPackage(env);
  unlessCurrent("build/site/.stamp", stateOf("web", "docs", "tools/manual", "examples", "build/package"), () => {
    announce("Building the site in build/site");
    run("vite", ["build", "web", "--logLevel", "warn"], env);
  });
}
