// The folder in which the snippets of a page run: a user's project with Graphlathe installed, and some models.
import fs from "node:fs";
import { join } from "node:path";

import { root } from "../../../tools/shell.mjs";
import { recordedCases, writeCase } from "../mindspore.mjs";
import { native, npy } from "../support.mjs";
import { tfliteCase } from "../tflite-cases.mjs";

const MODEL = `<ir_version: 9, opset_import: ["" : 18]>
model (float[N,3,8,8] x) => (float[N,2] y)
<float[2,3,1,1] w = {0.5, -1, 2, 0.25, 1, -0.5}, float[2] scale = {3, 0.5}, float[2] bias = {1, -1},
 float[2] mean = {0.5, 2}, float[2] variance = {4, 16}, float[2,2] classes = {1, 2, -1, 0.5}>
{
  copy = Identity (x)
  filtered = Conv (copy, w)
  normal = BatchNormalization (filtered, scale, bias, mean, variance)
  features = Relu (normal)
  pooled = GlobalAveragePool (features)
  flat = Flatten (pooled)
  product = MatMul (flat, classes)
  y = Add (product, bias)
}`;

/** @param {string} folder */
export function writeFixtures(folder) {
  /** @param {string} name */
  const at = (name) => join(folder, name);
  for (const name of ["in", "bin", "node_modules/.bin"]) fs.mkdirSync(at(name), { recursive: true });
  fs.symlinkSync(root, at("node_modules/graphlathe"));
  fs.symlinkSync(join(root, "build"), at("build"));
  fs.cpSync(join(root, "examples"), at("examples"), { recursive: true });
  fs.symlinkSync(join(root, "build/native/graphlathe"), at("bin/graphlathe"));
  fs.symlinkSync(join(root, "build/package/command.cjs"), at("node_modules/.bin/graphlathe"));

  fs.writeFileSync(at("model.onnxtxt"), MODEL);
  native.succeed(at("model.onnxtxt"), at("model.onnx"), "--max-rewrites", "0");
  fs.renameSync(writeCase(recordedCases("2.10.0").resnet, at), at("model.mindir"));
  fs.writeFileSync(at("model.tflite"), tfliteCase("converted classifier (1, 8, 8, 3) float").file);
  fs.writeFileSync(at("unsupported.tflite"), tfliteCase("unsupported ops").file);
  const pixels = Float32Array.from({ length: 3 * 8 * 8 }, (_, i) => Math.sin(i));
  fs.writeFileSync(at("in/input_0.npy"), npy([1, 3, 8, 8], pixels));
}
