// What every script needs: the repository's root, running programs, and failing with a plain message.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** The per-user folder that all clones share. */
export const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "graphlathe");

/** A failure that its message explains, so that a stack trace would only be noise. */
export class Failure extends Error {}

/** @param {string} step */
export function announce(step) {
  console.error(`==> ${step}`);
}

/**
 * Runs a program in the repository's root, on this terminal, and throws unless it succeeds.
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export function run(program, args, env = process.env) {
  const { status, signal, error } = spawnSync(program, args, { cwd: root, env, stdio: "inherit" });
  if (error) throw new Failure(`cannot start ${program}: ${error.message}`);
  if (status !== 0) throw new Failure(`${program} ended with ${signal ?? `status ${String(status)}`}`);
}

/**
 * The path of the first of these programs that is on PATH.
 * @param {string[]} names
 */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

/**
 * The files at any depth in a folder of the repository whose names match, as paths from the root.
 * @param {string} folder
 * @param {RegExp} pattern
 */
export function filesIn(folder, pattern) {
  const names = readdirSync(join(root, folder), { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name))
    .sort();
}

/**
 * The entries of `table` with these names, or of `defaults` if there are no names.
 * @template T
 * @param {Record<string, T>} table
 * @param {string[]} names
 * @returns {[string, T][]}
 */
export function choose(table, names, defaults = Object.keys(table)) {
  return (names.length > 0 ? names : defaults).map((name) => {
    const entry = table[name];
    if (entry === undefined) throw new Failure(`"${name}" is not one of ${Object.keys(table).join(", ")}`);
    return [name, entry];
  });
}
