// The playground, from opening a model to downloading the result.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { EXAMPLE, native, writeExternalModel } from "../node/support.mjs";
import { isChromium } from "./browser.mjs";
import { transformerText, writeHeavyModel } from "./models.mjs";
import { HEADER, openPlayground, sample } from "./playground.mjs";

test("models in, results out", async (t) => {
  const { playground, page, at } = await openPlayground(t);

  /**
   * What the native command writes for a model, under these names.
   * @param {string} model
   * @param {[string, ...string[]]} names
   */
  function expected(model, ...names) {
    const folder = fs.mkdtempSync(at("native"));
    native.succeed(model, `${folder}/${names[0]}`);
    return names.map((name) => fs.readFileSync(`${folder}/${name}`));
  }

  await t.test("opens on a worked example, with one status, one file input and one Download", async () => {
    await playground.status(/^convolutions\.onnxtxt Verified largest error \d/);
    await playground.drawn();
    assert.match(
      await playground.text(".summary"),
      /Nodes \S+ 11 → 7 Transposes −50% 4 → 2 Casts same 0 Size .* FLOPs .*N/,
    );
    for (const selector of ["pierce/[role=status], output", "pierce/input[type=file]", "text/Download"]) {
      assert.equal((await page.$$(selector)).length, 1, selector);
    }
  });

  await t.test("gives for each sample what the native command writes", async () => {
    const titles = {
      attention: "Dynamic attention",
      casts: "Cast chain",
      loop: "Loop",
      convolutions: "NHWC convolutions",
    };
    for (const [stem, title] of Object.entries(titles)) {
      await playground.click(title);
      await playground.status(new RegExp(`^${stem}\\.onnxtxt Verified`));
      assert.match(await playground.text(".summary"), /^Nodes −\d/);
      const name = `${stem}.optimized.onnx`;
      assert.deepEqual(await playground.download(name), expected(sample(`${stem}.onnxtxt`), name));
    }
  });

  await t.test("optimizes a chosen binary model of a thousand nodes, and reports on it", async () => {
    fs.writeFileSync(at("deep.onnxtxt"), transformerText(25));
    native.succeed(at("deep.onnxtxt"), at("Tiefes Modell.ONNX"), "--max-rewrites", "0");
    await playground.choose(at("Tiefes Modell.ONNX"));
    await playground.status(/^Tiefes Modell\.ONNX Verified/);
    await playground.drawn();
    const name = "Tiefes Modell.optimized.onnx";
    assert.deepEqual(await playground.download(name), expected(at("Tiefes Modell.ONNX"), name));
    await playground.tab("Report");
    await playground.shows("#panel-Report", /Identity 25 0.*Rewrites.*drop-identity.*Checked on in_0/);
    await playground.tab("Models");
  });

  await t.test("saves megabytes that are part slices of the file and part new weights", async () => {
    const layers = Array.from({ length: 24 }, (_, i) => i);
    const elements = (i) => Array.from({ length: 160 * 160 }, (_, k) => ((k * (i + 3)) % 29) / 2048);
    const weights = layers.map((i) => `float[160,160] w${i} = {${elements(i)}}`);
    const factor = (i) => `u${i} = ${i % 2 ? "Transpose" : "Identity"} (w${i})`;
    const nodes = layers.map((i) => `${factor(i)} m${i} = MatMul (v${i}, u${i}) v${i + 1} = Tanh (m${i})`);
    const graph = `g (float[1,160] v0) => (float[1,160] v24) <${weights}> { ${nodes.join(" ")} }`;
    fs.writeFileSync(at("mixed.onnxtxt"), `${HEADER} ${graph}`);
    native.succeed(at("mixed.onnxtxt"), at("mixed.onnx"), "--max-rewrites", "0");
    await playground.choose(at("mixed.onnx"));
    await playground.status(/^mixed\.onnx Verified/);
    const name = "mixed.optimized.onnx";
    assert.deepEqual(await playground.download(name), expected(at("mixed.onnx"), name));
  });

  await t.test("says why a result is not checked, and still gives it", async () => {
    const header = '<ir_version: 9, opset_import: ["" : 18, "vendor" : 1]>';
    await playground.drop("plugin.onnxtxt", `${header} g (float[3] x) => (float[3] y) { y = vendor.Secret (x) }`);
    await playground.status(/^plugin\.onnxtxt Not checked .*Secret/);
    assert.match(String(await playground.download("plugin.optimized.onnx")), /Secret/);
  });

  await t.test("offers a model that is too large to check by itself", async () => {
    await playground.choose(...writeHeavyModel(at("heavy.onnx"), 3, 8192));
    await playground.status(/^heavy\.onnx Not checked .*805 MB/);
    assert.match(await playground.text("main"), /Check now Download .*heavy\.optimized\.onnx\.data \(805 MB\)/);
    await playground.tab("Text");
    await playground.shows("#panel-Text", /too large/);
    await playground.tab("Models");
  });

  const external = writeExternalModel(at);
  /** @type {[string, string]} */
  const pair = ["external.optimized.onnx", "external.optimized.onnx.data"];

  await t.test("asks for a missing data file, and takes it later or together with the model", async () => {
    for (const files of [[at(external.location)], [at(external.location), external.model]]) {
      await playground.choose(external.model);
      await playground.status(/^external\.onnx Not optimized/);
      await playground.shows(".failure", /external\.onnx\.data.*drop the data files now/);
      await playground.choose(...files);
      await playground.status(/^external\.onnx Verified/);
      assert.deepEqual(await playground.download(...pair), expected(external.model, ...pair));
    }
  });

  // Two models whose data files have one name, and a third whose data file lies deeper.
  for (const folder of ["zoo/a", "zoo/b", "zoo/c/w"]) fs.mkdirSync(at(folder), { recursive: true });
  writeExternalModel((name) => at(`zoo/a/${name}`), 16);
  writeExternalModel((name) => at(`zoo/b/${name}`), 4096);
  const deeper = fs.readFileSync(external.model, "latin1").replace(external.location, "w/ternal.onnx.data");
  fs.writeFileSync(at("zoo/c/external.onnx"), deeper, "latin1");
  fs.copyFileSync(at(external.location), at("zoo/c/w/ternal.onnx.data"));

  async function assertOpensEachOfZoo() {
    await playground.shows("#panel-Models", /in zoo\/a\/.*in zoo\/b\/.*in zoo\/c\//);
    for (const folder of ["a", "b", "c"]) {
      await page.click(`#panel-Models ::-p-text(in zoo/${folder}/)`);
      await playground.status(/^external\.onnx Verified/);
      assert.deepEqual(await playground.download(...pair), expected(at(`zoo/${folder}/external.onnx`), ...pair));
    }
  }

  await t.test("takes a folder, and finds each model's data by its relative path", async () => {
    if (isChromium) {
      const client = await page.createCDPSession();
      const data = { items: [], files: [at("zoo")], dragOperationsMask: 1 };
      for (const type of /** @type {const} */ (["dragEnter", "dragOver", "drop"])) {
        await client.send("Input.dispatchDragEvent", { type, x: 700, y: 400, data });
      }
    } else {
      // Firefox cannot be made to drop or choose a folder, so it gets the files with the paths that it would give them.
      const paths = fs
        .readdirSync(at("zoo"), { recursive: true, encoding: "utf8" })
        .filter((path) => path.includes("."));
      const give = (/** @type {string[]} */ paths) => {
        const listener = () => {
          const files = document.querySelector("input")?.files ?? [];
          paths.forEach((path, i) => Object.defineProperty(files[i], "webkitRelativePath", { value: `zoo/${path}` }));
        };
        addEventListener("change", listener, { capture: true, once: true });
      };
      await page.evaluate(give, paths);
      await playground.choose(...paths.map((path) => at(`zoo/${path}`)));
    }
    await assertOpensEachOfZoo();
  });

  await t.test("saves nothing once a file has been cut short, and gives the command line", async () => {
    await playground.choose(external.model, at(external.location));
    await playground.status(/^external\.onnx Verified/);
    fs.truncateSync(at(external.location), 1000);
    await playground.saves(async () => {
      await playground.click("Download");
      await playground.status(/^external\.onnx Not saved/);
    });
    await playground.shows(".failure", /nothing was saved.*graphlathe external\.onnx external\.optimized\.onnx/);
  });

  await t.test("tells of unsound files what the command tells, and goes on", async () => {
    native.succeed(EXAMPLE, at("whole.onnx"));
    const unsound = {
      "empty.onnx": "",
      "cut.onnx": fs.readFileSync(at("whole.onnx")).subarray(0, 150),
      "pointer.onnx": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
      "page.onnx": "<!DOCTYPE html><html><body>Not found</body></html>",
      "cycle.onnxtxt": `${HEADER} g (float[3] x) => (float[3] y) { a = Add (x, y) y = Neg (a) }`,
      "syntax.onnxtxt": `${HEADER} g (float[3] x) => (float[3] y) { y = Neg x }`,
    };
    for (const [name, content] of Object.entries(unsound)) {
      fs.writeFileSync(at(name), content);
      await playground.choose(at(name));
      await playground.status(new RegExp(`^${name} Not optimized`));
      const shown = await page.$$eval(".failure .problem :is(p, dd)", (parts) => parts.map((part) => part.textContent));
      const { status, stderr } = native.attempt(at(name), at("out.onnx"));
      assert.equal(status, 2);
      const rest = shown.reduce((told, part) => told.replace(part, ""), stderr.replaceAll(`${at()}/`, ""));
      assert.match(rest, /^(error|cause|remedy|[:\s])*$/, `the page says ${shown.join(" | ")}`);
      assert(await page.$eval(".primary", (download) => download.hasAttribute("disabled")));
    }
    await playground.choose(EXAMPLE);
    await playground.status(/^cluttered\.onnxtxt Verified/);
  });

  await t.test("shows names as text", async () => {
    const markup = "<img src=x><i>";
    const model = `${HEADER} g (float[1,2,2,2] "${markup}") => (float[1,2,2,2] y) { y = Transpose ("${markup}") }`;
    await playground.drop(`${markup}.onnxtxt`, model.replace("float[1,2,2,2] y", "float[2,2,2,1] y"));
    await playground.status(/^<img src=x><i>\.onnxtxt Verified/);
    for (const tab of ["Options", "Report"]) {
      await playground.tab(tab);
      await playground.shows(`#panel-${tab}`, /<img src=x><i>/);
    }
    await playground.drop("undefined.onnxtxt", model.replace(`Transpose ("${markup}`, `Relu ("${markup}2`));
    await playground.shows(".failure", /<img src=x><i>2/);
    assert.deepEqual(await page.$$('pierce/img[src="x"], i'), []);
  });
});
