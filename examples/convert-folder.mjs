// Converts each model in a folder, at any depth, to optimized ONNX in another. One that is refused does not stop the rest.
//
//   npm run example -- convert-folder [IN OUT]
import { mkdir, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";

import { GraphlatheError, load } from "graphlathe";

const [from, to] = process.argv.slice(2);
if (!from || !to) {
  console.error("usage: node examples/convert-folder.mjs IN OUT");
  process.exit(2);
}

const names = await readdir(from, { recursive: true });
for (const name of names.filter((name) => /\.(onnx|onnxtxt|tflite|mindir)$/i.test(name)).sort()) {
  // Another extension stays in the name, so that a.tflite and a.mindir do not become one file.
  const output = join(to, /\.onnx$/i.test(name) ? name : `${name}.onnx`);
  try {
    // Loading by path finds external data, and leaves the weights on disk.
    const original = await load(join(from, name));
    const { model, report } = await original.optimize();
    await mkdir(dirname(output), { recursive: true });
    await model.saveTo(output);
    console.log(`${name}: ${String(report.before.nodes)} -> ${String(report.after.nodes)} nodes`);
  } catch (error) {
    if (!(error instanceof GraphlatheError)) throw error;
    console.error([`${name} is refused`, error.node, error.message, error.cause].filter(Boolean).join(": "));
    process.exitCode = 2;
  }
}
