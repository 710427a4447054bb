// Large models, made on the spot.
import fs from "node:fs";
import { basename } from "node:path";

import { field } from "../node/support.mjs";

/**
 * Writes a chain of MatMuls, and an Identity to remove, with the square weights in a data file. Each weight starts with
 * a number of its own and is a hole from there on, so the file takes no space.
 * @param {string} path
 * @param {number} layers
 * @param {number} width
 */
export function writeHeavyModel(path, layers, width) {
  const [location, length] = [`${basename(path)}.data`, 4 * width * width];
  const data = fs.openSync(`${path}.data`, "w");
  fs.ftruncateSync(data, layers * length);
  const graph = [field(2, "heavy"), field(1, [field(1, "x"), field(2, "v0"), field(4, "Identity")])];
  for (let i = 0; i < layers; i++) {
    const [weight, from, to] = [`w${String(i)}`, `v${String(i)}`, `v${String(i + 1)}`];
    fs.writeSync(data, Float32Array.of(i + 1), 0, 4, i * length);
    const place = Object.entries({ location, offset: String(i * length), length: String(length) });
    const entries = place.map(([key, value]) => field(13, [field(1, key), field(2, value)]));
    graph.push(field(5, [field(1, width), field(1, width), field(2, 1), field(8, weight), ...entries, field(14, 1)]));
    graph.push(field(1, [field(1, from), field(1, weight), field(2, `m${to}`), field(4, "MatMul")]));
    graph.push(field(1, [field(1, `m${to}`), field(2, to), field(4, "Tanh")]));
  }
  fs.closeSync(data);
  const type = field(2, [field(1, [field(1, 1), field(2, [field(1, [field(1, 1)]), field(1, [field(1, width)])])])]);
  graph.push(field(11, [field(1, "x"), type]), field(12, [field(1, `v${String(layers)}`), type]));
  fs.writeFileSync(path, Buffer.concat([field(1, 9), field(7, graph), field(8, [field(2, 18)])]));
  return [path, `${path}.data`];
}

// A layer as an exporter traces it. A name that ends in `$` is the layer's own; every layer reads the one mask.
const LAYER = `
  mean$ = ReduceMean <axes = [-1]> (in$)  centred$ = Sub (in$, mean$)  square$ = Pow (centred$, two)
  variance$ = ReduceMean <axes = [-1]> (square$)  safe$ = Add (variance$, epsilon)  deviation$ = Sqrt (safe$)
  normal$ = Div (centred$, deviation$)
  sizes$ = Shape (normal$)  b$ = Gather (sizes$, first)  s$ = Gather (sizes$, second)
  b1$ = Unsqueeze (b$, axis)  s1$ = Unsqueeze (s$, axis)
  split$ = Concat <axis = 0> (b1$, s1$, heads)  joined$ = Concat <axis = 0> (b1$, s1$, width)
  q$ = MatMul (normal$, wq$)  q4$ = Reshape (q$, split$)  queries$ = Transpose <perm = [0, 2, 1, 3]> (q4$)
  k$ = MatMul (normal$, wk$)  k4$ = Reshape (k$, split$)  turned$ = Transpose <perm = [0, 2, 1, 3]> (k4$)
  v$ = MatMul (normal$, wv$)  v4$ = Reshape (v$, split$)  values$ = Transpose <perm = [0, 2, 1, 3]> (v4$)
  keys$ = Transpose <perm = [0, 1, 3, 2]> (turned$)  scores$ = MatMul (queries$, keys$)  scaled$ = Div (scores$, two)
  masked$ = Add (scaled$, mask)  single$ = Cast <to = 1> (masked$)  shares$ = Softmax (single$)
  mixed$ = MatMul (shares$, values$)  back$ = Transpose <perm = [0, 2, 1, 3]> (mixed$)
  merged$ = Reshape (back$, joined$)  sum$ = Add (merged$, in$)
  up$ = MatMul (sum$, wu$)  gate$ = Sigmoid (up$)  gated$ = Mul (up$, gate$)  weight$ = Transpose (wd$)
  down$ = MatMul (gated$, weight$)  out$ = Add (down$, sum$)  NEXT = Identity (out$)`;

/**
 * ONNX text for a narrow transformer, with 40 nodes in each layer.
 * @param {number} layers
 */
export function transformerText(layers) {
  const numbers = Array.from({ length: layers }, (_, layer) => layer);
  const weights = numbers.flatMap((layer) =>
    ["wq", "wk", "wv", "wu", "wd"].map((name, kind) => {
      const elements = Array.from({ length: 16 }, (_, i) => (Math.sin(80 * layer + 16 * kind + i) / 20).toFixed(4));
      return `float[4,4] ${name}_${String(layer)} = {${elements.join()}}`;
    }),
  );
  const nodes = numbers.map((layer) =>
    LAYER.replaceAll("$", `_${String(layer)}`).replace("NEXT", `in_${String(layer + 1)}`),
  );
  return `<ir_version: 9, opset_import: ["" : 17]>
    transformer (float[batch,seq,4] in_0, float[batch,1,1,seq] mask) => (float[batch,seq,4] in_${String(layers)})
    <int64 first = {0}, int64 second = {1}, int64[1] axis = {0}, int64[2] heads = {2, 2}, int64[1] width = {4},
     float two = {2}, float epsilon = {1e-5}, ${weights.join(",\n")}> {${nodes.join("")}}`;
}
