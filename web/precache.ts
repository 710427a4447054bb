// Writes the service worker that keeps the whole site, the manual included, for use offline.
import { join } from "node:path";

import type { Plugin } from "vite";
import { generateSW } from "workbox-build";

export const precache: Plugin = {
  name: "precache",
  async writeBundle({ dir = "" }) {
    const { warnings } = await generateSW({
      globDirectory: dir,
      globPatterns: ["**/*"],
      swDest: join(dir, "service-worker.js"),
      maximumFileSizeToCacheInBytes: 2 ** 24,
      dontCacheBustURLsMatching: /^assets\//,
      ignoreURLParametersMatching: [/./],
      inlineWorkboxRuntime: true,
      sourcemap: false,
      // The first visit is served at once. A new version waits until the open tabs, which need the old files, close.
      clientsClaim: true,
      skipWaiting: false,
    });
    if (warnings.length > 0) this.error(warnings.join("\n"));
  },
};
