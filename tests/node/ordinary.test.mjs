// Models and options as people store and type them.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { native, scratch, wasm, writeExternalModel } from "./support.mjs";

const MODEL = `<ir_version: 9, opset_import: ["" : 18]>
g (float[N,4] image) => (float[N,4] y) {
  y = Neg (custom)  # Out of order.
  custom = Plugin_TRT <k = 1> (copy)
  copy = Identity (image)
}
`;

/** @param {string} text */
const asOnWindows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

for (const [build, { attempt, succeed }] of Object.entries({ native, wasm })) {
  test(`${build}: takes a path in any case and script, with its data, and writes over it`, (t) => {
    const at = scratch(t);
    fs.mkdirSync(at("Mön 模型"));
    const { model, weights } = writeExternalModel((name) => at(`Mön 模型/${name}`));
    const path = at("Mön 模型/Моя Model.ONNX");
    fs.renameSync(model, path);
    succeed(path, path);
    assert.deepEqual(fs.readFileSync(`${path}.data`), weights);
    succeed(path, at("Out Ü.OnnxTxt"));
    assert.match(fs.readFileSync(at("Out Ü.OnnxTxt"), "utf8"), /y = Add \(x, w\)/);
  });

  test(`${build}: reads text and options from Windows, unsorted nodes and a plugin op`, (t) => {
    const at = scratch(t);
    fs.writeFileSync(at("in.onnxtxt"), asOnWindows(MODEL));
    fs.writeFileSync(at("options.json"), asOnWindows('{\n"inputShapes": {"image": [2, 4]}\n}\n'));
    succeed(at("in.onnxtxt"), at("out.onnxtxt"), "--options", at("options.json"));
    const written = fs.readFileSync(at("out.onnxtxt"), "utf8");
    assert.match(written, /float\[2,4\] image[^]*{\n +custom = Plugin_TRT <k = 1> \(image\)\n +y = Neg \(custom\)\n}/);
  });

  test(`${build}: leaves the ops of a newer opset alone, and says so`, (t) => {
    const at = scratch(t);
    fs.writeFileSync(at("in.onnxtxt"), MODEL.replace("18", "99"));
    const { status, stderr } = attempt(at("in.onnxtxt"), at("out.onnxtxt"));
    assert.equal(status, 0);
    assert.match(stderr, /warning: opset 99 is newer than/);
    assert.match(fs.readFileSync(at("out.onnxtxt"), "utf8"), /"" : 99[^]*Identity/);
  });

  test(`${build}: offers the nearest name for a misspelt one`, (t) => {
    const at = scratch(t);
    const [model, out] = [at("in.onnxtxt"), at("out.onnx")];
    fs.writeFileSync(model, MODEL);
    fs.writeFileSync(at("options.json"), '{"input-shape": {}}');
    /** @type {[string[], string][]} */
    const mistakes = [
      [["inspekt", model], 'did you mean "inspect"?'],
      [["optimize", model, out], "usage: graphlathe IN OUT"],
      [[model, "-o", out], "usage: graphlathe IN OUT"],
      [[model, out, "--chek"], 'did you mean "--check"?'],
      [[model, out, "--options", at("options.json")], 'did you mean "inputShapes"?'],
      [[model, out, "--skip", "fold_constants"], 'did you mean "fold-constants"?'],
      [[model, out, "--input-shape", "Image:1,4"], 'did you mean "image"?'],
      [[model, out, "--input-shape", "image=1,4"], "put a colon"],
    ];
    for (const [args, remedy] of mistakes) {
      const { status, stderr } = attempt(...args);
      assert.equal(status, 2);
      assert.ok(stderr.includes(`remedy: ${remedy}`), stderr);
    }
    assert.ok(!fs.existsSync(out));
  });
}
