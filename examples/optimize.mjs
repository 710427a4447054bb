// Optimizes one model with the JavaScript API. After `npm run build`:
//
//   node examples/optimize.mjs examples/cluttered.onnxtxt optimized.onnx
import { readFile, writeFile } from "node:fs/promises";

import { GraphlatheError, optimize } from "graphlathe";

const [input, output] = process.argv.slice(2);
if (!input || !output) {
  console.error("usage: node examples/optimize.mjs IN OUT");
  process.exit(2);
}

try {
  const { model, report } = await optimize(await readFile(input));
  await writeFile(output, model);
  console.log("nodes:", report.before.nodes, "->", report.after.nodes);
  console.table(report.rewrites);
} catch (error) {
  if (!(error instanceof GraphlatheError)) throw error;
  console.error([error.node, error.message, error.cause, error.remedy].filter(Boolean).join("\n"));
  process.exitCode = 2;
}
