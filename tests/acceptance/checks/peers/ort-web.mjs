// onnxruntime-web on one thread, behind `run MODEL --inputs DIR --repeat N`. For timing only: writes no outputs.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import * as ort from "onnxruntime-web";

const stringOption = { type: "string" };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { inputs: stringOption, outputs: stringOption, repeat: stringOption, threads: stringOption },
});
ort.env.wasm.numThreads = 1;
const session = await ort.InferenceSession.create(readFileSync(positionals[1]));
const arrayTypes = { float32: Float32Array, int64: BigInt64Array };
const feed = {};
for (const { name, dtype, shape, file } of JSON.parse(readFileSync(`${values.inputs}/raw.json`))) {
  feed[name] = new ort.Tensor(dtype, new arrayTypes[dtype](new Uint8Array(readFileSync(file)).buffer), shape);
}
for (let i = 0; i < Number(values.repeat ?? 1); i++) await session.run(feed);
process.exit(0);
