// Implements an op in JavaScript, then optimizes, checks and runs a model that uses it. After `npm run build`:
//
//   node examples/host-op.mjs
import { optimize, run } from "graphlathe";

const source = new TextEncoder().encode(`
<ir_version: 9, opset_import: ["" : 18, "demo" : 1]>
g (float[N] x) => (float[N] y) <float[N] sorted> {
  copy = Identity (x)
  sorted = demo.Sort <descending = 1> (copy)
  y = Sub (sorted, x)
}`);

/** @type {Record<string, import("graphlathe").HostOp>} */
const hostOps = {
  "demo.Sort": {
    // It gives doubles where the model declares floats. The Cast that is put after it mends that.
    run([x], { descending }) {
      const { dims, data } = /** @type {import("graphlathe").Tensor} */ (x);
      const sorted = Float64Array.from(/** @type {Float32Array} */ (data)).sort();
      return [{ dims, data: descending ? sorted.reverse() : sorted }];
    },
    // The shape is that of the input. Nothing is said of the type.
    shape: ([x]) => [x ? { dims: x.dims } : null],
  },
};

const { model, report } = await optimize(source, { hostOps, check: true, format: "onnxtxt" });
console.log(new TextDecoder().decode(model));
console.log("check:", report.check?.verdict);

const { y } = await run(model, { x: { dims: [3], data: Float32Array.of(1, 3, 2) } }, { hostOps });
console.log("y:", /** @type {import("graphlathe").Tensor} */ (y).data.join(" "));
