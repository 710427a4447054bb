// What the tests of the commands, the package and the page share.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { root } from "../../tools/shell.mjs";

/**
 * @param {string} path
 * @returns {unknown}
 */
export function readJson(path) {
  return JSON.parse(fs.readFileSync(path, "utf8"));
}

export const manifest = /** @type {{ version: string, bin: { graphlathe: string } }} */ (
  readJson(join(root, "package.json"))
);

export const EXAMPLE = join(root, "examples/cluttered.onnxtxt");

/** @param {[string, ...string[]]} start */
function command([program, ...first]) {
  /** @param {string[]} args */
  const attempt = (...args) => spawnSync(program, [...first, ...args], { encoding: "utf8" });
  /** @param {string[]} args */
  const succeed = (...args) => {
    const { status, stdout, stderr } = attempt(...args);
    assert.equal(status, 0, stderr);
    return stdout;
  };
  return { attempt, succeed, program, first };
}

export const native = command([join(root, "build/native/graphlathe")]);
export const wasm = command([process.execPath, join(root, manifest.bin.graphlathe)]);

/**
 * Runs `graphlathe serve` for as long as the test lasts, and returns its address.
 * @param {import("node:test").TestContext} test
 */
export async function startServing(test, script = join(root, manifest.bin.graphlathe)) {
  const server = spawn(process.execPath, [script, "serve", "--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
  test.after(() => server.kill());
  for await (const line of createInterface(server.stdout)) return /http:\S+/.exec(line)?.[0] ?? assert.fail(line);
  return assert.fail("the server ended without an address");
}

/**
 * A folder that lasts as long as the test, as a function from a name to a path in it.
 * @param {import("node:test").TestContext} test
 */
export function scratch(test) {
  const folder = fs.mkdtempSync(join(tmpdir(), "graphlathe-"));
  test.after(() => {
    fs.rmSync(folder, { recursive: true });
  });
  return (name = "") => join(folder, name);
}

// More than any buffer on the way holds, and no multiple of one.
const WEIGHTS = Float32Array.from({ length: 300_001 }, (_, i) => i);

/** ONNX text for a model with a large weight and an Identity to remove. */
export function weightyText() {
  const type = `float[${String(WEIGHTS.length)}]`;
  return `<ir_version: 9, opset_import: ["" : 18]>
    weighty (${type} x) => (${type} y) <${type} w = {${WEIGHTS.join()}}> { copy = Identity (x) y = Add (copy, w) }`;
}

/**
 * A field of a protobuf message: a number, text, or a message made of fields.
 * @param {number} id
 * @param {number | string | Buffer[]} value
 * @returns {Buffer}
 */
export function field(id, value) {
  /** @type {(n: number) => number[]} */
  const varint = (n) => (n < 128 ? [n] : [(n % 128) + 128, ...varint(Math.floor(n / 128))]);
  if (typeof value === "number") return Buffer.from([...varint(id * 8), ...varint(value)]);
  const payload = typeof value === "string" ? Buffer.from(value) : Buffer.concat(value);
  return Buffer.concat([Buffer.from([...varint(id * 8 + 2), ...varint(payload.length)]), payload]);
}

/**
 * Writes a binary model, y = x + w, with w at `offset` in a data file. What precedes it is a hole that takes no space.
 * @param {(name: string) => string} at
 */
export function writeExternalModel(at, offset = 0) {
  const [model, location, weights] = [at("external.onnx"), "external.onnx.data", Buffer.from(WEIGHTS.buffer)];
  const place = Object.entries({ location, offset: String(offset), length: String(weights.length) });
  const entries = place.map(([key, value]) => field(13, [field(1, key), field(2, value)]));
  const weight = [field(1, WEIGHTS.length), field(2, 1), field(8, "w"), ...entries, field(14, 1)];
  const type = field(2, [field(1, [field(1, 1), field(2, [field(1, [field(1, WEIGHTS.length)])])])]);
  const add = [field(1, "x"), field(1, "w"), field(2, "y"), field(4, "Add")];
  const ends = [field(11, [field(1, "x"), type]), field(12, [field(1, "y"), type])];
  const graph = [field(1, add), field(2, "external"), field(5, weight), ...ends];
  fs.writeFileSync(model, Buffer.concat([field(1, 9), field(7, graph), field(8, [field(2, 18)])]));
  fs.writeFileSync(at(location), "");
  fs.truncateSync(at(location), offset);
  fs.appendFileSync(at(location), weights);
  return { model, location, weights };
}

/**
 * Writes a binary model, y = op(w), whose weight is a hole of any size in a data file.
 * @param {(name: string) => string} at
 * @param {number[]} dims
 * @param {string} op
 */
export function writeHollowModel(at, dims, op) {
  const [model, location] = [at("hollow.onnx"), "hollow.onnx.data"];
  const place = field(13, [field(1, "location"), field(2, location)]);
  const weight = [...dims.map((size) => field(1, size)), field(2, 1), field(8, "w"), place, field(14, 1)];
  const node = [field(1, "w"), field(2, "y"), field(4, op)];
  const output = [field(1, "y"), field(2, [field(1, [field(1, 1)])])];
  const graph = [field(1, node), field(2, "hollow"), field(5, weight), field(12, output)];
  fs.writeFileSync(model, Buffer.concat([field(1, 9), field(7, graph), field(8, [field(2, 18)])]));
  fs.writeFileSync(at(location), "");
  fs.truncateSync(
    at(location),
    dims.reduce((bytes, size) => bytes * size, Float32Array.BYTES_PER_ELEMENT),
  );
  return model;
}

/**
 * The contents of a .npy file.
 * @param {number[]} dims
 * @param {Float32Array} data
 */
export function npy(dims, data) {
  const header = `{'descr': '<f4', 'fortran_order': False, 'shape': (${dims.join()},), }`.padEnd(117) + "\n";
  return Buffer.concat([Buffer.from(`\x93NUMPY\x01\0\x76\0${header}`, "latin1"), Buffer.from(data.buffer)]);
}
