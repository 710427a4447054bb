// onnxsim's WebAssembly build with default settings: IN OUT.
import { readFileSync, writeFileSync } from "node:fs";
import { simplify } from "onnxsim";

const [inputPath, outputPath] = process.argv.slice(2);
writeFileSync(outputPath, (await simplify(readFileSync(inputPath))).model);
process.exit(0);
