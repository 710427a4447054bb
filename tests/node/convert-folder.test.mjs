// The example that converts a folder.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";

import { root } from "../../tools/shell.mjs";
import { EXAMPLE, native, scratch, writeExternalModel } from "./support.mjs";

test("examples/convert-folder.mjs writes what the command does, and goes on after a damaged model", (t) => {
  const [from, to, wanted] = [scratch(t), scratch(t), scratch(t)];
  fs.writeFileSync(from("damaged.onnx"), "");
  fs.writeFileSync(from("notes.txt"), "no model");
  fs.cpSync(EXAMPLE, from("more/text.onnxtxt"));
  const external = writeExternalModel(from).model;

  const args = ["examples/convert-folder.mjs", from(), to()];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: root, encoding: "utf8" });
  assert.equal(status, 2);
  assert.match(stderr, /^damaged\.onnx is refused: the file is empty/);
  assert.match(stdout, /text\.onnxtxt: 8 -> \d nodes/);

  fs.mkdirSync(wanted("more"));
  native.succeed(external, wanted("external.onnx"));
  native.succeed(EXAMPLE, wanted("more/text.onnxtxt.onnx"));
  const files = ["external.onnx", "external.onnx.data", "more/text.onnxtxt.onnx"];
  assert.deepEqual(fs.readdirSync(to(), { recursive: true }).sort(), [...files, "more"].sort());
  for (const name of files) assert.deepEqual(fs.readFileSync(to(name)), fs.readFileSync(wanted(name)), name);
});
