// Runs the fenced blocks of the manual and the README, as docs/writing-docs.md describes.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";

import { inspect } from "graphlathe";

import { blockOf } from "../../tools/manual/blocks.mjs";
import { parse, readChapters, readManual } from "../../tools/manual/pages.mjs";
import { filesIn, root } from "../../tools/shell.mjs";
import { checkExcerpt, checkLiveGraph, checkOutput } from "./docs/checks.mjs";
import { writeFixtures } from "./docs/fixtures.mjs";
import { readJson, scratch } from "./support.mjs";

/** @typedef {import("../../tools/manual/blocks.mjs").Block} Block */

const { scripts } = /** @type {{ scripts: object }} */ (readJson(join(root, "package.json")));
const SCRIPT_LINE = /^npm (?:run (\S+)|(start|test)\b).*$/gm;

/** The blocks of one page, which share a folder. */
class Session {
  printed = "";
  program = "";

  /** @param {string} folder */
  constructor(folder) {
    this.folder = folder;
    writeFixtures(folder);
  }

  /** @param {Block} block */
  async check(block) {
    const { language, marks, code } = block;
    const [file, from, by] = ["file", "from", "by"].map((mark) => marks.get(mark));
    if (file) fs.writeFileSync(join(this.folder, file), code);

    if (from) checkExcerpt(code, from);
    else if (by) assert(fs.existsSync(join(root, by)), `there is no ${by}`);
    else if (marks.has("live")) await checkLiveGraph(block);
    else if (marks.has("output")) checkOutput(code, this.printed);
    else if (language === "onnxtxt") await inspect(new TextEncoder().encode(code));
    else if (language === "json") JSON.parse(code);
    else if (file) return;
    else if (language === "sh") this.runShell(block);
    else if (language === "js") this.runModule(block);
    else assert.equal(language, "text", "nothing tests this block; see docs/writing-docs.md");
  }

  /** @param {Block} block */
  runShell(block) {
    // The project's own scripts are what runs this test.
    for (const [line, name, shortcut] of block.code.matchAll(SCRIPT_LINE)) {
      assert((name ?? shortcut ?? "") in scripts, `package.json has no script for: ${line}`);
    }
    this.run(block, "bash", ["-e", "-o", "pipefail", "-c", block.code.replace(SCRIPT_LINE, "")]);
  }

  /** @param {Block} block */
  runModule(block) {
    this.program = (block.marks.has("continued") ? this.program : "") + block.code;
    fs.writeFileSync(join(this.folder, "snippet.mjs"), this.program);
    this.run(block, process.execPath, ["snippet.mjs"]);
  }

  /**
   * @param {Block} block
   * @param {string} program
   * @param {string[]} args
   */
  run(block, program, args) {
    const PATH = [join(this.folder, "bin"), dirname(process.execPath), process.env.PATH].join(delimiter);
    const env = { ...process.env, PATH, npm_config_offline: "true", NO_COLOR: "1" };
    const { status, stdout, stderr } = spawnSync(program, args, { cwd: this.folder, env, encoding: "utf8" });
    this.printed = stdout + stderr;
    assert.equal(status !== 0, block.marks.has("fails"), `the exit status is ${String(status)}\n${this.printed}`);
  }
}

for (const file of ["README.md", ...filesIn("docs", /\.md$/)]) {
  const blocks = parse(file)
    .filter(({ type }) => type === "fence")
    .map(blockOf);
  if (blocks.length === 0) continue;
  test(`the blocks of ${file} hold`, async (t) => {
    const session = new Session(scratch(t)());
    /** @type {string[]} */
    const failures = [];
    for (const block of blocks) {
      await session.check(block).catch((/** @type {unknown} */ error) => {
        failures.push(`${file}:${String(block.line)}: ${String(error)}`);
      });
    }
    assert(failures.length === 0, failures.join("\n\n"));
  });
}

test("the contents list each page once", () => {
  const listed = readChapters().flatMap(({ links }) => links.map(({ path }) => path));
  const written = readManual().pages.filter(({ path }) => !path.startsWith("source/"));
  assert.deepEqual(["index.html", ...listed].sort(), written.map(({ path }) => path).sort());
});

test("the architecture page lists the core's folders in the order of their includes", () => {
  const page = fs.readFileSync(join(root, "docs/architecture.md"), "utf8");
  const layers = page.match(/(?<=^\| `core\/)\w+/gm) ?? [""];
  assert.deepEqual(layers.toSorted(), fs.readdirSync(join(root, "core")).sort());
  for (const [index, layer] of layers.entries()) {
    const upward = new RegExp(`^#include "(${layers.slice(index + 1).join("|")})/`, "m");
    for (const file of filesIn(`core/${layer}`, /\.(cpp|h)$/)) {
      assert(!upward.test(fs.readFileSync(join(root, file), "utf8")), `${file} includes a later folder`);
    }
  }
});
