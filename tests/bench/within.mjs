// within.mjs TOOL FEATURE MODEL FOLDER PEERS: prints the seconds of one call of a JavaScript API, from file to file.
// The module has been loaded by then, on a model of one node.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { load } from "graphlathe";

import rules from "./rule.mjs";

const [tool, feature, path, folder, peers] = process.argv.slice(2);
const out = `${folder}/within.onnx`;
const text = '<ir_version: 8, opset_import: ["" : 17]> g (float[1] x) => (float[1] y) { y = Neg (x) }';
const tiny = await (await load({ text })).bytes();

// Through a module in the peers' folder, so that Node.js looks for the package there.
function peer(name) {
  writeFileSync(`${peers}/${name}.mjs`, `export * from "${name}";`);
  return import(pathToFileURL(`${peers}/${name}.mjs`));
}

function inputs(make) {
  const arrays = { float32: Float32Array, int64: BigInt64Array };
  const entries = JSON.parse(readFileSync(`${folder}/raw.json`)).map(({ name, dtype, shape, file }) => [
    name,
    make(dtype, new arrays[dtype](new Uint8Array(readFileSync(file)).buffer), shape),
  ]);
  return Object.fromEntries(entries);
}

const optimizing = (options) => async (model) => (await model.optimize(options)).model.saveTo(out);
const FEATURES = {
  optimize: optimizing({}),
  infer: optimizing({ passes: ["infer-shapes"] }),
  fp16: optimizing({ precision: "fp16" }),
  import: optimizing({}),
  rule: optimizing({ rules }),
  run: (model) => model.run(inputs((_, data, dims) => ({ data, dims }))),
  compare: async (model) => model.compare(await load(path)),
  draw: async (model) => writeFileSync(`${folder}/graph.svg`, await model.svg()),
};

/** Each loads a tool, and gives the job to time. */
const TOOLS = {
  wasm: () => async () => FEATURES[feature](await load(path)),
  async onnxsim() {
    const { simplify } = await peer("onnxsim");
    await simplify(tiny);
    return async () => writeFileSync(out, (await simplify(readFileSync(path))).model);
  },
  async "ort-web"() {
    const ort = await peer("onnxruntime-web");
    ort.env.wasm.numThreads = 1;
    await ort.InferenceSession.create(tiny);
    return async () => {
      const session = await ort.InferenceSession.create(readFileSync(path));
      await session.run(inputs((...parts) => new ort.Tensor(...parts)));
    };
  },
};

const job = await TOOLS[tool]();
const start = performance.now();
await job();
console.log((performance.now() - start) / 1000);
process.exit(0);
