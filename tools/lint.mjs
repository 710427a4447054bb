// The formatters and linters.
import { announce, choose, Failure, filesIn, run } from "./shell.mjs";
import { tidy } from "./tidy.mjs";

/** @typedef {NodeJS.ProcessEnv} Env */

function cppFiles() {
  return ["core", "examples", "tests", "wasm"].flatMap((folder) => filesIn(folder, /\.(cpp|h)$/));
}

/** @param {Env} env */
export function format(env) {
  run("clang-format", ["-i", ...cppFiles()], env);
  run("prettier", ["--write", "--log-level", "warn", "."], env);
  run("ruff", ["format", "--quiet"], env);
}

/**
 * Runs the named linters, or all, and goes on after a failure so that one run shows everything.
 * @param {Env} env
 * @param {string[]} names
 */
export async function lint(env, names) {
  /** @type {Record<string, () => unknown>} */
  const linters = {
    "clang-format": () => {
      run("clang-format", ["--dry-run", "--Werror", ...cppFiles()], env);
    },
    prettier: () => {
      run("prettier", ["--check", "--log-level", "warn", "."], env);
    },
    ruff: () => {
      run("ruff", ["check", "--quiet"], env);
      run("ruff", ["format", "--check", "--quiet"], env);
    },
    tsc: () => {
      run("tsc", [], env);
    },
    eslint: () => {
      run("eslint", ["--max-warnings", "0"], env);
    },
    "clang-tidy": () => tidy(env),
  };
  const failures = [];
  for (const [name, linter] of choose(linters, names)) {
    announce(name);
    try {
      await linter();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      failures.push(error.message);
    }
  }
  if (failures.length > 0) throw new Failure(failures.join("\n"));
}
