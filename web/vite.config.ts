import { defineConfig } from "vite";

import { licenses } from "../tools/licenses.mjs";
import { manual } from "../tools/manual/plugin.mjs";
import { contentSecurityPolicy } from "./csp.js";
import { precache } from "./precache.js";

export default defineConfig({
  // Relative addresses let the site work under any path.
  base: "./",
  plugins: [manual(), licenses("workbox-core"), contentSecurityPolicy, precache],
  worker: { format: "es" },
  build: {
    outDir: "../build/site",
    emptyOutDir: true,
    modulePreload: false,
    rolldownOptions: { checks: { bundlerTimings: false } },
  },
});
