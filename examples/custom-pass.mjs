// Rules in JavaScript. Give this file to the command,
//
//   graphlathe IN OUT --plugin examples/custom-pass.mjs
//
// or run it, to see it work on a small model: node examples/custom-pass.mjs
import { any, constant, load, op, PassGroup, replaceWith, rule, scalar } from "graphlathe";

// A target pattern is enough where there is nothing to check. Here it takes a vendor's op out of the model.
//
//   before:  y = acme.Swish(x)         after:  y = x * Sigmoid(x)
const expandSwish = rule({
  name: "expand-swish",
  summary: "Writes acme.Swish with standard ops",
  pattern: op("acme.Swish", any("x")),
  rewrite: replaceWith(op("Mul", any("x"), op("Sigmoid", any("x")))),
});

// A function can look at types, shapes and constants, and say why it declines.
//
//   before:  y = Max(x, x * k)         after:  y = LeakyRelu<alpha = k>(x)
//
// Exact where k is one float32 number between 0 and 1.
const fuseLeakyMax = rule({
  name: "fuse-leaky-max",
  summary: "The larger of x and a fraction of it is a LeakyRelu",
  pattern: op("Max", any("x"), op("Mul", any("x"), constant("k")).commuted())
    .commuted()
    .as("y"),
  rewrite({ x, k, y }, rw) {
    if (x.dtype !== "float" || k.shape?.length !== 0) return rw.decline(`the slope is ${k.type}, not one float`);
    const [alpha = NaN] = k.numbers() ?? [];
    if (!(alpha > 0 && alpha < 1)) return rw.decline(`the slope ${String(alpha)} is not between 0 and 1`);
    return rw.replace(y, rw.make("LeakyRelu", [x], { alpha }));
  },
});

// The same vocabulary matches numbers, and a predicate narrows any word.
//
//   before:  y = 1 / x                 after:  y = Reciprocal(x)
const one = scalar(1).where(({ dtype, shape }) => dtype === "float" && shape?.length === 0);
const useReciprocal = rule({
  name: "use-reciprocal",
  summary: "One divided by x is its Reciprocal",
  pattern: op("Div", one, any("x")),
  rewrite: replaceWith(op("Reciprocal", any("x"))),
});

// A group runs its passes to a fixed point, before the built-in ones. A string names one of those.
export const custom = new PassGroup("custom", ["remove-no-ops", expandSwish, fuseLeakyMax, useReciprocal]);

const SAMPLE = `
  <ir_version: 10, opset_import: ["" : 18]>
  sample (float[N,4] x) => (float[N,4] y) <float slope = {0.25}, float one = {1}> {
    copy = Identity (x)
    scaled = Mul (slope, copy)
    leaky = Max (scaled, x)
    y = Div (one, leaky)
  }`;

if (import.meta.main) {
  const model = await load({ text: SAMPLE });
  const { model: result, report } = await model.optimize({ rules: [custom] });
  console.log(await result.text());
  console.log(report.rewrites, (await result.verify()).verdict);
}
