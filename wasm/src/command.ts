#!/usr/bin/env node
// The `graphlathe` command under Node.js. It is bundled as one CommonJS file, which starts sooner than ES modules do.
import fs from "node:fs";

import { instantiate } from "./instantiate.js";
import { nodeSystem } from "./node-system.js";
import { importPlugins } from "./plugin-files.js";
import { removeTemporariesOnSignal } from "./signals.js";
import { tuneEngine } from "./tune-engine.js";

const REFUSED = 2;

async function runCore(args: string[]): Promise<never> {
  tuneEngine(args[0] === "run" || args[0] === "compare");
  const wasm = new WebAssembly.Module(fs.readFileSync(`${__dirname}/core.wasm`));
  const { system, processSignals } = removeTemporariesOnSignal(nodeSystem);
  const core = await instantiate(wasm, { process_signals: new WebAssembly.Suspending(processSignals) });
  core.invocation = { args, system, plugins: await importPlugins(args) };
  const status = await WebAssembly.promising(core._run_invocation)();
  await processSignals();
  // All output is written synchronously, so nothing is lost by not waiting for the event loop.
  process.exit(status);
}

async function runServer(args: string[]): Promise<void> {
  const { serve } = await import("./serve.js");
  try {
    console.log(`The playground is at ${await serve(`${__dirname}/../site`, args)}\nCtrl+C stops it.`);
  } catch (error) {
    console.error(`error: cannot serve the playground\n  cause:  ${(error as Error).message}`);
    console.error("  remedy: usage: graphlathe serve [--port N], where 0 is any free port");
    process.exit(REFUSED);
  }
}

const args = process.argv.slice(2);
// The core has the help of every command.
const serves = args[0] === "serve" && !args.includes("--help") && !args.includes("-h");
(serves ? runServer(args.slice(1)) : runCore(args)).catch((error: unknown) => {
  console.error("error: internal error:", error);
  process.exit(REFUSED);
});
