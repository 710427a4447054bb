// Bundles the command into one file, and its server into another.
import { fileURLToPath } from "node:url";

import { defineConfig } from "vite";

import { licenses } from "../tools/licenses.mjs";

export default defineConfig({
  plugins: [licenses()],
  // The package depends on no other.
  ssr: { noExternal: true },
  resolve: { alias: { "./core.js": fileURLToPath(new URL("../build/wasm/core.js", import.meta.url)) } },
  build: {
    ssr: "src/command.ts",
    target: "node26",
    // Node.js parses it at every start.
    minify: true,
    outDir: "../build/package",
    emptyOutDir: false,
    rolldownOptions: { output: { format: "cjs", entryFileNames: "command.cjs", chunkFileNames: "[name].cjs" } },
  },
});
