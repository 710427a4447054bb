// Runs the npm command with Windows paths: `node windows-host.mjs ROOT ARGS...`. The command gets path.win32, and a
// file system whose drive C: and working directory are the directory ROOT.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { compileFunction } from "node:vm";

import { wasm } from "./support.mjs";

const driveRoot = fs.realpathSync(process.argv.splice(2, 1)[0] ?? "");
const script = wasm.first[0] ?? "";

/** @param {unknown} name */
function toHostPath(name) {
  return path.join(driveRoot, path.win32.resolve("C:\\", String(name)).slice(3).replaceAll("\\", "/"));
}

/**
 * @param {Function} method
 * @param {number} pathCount How many leading parameters are paths.
 */
function translatePaths(method, pathCount) {
  /** @param {unknown[]} args */
  return (...args) =>
    /** @type {unknown} */ (
      Reflect.apply(
        method,
        fs,
        args.map((arg, i) => (i < pathCount ? toHostPath(arg) : arg)),
      )
    );
}

const ONE_PATH = /** @type {const} */ ([
  "accessSync",
  "existsSync",
  "lstatSync",
  "mkdirSync",
  "openSync",
  "statSync",
  "unlinkSync",
]);
const windowsFs = {
  ...fs,
  ...Object.fromEntries(ONE_PATH.map((name) => [name, translatePaths(fs[name], 1)])),
  linkSync: translatePaths(fs.linkSync, 2),
  renameSync: translatePaths(fs.renameSync, 2),
  realpathSync: {
    /** @param {string} name */
    native: (name) => path.win32.join("C:\\", path.relative(driveRoot, fs.realpathSync(toHostPath(name)))),
  },
};

const require = createRequire(script);
const mocks = new Map(Object.entries({ "node:fs": windowsFs, "node:path": path.win32 }));
/** @param {string} name */
const requireMock = (name) => mocks.get(name) ?? /** @type {unknown} */ (require(name));
const command = compileFunction(fs.readFileSync(script, "utf8"), ["require", "exports", "__filename", "__dirname"]);
Reflect.apply(command, undefined, [requireMock, {}, script, path.dirname(script)]);
