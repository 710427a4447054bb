// A full disk, a kill and a lack of memory leave the input and any earlier output whole.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { describe, test } from "node:test";
import { setImmediate as tick } from "node:timers/promises";

import { runCapped } from "./caps.mjs";
import { native, scratch, wasm, weightyText, writeExternalModel, writeHollowModel } from "./support.mjs";

const REFUSED = 2;

/**
 * What tells the files of a folder from any others: the bytes of a small one, or the identity of a large one.
 * @param {(name?: string) => string} at
 */
function snapshot(at) {
  const describe = (/** @type {string} */ path) => {
    const { size, ino, mtimeNs } = fs.statSync(path, { bigint: true });
    return size < 2 ** 22 ? fs.readFileSync(path) : { size, ino, mtimeNs };
  };
  return new Map(fs.readdirSync(at()).map((name) => [name, describe(at(name))]));
}

for (const build of /** @type {const} */ (["native", "wasm"])) {
  const { program, first, succeed } = { native, wasm }[build];

  describe(`the ${build} command`, () => {
    test("changes nothing when the disk fills", (t) => {
      const at = scratch(t);
      fs.writeFileSync(at("text.onnxtxt"), weightyText());
      succeed(at("text.onnxtxt"), at("inline.onnx"), "--passes", "infer-shapes");
      const external = writeExternalModel(at).model;
      succeed(external, at("earlier.onnx"));
      fs.writeFileSync(at("report.json"), "an earlier report");
      const before = snapshot(at);

      /** @type {string[][]} */
      const jobs = [
        [at("inline.onnx"), at("inline.onnx")],
        [at("inline.onnx"), at("text.onnxtxt")],
        [at("inline.onnx"), at("new.onnx"), "--report", at("report.json")],
        [external, external],
        [external, at("earlier.onnx")],
      ];
      // The first write fails, or only the last.
      for (const fileKilobytes of [100, 1100]) {
        for (const args of jobs) {
          const { status, stderr } = runCapped(build, { fileKilobytes }, ...args);
          assert.equal(status, REFUSED, stderr);
          assert.match(stderr, /^error: cannot write[^]*too large/i);
          assert.deepEqual(snapshot(at), before);
        }
      }
    });

    test("changes nothing when memory runs out while it writes", (t) => {
      const at = scratch(t);
      // The Transpose is folded, and computed only when its turn comes to be written.
      const model = writeHollowModel(at, [8192, 8192], "Transpose");
      succeed(writeExternalModel(at).model, at("earlier.onnx"));
      const before = snapshot(at);
      for (const out of [model, at("earlier.onnx")]) {
        const { status, stderr } = runCapped(build, { megabytes: 128 }, model, out);
        assert.equal(status, REFUSED, stderr);
        assert.match(stderr, /^error: out of memory/);
        assert.deepEqual(snapshot(at), before);
      }
    });

    for (const out of ["hollow.onnx", "earlier.onnx"]) {
      test(`leaves only temporary files when it is killed while it writes ${out}`, async (t) => {
        const at = scratch(t);
        const model = writeHollowModel(at, [16384, 32768], "Identity");
        const small = writeExternalModel(at).model;
        succeed(small, at("earlier.onnx"));
        const before = snapshot(at);

        const child = spawn(program, [...first, model, at(out)], { stdio: "ignore" });
        const ended = once(child, "exit");
        const written = () => fs.statSync(at(`${out}.data.0.tmp`), { throwIfNoEntry: false })?.size;
        while (!written() && child.exitCode === null) await tick();
        child.kill("SIGKILL");
        assert.deepEqual(await ended, [null, "SIGKILL"]);
        assert.deepEqual(new Map([...snapshot(at)].filter(([name]) => !name.endsWith(".tmp"))), before);

        // What it left is in nobody's way.
        succeed(small, at(out));
        succeed("compare", small, at(out));
      });
    }
  });
}
