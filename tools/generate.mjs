// Regenerates the tables that come from onnx and ONNX Runtime, at the versions in tests/acceptance/environment.yml.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { environment, findInstaller } from "./conda.mjs";
import { announce, run } from "./shell.mjs";

export const WEBGPU_PLUGIN = { name: "onnxruntime-ep-webgpu", version: "0.6.0" };

const SOFTWARE_VULKAN = { name: "vulkan", packages: ["libvulkan-loader", "mesa-lavapipe"] };

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
function runPython(args, env = {}) {
  run("tests/acceptance/accept", ["python", ...args], { ...process.env, ACCEPT_INSTALLER: findInstaller(), ...env });
}

/** The variables that give the WebGPU plugin an adapter. On Linux it is a software one, so no GPU is required. */
async function getAdapterVariables() {
  if (process.platform !== "linux") return {};
  const prefix = await environment(SOFTWARE_VULKAN);
  const driverDirectory = join(prefix, "share", "vulkan", "icd.d");
  return {
    LD_LIBRARY_PATH: join(prefix, "lib"),
    VK_DRIVER_FILES: readdirSync(driverDirectory)
      .map((name) => join(driverDirectory, name))
      .join(":"),
    ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER: "1",
  };
}

export async function generateTables() {
  announce("Generating the schemas and the input names");
  runPython(["tools/generate_schemas.py"]);
  runPython(["tools/generate_input_names.py"]);

  announce("Generating the target tables");
  // A temporary user site keeps the plugin out of the environment in which results are judged.
  const userBase = mkdtempSync(join(tmpdir(), "graphlathe-webgpu-"));
  try {
    const requirement = `${WEBGPU_PLUGIN.name}==${WEBGPU_PLUGIN.version}`;
    runPython(["-m", "pip", "install", "--quiet", "--user", "--no-deps", requirement], { PYTHONUSERBASE: userBase });
    runPython(["tools/generate_targets.py"], { PYTHONUSERBASE: userBase, ...(await getAdapterVariables()) });
  } finally {
    rmSync(userBase, { recursive: true });
  }
}
