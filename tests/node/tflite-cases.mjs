// The models that tests/tflite/check.py recorded.
import fs from "node:fs";
import { join } from "node:path";

import { root } from "../../tools/shell.mjs";

/**
 * A model's file, and its inputs and TensorFlow's outputs as .npy files.
 * @param {string} name
 */
export function tfliteCase(name) {
  let rest = fs.readFileSync(join(root, "tests/tflite/recorded.bin"));
  const nextPart = () => {
    const part = rest.subarray(4, 4 + rest.readUInt32LE());
    rest = rest.subarray(4 + part.length);
    return part;
  };
  while (rest.length > 0) {
    /** @type {unknown} */
    const parsed = JSON.parse(nextPart().toString());
    const description = /** @type {{ name: string, arrays: number }} */ (parsed);
    const found = { file: nextPart(), arrays: Array.from({ length: description.arrays }, nextPart) };
    if (description.name === name) return found;
  }
  throw new Error(`no TFLite case is named ${name}`);
}
