// Both commands, with caps on what they may use.
import { spawnSync } from "node:child_process";

import { native, wasm } from "./support.mjs";

/**
 * @typedef {object} Caps
 * @property {number} [seconds] Of the processor, so that a busy machine changes nothing.
 * @property {number} [megabytes] The native command's address space, or the WebAssembly module's memory.
 * @property {number} [fileKilobytes] Writing past this fails, as it does on a full disk.
 */

/**
 * @param {"native" | "wasm"} build
 * @param {Caps} caps
 * @param {string[]} args
 */
export function runCapped(build, { seconds = 60, megabytes = 512, fileKilobytes }, ...args) {
  const limits = ["trap '' XFSZ", `ulimit -t ${String(seconds)}`];
  if (fileKilobytes) limits.push(`ulimit -f ${String(fileKilobytes)}`);
  // Node.js reserves far more addresses than it uses, so there the cap is on pages of 64 kB.
  if (build === "native") limits.push(`ulimit -v ${String(megabytes * 1024)}`);
  const pages = `--wasm-max-mem-pages=${String(megabytes * 16)}`;
  const command = build === "native" ? [native.program] : [wasm.program, pages, ...wasm.first];
  return spawnSync("bash", ["-c", `${limits.join(" && ")} && exec "$@"`, "bash", ...command, ...args], {
    encoding: "utf8",
  });
}
