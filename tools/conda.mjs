// Environments of conda-forge packages in the per-user cache.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { announce, cache, Failure, findProgram, run } from "./shell.mjs";

/**
 * @typedef {object} Specification
 * @property {string} name
 * @property {string[]} packages
 * @property {string[]} [overrides] Installed afterwards, whatever versions the packages ask for.
 */

export function findInstaller() {
  // The variables are set by shells in which these programs are functions.
  const installer = findProgram("micromamba", "mamba", "conda") ?? process.env.MAMBA_EXE ?? process.env.CONDA_EXE;
  if (installer) return installer;
  throw new Failure(
    "Graphlathe installs its compilers with micromamba, mamba or conda, and none of them is on PATH.\n" +
      "micromamba is one file and needs no root. Get it with\n\n" +
      '  "${SHELL}" <(curl -L micro.mamba.pm/install.sh)\n\n' +
      "then open a new terminal and run this command again.",
  );
}

/** @param {number} pid */
function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/**
 * Runs `job` while no other process does. Each leaves a claim named after its id, so a killed one blocks nobody.
 * @param {string} claims
 * @param {() => void} job
 */
async function exclusively(claims, job) {
  const claim = join(claims, String(process.pid));
  const rival = () => readdirSync(claims).find((pid) => Number(pid) !== process.pid && isRunning(Number(pid)));
  mkdirSync(claims, { recursive: true });
  for (let waited = false; ; waited = true) {
    writeFileSync(claim, "");
    const other = rival();
    if (!other) break;
    rmSync(claim);
    if (!waited) announce(`Waiting for the installation that ${join(claims, other)} claims`);
    await sleep(500 + Math.random() * 1000);
  }
  try {
    job();
  } finally {
    rmSync(claim);
  }
}

/**
 * The folder of an environment, which is installed if need be. Its name follows from the specification.
 * @param {Specification} specification
 */
export async function environment({ name, packages, overrides = [] }) {
  const digest = createHash("sha256").update(JSON.stringify([packages, overrides]));
  const folder = join(cache, `${name}-${digest.digest("hex").slice(0, 10)}`);
  // Written last: a folder without it is what an interrupted installation left.
  const marker = join(folder, ".complete");
  if (existsSync(marker)) return folder;

  const installer = findInstaller();
  const options = ["--yes", "--prefix", folder, "--override-channels", "--channel", "conda-forge"];
  await exclusively(join(cache, "installing"), () => {
    if (existsSync(marker)) return;
    announce(`Installing ${name} into ${folder} (once)`);
    rmSync(folder, { recursive: true, force: true });
    run(installer, ["create", ...options, ...packages]);
    if (overrides.length > 0) run(installer, ["install", ...options, "--no-deps", ...overrides]);
    writeFileSync(marker, "");
  });
  return folder;
}
