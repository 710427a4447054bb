// Each limit of docs/promises.md, at it and far past it, under caps on time and memory.
import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";

import { runCapped } from "./caps.mjs";
import { field, scratch, writeHollowModel } from "./support.mjs";

const HEADER = '<ir_version: 10, opset_import: ["" : 21, "local" : 1]>\n';

/**
 * @param {number} count
 * @param {(index: string, next: string) => string} make
 */
const times = (count, make) => Array.from({ length: count }, (_, i) => make(String(i), String(i + 1)));

/** @param {number} depth */
function nestedIfs(depth) {
  const opening = times(
    depth,
    (i) => `y${i} = If (c) <then_branch = t${i} () => (float[1] y${String(Number(i) + 1)}) {`,
  );
  const closing = times(depth, (i) => `}, else_branch = e${i} () => (float[1] z${i}) { z${i} = Neg (x) }>`).reverse();
  const body = [...opening, `y${String(depth)} = Relu (x)`, ...closing].join("\n");
  return `${HEADER}g (bool c, float[1] x) => (float[1] y0) { ${body} }`;
}

/** @param {number} depth */
const nestedTypes = (depth) => `${HEADER}g (${"seq(".repeat(depth)}float[1]${")".repeat(depth)} x) => (x) {}`;

/**
 * A binary model whose main graph holds a field within a field, `depth` times over.
 * @param {number} depth
 * @param {number[]} outer The ids that lead from the graph to the first level, and
 * @param {number[]} level those that lead from one level to the next.
 */
function nestedFields(depth, outer, level) {
  const ids = [7, ...outer, ...Array.from({ length: depth }, () => level).flat()];
  // Only the head of each field is made, since copying its contents at each level would take quadratic time.
  const heads = [];
  let size = 0;
  for (const id of ids.reverse()) {
    const head = field(id, size);
    head[0] = id * 8 + 2;
    heads.push(head);
    size += head.length;
  }
  return Buffer.concat([field(1, 10), field(8, [field(2, 21)]), ...heads.reverse()]);
}

/**
 * Functions of which each calls the next, `calls` times in a row.
 * @param {number} depth
 * @param {number} calls
 */
function nestedCalls(depth, calls) {
  const header = '<domain: "local", opset_import: ["" : 21, "local" : 1]>';
  const define = (/** @type {string} */ name, /** @type {string} */ op) =>
    `${header} ${name} (v0) => (v${String(calls)}) { ${times(calls, (i, next) => `v${next} = ${op} (v${i})`).join(" ")} }`;
  const functions = [
    ...times(depth - 1, (i, next) => define(`f${i}`, `local.f${next}`)),
    define(`f${String(depth - 1)}`, "Sin"),
  ];
  return `${HEADER}g (float[1] x) => (float[1] y) { y = local.f0 (x) }\n${functions.join("\n")}`;
}

/** @param {number} rank */
const ones = (rank) => times(rank, () => "1").join();
/** @param {number} rank */
const declaredRank = (rank) => `${HEADER}g (float[${ones(rank)}] x) => (y) { y = Relu (x) }`;
/** @param {number} rank */
const weightRank = (rank) => `${HEADER}g () => (y) <float[${ones(rank)}] w = {1}> { y = Relu (w) }`;

/** @param {number} count */
const maximumOfRange = (
  count,
) => `${HEADER}g () => (y) <int32 start = {0}, int32 end = {${String(count)}}, int32 step = {1}>
  { all = Range (start, end, step) y = ReduceMax <keepdims = 0> (all) }`;

/** @param {number} count */
const lastOfSizes = (count) => `${HEADER}g (float[N] x) => (y) <int64[1] last = {-1}>
  { size = Shape (x) sizes = Concat <axis = 0> (${times(count, () => "size").join()})
    picked = Gather (sizes, last) y = ConstantOfShape (picked) }`;

/** Each with what its result must hold. @type {[string, string | Buffer, RegExp][]} */
const ACCEPTED = [
  ["subgraphs 64 deep", nestedIfs(64), /Relu/],
  ["types 64 deep", nestedTypes(63), /(seq\(){63}/],
  ["calls 64 deep", nestedCalls(64, 1), /Sin/],
  ["a call that expands to 2^60 nodes", nestedCalls(60, 2), /local\.f\d/],
  ["a declared rank of 64", declaredRank(64), /Relu/],
  ["a weight of rank 64", weightRank(64), /\[(1,){63}1\] y/],
  ["a fold of 30 million elements", maximumOfRange(3e7), /y = \{29999999\}/],
  ["a fold of 2 billion elements", maximumOfRange(2e9), /Range[^]*ReduceMax/],
];

/** @type {[string, string | Buffer][]} */
const REFUSED = [
  ["subgraphs 65 deep", nestedIfs(65)],
  ["subgraphs 20,000 deep", nestedIfs(20_000)],
  ["binary subgraphs 100,000 deep", nestedFields(100_000, [], [1, 5, 6])],
  ["types 65 deep", nestedTypes(65)],
  ["types 100,000 deep", nestedTypes(100_000)],
  ["binary types 100,000 deep", nestedFields(100_000, [11, 2], [4, 1])],
  ["calls 65 deep", nestedCalls(65, 1)],
  ["calls 20,000 deep", nestedCalls(20_000, 1)],
  ["a declared rank of 65", declaredRank(65)],
  ["a weight of rank 65", weightRank(65)],
  ["a declared rank of 500,000", declaredRank(500_000)],
];

const CAPS = { seconds: 20, megabytes: 1024 };

for (const build of /** @type {const} */ (["native", "wasm"])) {
  describe(`the ${build} command`, () => {
    for (const [name, model, result] of ACCEPTED) {
      test(`takes ${name}`, (t) => {
        const at = scratch(t);
        fs.writeFileSync(at("in"), model);
        const { status, signal, stderr } = runCapped(build, CAPS, at("in"), at("out.onnxtxt"));
        assert.equal(status, 0, signal ?? stderr);
        assert.match(fs.readFileSync(at("out.onnxtxt"), "utf8"), result);
      });
    }

    for (const [name, model] of REFUSED) {
      test(`refuses ${name}`, (t) => {
        const at = scratch(t);
        fs.writeFileSync(at("in"), model);
        const { status, signal, stderr } = runCapped(build, CAPS, at("in"), at("out.onnx"));
        assert.equal(status, 2, signal ?? stderr);
        assert.match(stderr, /^error: [^]*\b64\b/);
        assert.deepEqual(fs.readdirSync(at()), ["in"]);
      });
    }

    test("follows the contents of a tensor of 128 elements, and only the shape of a larger one", (t) => {
      const at = scratch(t);
      const [within, past] = [128, 129].map((count) => {
        fs.writeFileSync(at("in"), lastOfSizes(count));
        return runCapped(build, CAPS, "inspect", at("in")).stdout;
      });
      assert.match(within ?? "", /y +float\[N\]/);
      assert.match(past ?? "", /y +float\[\?\]/);
    });

    test("inspects a sum over a weight of 16 GiB without reading it", (t) => {
      const model = writeHollowModel(scratch(t), [65536, 65536], "ReduceSum");
      const { status, signal, stdout, stderr } = runCapped(build, CAPS, "inspect", model);
      assert.equal(status, 0, signal ?? stderr);
      assert.match(stdout, /ReduceSum/);
    });
  });
}
