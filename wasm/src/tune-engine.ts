// Settings of V8 for a process that compiles the module, does one job and ends. A library must not change them.
import { setFlagsFromString } from "node:v8";

// Flags come and go with V8's releases, and a wrong mix crashes it. Node.js 26 keeps this one throughout.
const TESTED_RELEASE = "14.6.";

const FLAGS = [
  // Check a function when it is compiled: most never are.
  "--wasm-lazy-validation",
  // Compile the functions that every job calls at once, on all cores. tools/compile-hints.mjs lists them.
  "--experimental-wasm-compilation-hints",
  // The C++ compiler has inlined already, and counting calls slows the first code. The three only go together.
  "--no-wasm-inlining",
  "--no-wasm-inlining-call-indirect",
  "--no-wasm-deopt",
];
// Fifteen times the default. Optimizing a function that is about to be done with takes a core, and delays the exit.
const LATE_TIER_UP = "--wasm-tiering-budget=200000000";

/** To be called before any WebAssembly is compiled. A job that runs a model needs its kernels optimized early. */
export function tuneEngine(runsModel: boolean): void {
  if (!process.versions.v8.startsWith(TESTED_RELEASE)) return;
  setFlagsFromString((runsModel ? FLAGS : [...FLAGS, LATE_TIER_UP]).join(" "));
}
