// Ops that are implemented in JavaScript.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { compare, optimize, run } from "graphlathe";

/** @typedef {import("graphlathe").HostOp} HostOp */

/** @param {string} graph */
const model = (graph) => Buffer.from(`<ir_version: 9, opset_import: ["" : 18, "demo" : 1]> ${graph}`);

const ONE = model("g (float[N] x) => (float[N] y) { [mine] y = demo.Op (x) }");
const x = { type: "float", dims: [2], data: Float32Array.of(1, 2) };

/** @type {HostOp["run"]} */
const echo = (inputs) => inputs.slice(0, 1);

test("examples/host-op.mjs puts a Cast after its op, and runs it", () => {
  const output = execFileSync(process.execPath, ["../../examples/host-op.mjs"], {
    cwd: import.meta.dirname,
  }).toString();
  assert.match(output, /demo\.Sort <descending = 1> \(x\)\s+sorted = Cast <to = 1>/);
  assert.match(output, /check: equal\ny: 2 -1 -1\n$/);
});

test("calls callbacks in order, with their inputs and attributes", async () => {
  const source = model(`g (float[2] x) => (float[2] y) {
    unread = demo.Op <n = 1, f = 0.5, s = "a"> (x, , x)
    y = demo.Op <ns = [1, 2], ss = ["a"], t = float[2] {1, 2}> (x) }`);
  /** @type {unknown[]} */
  const calls = [];
  /** @type {Record<string, HostOp>} */
  const hostOps = {
    "demo.Op": {
      run(inputs, attributes) {
        calls.push([inputs, attributes]);
        return [x];
      },
    },
  };
  const optimized = await optimize(source, { hostOps });
  assert.equal(calls.length, 0);
  assert.deepEqual(await run(optimized.model, { x }, { hostOps }), { y: x });
  assert.deepEqual(calls, [
    [[x, null, x], { n: 1, f: 0.5, s: "a" }],
    [[x], { ns: [1, 2], ss: ["a"], t: x }],
  ]);
  assert.equal((await compare(source, optimized.model, { hostOps })).verdict, "equal");
  assert.equal((await compare(source, optimized.model)).verdict, "not checked");
});

test("casts a result to the declared type once, unless the shape rule vouches for it", async () => {
  const hostOps = { "demo.Op": { run: () => [{ dims: [2], data: Int32Array.of(1, 2) }] } };
  assert.deepEqual(await run(ONE, { x }, { hostOps }), { y: x });
  const once = await optimize(ONE, { hostOps });
  assert.equal(once.report.after.ops.Cast, 1);
  assert.deepEqual((await optimize(once.model, { hostOps })).model, once.model);

  const vouched = await optimize(ONE, { hostOps: { "demo.Op": { run: echo, shape: (inputs) => inputs } } });
  assert.equal(vouched.report.after.ops.Cast, undefined);
});

test("follows symbolic sizes through a shape rule", async () => {
  const source = model("g (float[N] x) => (float[N] y) { e = demo.Op (x) y = Sin (e) }");
  /** @type {Record<string, HostOp>} */
  const hostOps = { "demo.Op": { run: echo, shape: (inputs) => inputs } };
  const result = await optimize(source, { hostOps, format: "onnxtxt" });
  assert.match(Buffer.from(result.model).toString(), /float\[N\] e/);
});

test("names the node whose callback is at fault", async () => {
  const fail = () => {
    throw new Error("no luck");
  };
  /** @type {[unknown, RegExp][]} */
  const cases = [
    [{ run: fail }, /callback failed: no luck/],
    [{ run: () => Promise.resolve([x]) }, /cannot be async/],
    [{ run: () => [x, x] }, /2 results for 1 outputs/],
    [{ run: () => [{ dims: [2], data: [1, 2] }] }, /result 0: its data is no/],
    [{ run: () => [{ ...x, dims: [3] }] }, /3 elements/],
    [{ run: echo, shape: fail }, /shape rule failed: no luck/],
    [{ run: echo, shape: () => [{ dims: [-1] }] }, /result 0 must be/],
    [{ run: echo, shape: () => [{ dims: ["M"] }] }, /no input has the size "M"/],
    [{ run: echo, shape: () => [{ dims: [3] }] }, /where its shape rule says/],
  ];
  for (const [op, message] of cases) {
    const hostOps = { "demo.Op": /** @type {HostOp} */ (op) };
    await assert.rejects(run(ONE, { x }, { hostOps }), {
      name: "GraphlatheError",
      node: 'node "mine" (demo.Op)',
      message,
    });
  }
  await assert.rejects(optimize(ONE, { check: true, hostOps: { "demo.Op": { run: fail } } }), {
    cause: /"mine".*no luck/,
  });
  await assert.rejects(optimize(ONE, { hostOps: { Op: { run: echo } } }), { cause: /no domain/ });
  await assert.rejects(optimize(ONE, { hostOps: { "demo.Op": /** @type {HostOp} */ ({}) } }), { remedy: /run/ });
});
