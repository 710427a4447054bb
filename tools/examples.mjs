// `npm run example -- NAME`: builds what an example needs, and runs or serves it.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";

import { buildPackage, buildSite, compile, unlessCurrent } from "./build.mjs";
import { announce, root, run } from "./shell.mjs";

/** @typedef {NodeJS.ProcessEnv} Env */

const STAGE = "build/examples";
// It is larger than all other npm packages together, so it is fetched only for the page that uses it.
const RUNTIME = "onnxruntime-web@1.31.1";

export function installRuntime() {
  unlessCurrent(`${STAGE}/node_modules/.stamp`, RUNTIME, () => {
    announce(`Installing ${RUNTIME} into ${STAGE}`);
    run("npm", ["install", "--prefix", STAGE, "--ignore-scripts", "--no-audit", "--no-fund", RUNTIME]);
  });
}

/**
 * Serves the pages in `examples` as if npm packages were installed beside them.
 * @param {string} graphlathe The folder of the package.
 */
export async function serveExamples(graphlathe = root) {
  const { default: sirv } = await import("sirv");
  const mounts = Object.entries({
    "/node_modules/graphlathe/build/": join(graphlathe, "build"),
    "/node_modules/": join(root, STAGE, "node_modules"),
    "/": join(root, "examples"),
  });
  const server = createServer((request, response) => {
    const url = request.url ?? "";
    const [path, folder] = mounts.find(([start]) => url.startsWith(start)) ?? [];
    request.url = `/${url.slice(path?.length)}`;
    if (folder) sirv(folder, { dev: true })(request, response);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${String(port)}/`, close: () => server.close() };
}

/** @param {string} page */
async function showPage(page) {
  console.log(`Open ${(await serveExamples()).url}${page}; Ctrl+C stops the server`);
}

/**
 * @param {string} script
 * @param {string[]} defaults Its arguments, unless others are given.
 * @returns {(env: Env, args: string[]) => void}
 */
function nodeExample(script, ...defaults) {
  return (env, args) => {
    buildPackage(env);
    run(process.execPath, [`examples/${script}`, ...(args.length > 0 ? args : defaults)]);
  };
}

/**
 * Builds the C++ example as a project of its own, against an installed Graphlathe, and returns the program's path.
 * @param {Env} env
 * @param {string} prefix Where Graphlathe is installed.
 * @param {string} folder
 */
export function buildCppExample(env, prefix, folder) {
  const settings = ["-DCMAKE_CXX_COMPILER=clang++", `-DCMAKE_PREFIX_PATH=${prefix}`, "--log-level=WARNING"];
  run("cmake", ["-Sexamples/cpp-pass", `-B${folder}`, "-GNinja", ...settings], env);
  run("cmake", ["--build", folder], env);
  return join(folder, "cpp-pass");
}

/** @type {Record<string, (env: Env, args: string[]) => void | Promise<void>>} */
export const EXAMPLES = {
  optimize: nodeExample("optimize.mjs", "examples/cluttered.onnxtxt", "build/optimized.onnx"),
  "convert-folder": nodeExample("convert-folder.mjs", "examples", "build/converted"),
  "host-op": nodeExample("host-op.mjs"),
  "custom-pass": nodeExample("custom-pass.mjs"),
  async "onnxruntime-web"(env) {
    buildPackage(env);
    installRuntime();
    await showPage("onnxruntime-web.html");
  },
  async "live-graph"(env) {
    buildSite(env);
    await showPage("live-graph.html");
  },
  "cpp-pass"(env, args) {
    const prefix = join(root, STAGE, "installed");
    compile(env, "native", "graphlathe");
    run("cmake", ["--install", "build/native", "--prefix", prefix], env);
    const program = buildCppExample(env, prefix, join(root, STAGE, "cpp-pass"));
    run(program, args.length > 0 ? args : ["examples/cpp-pass/model.onnxtxt", `${STAGE}/cpp-pass/result.onnxtxt`]);
  },
};
