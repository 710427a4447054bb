// The models that tests/mindspore/export.py has exported, with what MindSpore computed for them.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";

import { root } from "../../tools/shell.mjs";

/**
 * @typedef {{ dtype: string, shape: number[], bytes: string }} Recorded
 * @typedef {{ files: Record<string, string>, inputs: Recorded[], outputs: Recorded[] }} Case
 */

const FOLDER = join(root, "tests/mindspore/recorded");

export const RELEASES = fs.readdirSync(FOLDER).map((name) => name.replace(".json.gz", ""));

/** @param {string} release */
export function recordedCases(release) {
  /** @type {unknown} */
  const cases = JSON.parse(gunzipSync(fs.readFileSync(join(FOLDER, `${release}.json.gz`))).toString());
  return /** @type {Record<string, Case>} */ (cases);
}

/**
 * Writes the files of a case, and gives the path of its model.
 * @param {Case | undefined} recorded
 * @param {(name: string) => string} at
 */
export function writeCase(recorded, at) {
  const files = Object.entries(recorded?.files ?? {});
  for (const [name, content] of files) {
    fs.mkdirSync(dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), content, "base64");
  }
  return at(files.find(([name]) => name.endsWith(".mindir"))?.[0] ?? "no such case");
}
