// Measures the playground in Chromium against its targets. It reads memory from /proc, so it needs Linux.
//
//   npm run build && node tests/bench/page.mjs [--models DIRECTORY] [--trials N] [load] [swin] [transformer] [bert] [large]
//
// DIRECTORY contains swin_t.onnx and bert_base.onnx. By default it is where the acceptance checks keep their models.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";

import { cache, choose } from "../../tools/shell.mjs";
import { transformerText, writeHeavyModel } from "../browser/models.mjs";
import { native } from "../node/support.mjs";
import { open, settled, until, visit } from "./visit.mjs";

/** @typedef {import("./visit.mjs").Playground} Playground */

const { values, positionals } = parseArgs({
  options: {
    models: { type: "string", default: join(cache, "acceptance/models") },
    trials: { type: "string", default: "3" },
  },
  allowPositionals: true,
});
const folder = fs.mkdtempSync(join(tmpdir(), "graphlathe-"));
const downloads = join(folder, "downloads");
fs.mkdirSync(downloads);

/**
 * The frames in a second while the graph is dragged up, a step for each frame.
 * @param {Playground} playground
 */
async function pan({ page }) {
  const nextFrame = () => page.evaluate(() => new Promise(requestAnimationFrame));
  await page.mouse.move(450, 700);
  await page.mouse.down();
  const frames = page.evaluate(async () => {
    let count = 0;
    for (const end = performance.now() + 3000; performance.now() < end; count++)
      await new Promise(requestAnimationFrame);
    return count / 3;
  });
  for (let step = 0, end = Date.now() + 3000; Date.now() < end; step++) {
    await Promise.all([page.mouse.move(450, 400 + Math.abs(300 - ((step * 10) % 600))), nextFrame()]);
  }
  await page.mouse.up();
  return frames;
}

/**
 * The megabytes that a process and its descendants hold, without the files that they have mapped.
 * @param {number | string} pid
 * @returns {number}
 */
function memoryOf(pid) {
  try {
    const [, anonymous, shared] =
      /Pss_Anon:\s+(\d+)[^]*Pss_Shmem:\s+(\d+)/.exec(fs.readFileSync(`/proc/${String(pid)}/smaps_rollup`, "utf8")) ??
      [];
    const tasks = `/proc/${String(pid)}/task`;
    const children = fs
      .readdirSync(tasks)
      .flatMap((task) => fs.readFileSync(`${tasks}/${task}/children`, "utf8").match(/\d+/g) ?? []);
    return children.reduce(
      (sum, child) => sum + memoryOf(child),
      ((Number(anonymous) + Number(shared)) * 1024) / 1e6 || 0,
    );
  } catch {
    return 0; // It has just ended.
  }
}

/**
 * @param {string} what
 * @param {number[]} figures
 * @param {string} unit
 * @param {{ most: number } | { least: number }} target
 */
function report(what, figures, unit, target) {
  const median = figures.toSorted((a, b) => a - b)[figures.length >> 1] ?? NaN;
  const [isMet, bound] =
    "most" in target
      ? [median <= target.most, `at most ${String(target.most)}`]
      : [median >= target.least, `at least ${String(target.least)}`];
  const all = figures.map((figure) => figure.toFixed()).join(", ");
  console.log(`${isMet ? "met   " : "MISSED"} ${what}: ${median.toFixed()} ${unit} (${bound}; median of ${all})`);
  if (!isMet) process.exitCode = 1;
}

/**
 * @template T
 * @param {string} name
 * @param {(playground: Playground) => Promise<T>} measure
 */
async function trials(name, measure) {
  /** @type {T[]} */
  const results = [];
  /** @type {number[]} */
  const tasks = [];
  for (let trial = 0; trial < Number(values.trials); trial++) {
    await visit(downloads, async (playground) => {
      results.push(await measure(playground));
      tasks.push((await settled(playground)).longestTask);
    });
  }
  report(`${name}, longest task (0 is under 50)`, tasks, "ms", { most: 100 });
  return results;
}

/**
 * @param {string} name
 * @param {string} path
 */
async function drawAndPan(name, path) {
  const results = await trials(name, async (playground) => {
    const times = await open(playground, [path]);
    await playground.status(/Verified/);
    return { ...times, frames: await pan(playground) };
  });
  const all = (/** @type {"first" | "drawn" | "frames"} */ key) => results.map((result) => result[key]);
  report(`${name}, drawn`, all("first"), "ms", { most: 1000 });
  report(`${name}, optimized and its result drawn too`, all("drawn"), "ms", { most: 1000 });
  report(`${name}, panning`, all("frames"), "frames/s", { least: 50 });
}

/** @type {Record<string, () => Promise<void>>} */
const CASES = {
  async load() {
    const times = await trials("first example", async (playground) => (await settled(playground)).drawn);
    report("first example, drawn", times, "ms", { most: 1000 });
  },
  swin: () => drawAndPan("swin_t", join(values.models, "swin_t.onnx")),
  async transformer() {
    const path = join(folder, "transformer.onnx");
    fs.writeFileSync(`${path}txt`, transformerText(125));
    native.succeed(`${path}txt`, path, "--max-rewrites", "0");
    await drawAndPan("5,000 nodes", path);
  },
  async bert() {
    const path = join(values.models, "bert_base.onnx");
    const times = await trials("bert_base", async (playground) => (await open(playground, [path])).ready);
    report("bert_base, ready to download", times, "ms", { most: 3000 });
  },
  async large() {
    const [model = "", data = ""] = writeHeavyModel(join(folder, "large.onnx"), 12, 8192);
    const names = ["large.optimized.onnx", "large.optimized.onnx.data"];
    const extra = await visit(downloads, async (playground) => {
      await playground.status(/Verified/);
      const pid = playground.page.browser().process()?.pid ?? NaN;
      const before = memoryOf(pid);
      let peak = before;
      const sampler = setInterval(() => (peak = Math.max(peak, memoryOf(pid))), 100).unref();
      await open(playground, [model, data]);
      await playground.click("Download");
      await until(() => names.every((name) => fs.existsSync(join(downloads, name))));
      clearInterval(sampler);
      return peak - before;
    });
    native.succeed(model, join(folder, "large.optimized.onnx"));
    for (const name of names) execFileSync("cmp", [join(folder, name), join(downloads, name)]);
    report("3 GiB downloaded, equal to the command's, extra memory", [extra], "MB", { most: 500 });
  },
};

try {
  for (const [, measure] of choose(CASES, positionals)) await measure();
} finally {
  fs.rmSync(folder, { recursive: true });
}
