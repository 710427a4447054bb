// The playground's editors, options and links.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { deflateSync, inflateSync } from "node:zlib";

import { root } from "../../tools/shell.mjs";
import { manifest, native } from "../node/support.mjs";
import { HEADER, openPlayground, sample, until } from "./playground.mjs";

const NEGATIONS = `${HEADER}
g (float[N] x) => (float[N] y) {
  copy = Identity (x)
  a = Neg (copy)
  b = Sin (a)
  y = Identity (b)
}`;

/** A module with one rule for Sin, whose rewrite has this body. */
const sinRule = (/** @type {string} */ body) => `import { any, op, rule } from "graphlathe";
export default rule({ name: "my-rule", pattern: op("Sin", any("x")).as("y"), rewrite({ x, y }, rw) { ${body} } });`;

/** Written as docs/playground.md describes it, and not with the page's own code. */
const fragment = (/** @type {unknown} */ shared) => `#v1=${deflateSync(JSON.stringify(shared)).toString("base64url")}`;

test("editing and sharing", async (t) => {
  // Firefox reports as errors the two requests that a rule below is kept from making.
  const provoked = /Content-Security-Policy: .* blocked .* at \S+\/(fetch|import) /;
  const { playground, page, site, at } = await openPlayground(t, { provoked });

  /**
   * Waits until the editor of a tab shows an error, and returns it with the text that is underlined.
   * @param {string} tab
   */
  async function inlineError(tab) {
    const message = await page.waitForSelector(`#panel-${tab} >>> .cm-problem-message`);
    const marked = await page.$$eval(`#panel-${tab} >>> .cm-problem`, (parts) => parts.map((part) => part.textContent));
    return `${marked.join("")}: ${String(await message?.evaluate((element) => element.textContent))}`;
  }

  /**
   * Runs the command line that the page shows in a shell, and demands that it writes what the page downloads.
   * @param {string} result
   * @param {string[]} inputs The files that the page offers for it.
   */
  async function assertCommandAgrees(result, inputs, program = join(root, "build/native/graphlathe")) {
    await playground.status(/Verified/);
    const folder = fs.mkdtempSync(at("shell"));
    for (const name of inputs) {
      const [content = ""] = await playground.saves(() => playground.click(`Save ${name}`), name);
      fs.writeFileSync(join(folder, name), content);
    }
    // As if the package were installed here.
    fs.mkdirSync(join(folder, "node_modules"));
    fs.symlinkSync(root, join(folder, "node_modules/graphlathe"));
    const command = await page.$eval(".equivalent code", (code) => code.textContent);
    execFileSync("bash", ["-c", `graphlathe() { ${program} "$@"; }; ${command}`], { cwd: folder });
    assert.deepEqual(fs.readdirSync(folder).sort(), [...inputs, result, "node_modules"].sort());
    assert.deepEqual(await playground.download(result), [fs.readFileSync(join(folder, result))]);
  }

  /** @param {string} hash */
  async function visit(hash) {
    await page.goto("about:blank");
    await page.goto(site.url + hash);
  }

  await t.test("has controls for shapes, layouts, precision, target and opset", async () => {
    await playground.tab("Options");
    await page.waitForSelector('[aria-label="Shape of image"]');
    await page.type('[aria-label="Shape of image"]', "1, 8, 8, 2\n");
    await page.select('[aria-label="Layout of image"]', "nchw");
    await page.select('[aria-label="Layout of features"]', "nchw");
    await playground.shows(".summary", /Transposes −100% 4 → 0/);
    const newest = Number(await page.$eval("[aria-label=Opset] option:last-child", (option) => option.value));
    const takes = (opset) => native.attempt(sample("casts.onnxtxt"), at("newest.onnx"), "--opset", opset).status === 0;
    assert.deepEqual([takes(newest), takes(newest + 1)], [true, false]);
    await page.select("[aria-label=Opset]", "21");
    await page.select("[aria-label=Precision]", "fp16");
    await playground.shows(".summary", /Casts new 0 → \d/);
    await page.select("[aria-label=Target]", "ort-cpu");
    assert.match(
      await playground.text(".equivalent code"),
      /--input-shape image:1,8,8,2 --input-layout image:nchw --output-layout features:nchw --opset 21 --precision fp16 --target ort-cpu$/,
    );
    await assertCommandAgrees("convolutions.optimized.onnx", ["convolutions.onnxtxt"]);
  });

  await t.test("names a shape that cannot work, and recovers", async () => {
    await playground.click("Reset all");
    await page.type('[aria-label="Shape of image"]', "1,8\n");
    await playground.shows(".failure", /image/);
    await playground.click("Reset all");
    await playground.status(/Verified/);
    assert.equal(
      await playground.text(".equivalent code"),
      "graphlathe convolutions.onnxtxt convolutions.optimized.onnx",
    );
  });

  await t.test("turns passes off and on, and reorders them", async () => {
    await page.click(".passes [name=place-transposes]");
    await playground.shows(".summary", /Transposes same 4/);
    await playground.click("Move fold-scales up");
    await playground.click("Move fold-scales up");
    const order = /--skip place-transposes --order fold-scales,absorb-pads,simplify-products$/;
    await playground.shows(".equivalent code", order);
    await assertCommandAgrees("convolutions.optimized.onnx", ["convolutions.onnxtxt"]);

    await playground.click("Reset all");
    await playground.click("None");
    await playground.shows(".summary", /Nodes same 11/);
    await assertCommandAgrees("convolutions.optimized.onnx", ["convolutions.onnxtxt"]);
    await page.click(".passes [name=place-transposes]");
    await playground.shows(".equivalent code", /--passes place-transposes$/);
    await playground.shows(".summary", /Nodes \S+ 11 → 9/);
    await playground.click("Reset all");
  });

  await t.test("runs the rule that it starts with, as --plugin does", async () => {
    await playground.tab("Rules");
    await page.click("#panel-Rules input");
    await playground.shows(".summary", /Nodes \S+ 11 → 6/);
    const command = `${process.execPath} ${join(root, manifest.bin.graphlathe)}`;
    await assertCommandAgrees("convolutions.optimized.onnx", ["convolutions.onnxtxt", "rules.mjs"], command);
    await page.click("#panel-Rules input");
    await playground.shows(".summary", /Nodes \S+ 11 → 7/);
  });

  await t.test("highlights text, follows edits, and shows errors where they are", async () => {
    await playground.write("Text", NEGATIONS.replace("Neg (copy)", "Neg copy"));
    assert.match(await inlineError("Text"), /^copy: .*expected/);
    await playground.status(/Not optimized/);

    await playground.write("Text", NEGATIONS.replace("Sin (a)", "Sin (nowhere)"));
    await playground.shows(".failure", /nowhere/);
    assert.match(await inlineError("Text"), /^nowhere: .*not defined/);

    await playground.write("Text", NEGATIONS);
    await playground.shows(".summary", /Nodes \S+ 4 → 2/);
    assert.equal(await page.$("#panel-Text >>> .cm-problem-message"), null);
    const colours = await page.$$eval("#panel-Text >>> .cm-line span", (tokens) =>
      Object.fromEntries(tokens.map((token) => [token.textContent, getComputedStyle(token).color])),
    );
    assert.equal(new Set([colours.Neg, colours.float, colours["9"]]).size, 3);
    assert.equal(colours.Neg, colours.Sin);
  });

  await t.test("keeps edited text when another model is opened", async () => {
    await playground.tab("Models");
    await playground.click("Cast chain");
    await playground.status(/^casts/);
    await playground.click("convolutions.onnxtxt");
    await playground.shows(".summary", /Nodes \S+ 4 → 2/);
  });

  await t.test("finds the rewrite at fault when a rule is wrong", async () => {
    await playground.write("Rules", sinRule('return rw.replace(y, rw.make("Cos", [x]));'));
    await playground.status(/Differs from rewrite \d, my-rule at "[by]"/);
    await playground.click("Show the rewrite");
    await page.waitForSelector("lathe-diff >>> ::-p-text(my-rule)");
  });

  await t.test("names a rule that throws, and rules that cannot be loaded", async () => {
    await playground.write("Rules", sinRule('throw new Error("not today");'));
    await playground.shows(".banner", /my-rule.*not today/);
    assert.match(await inlineError("Rules"), /^my-rule: .*not today/);
    await playground.status(/Verified/);

    await playground.write("Rules", "const a = 1;\nmissing();");
    await playground.shows(".failure", /line 2 of the rules.*missing/);
    await playground.write("Rules", "const a = 1;\nconst = 2;");
    await playground.shows(".failure", /SyntaxError/);
    assert.match(await inlineError("Rules"), /SyntaxError/);
  });

  await t.test("shows progress, and cancels an endless rule", async () => {
    await playground.write("Rules", sinRule("for (;;);"));
    await playground.shows(".timing", /^my-rule, round 1/);
    await playground.click("Cancel");
    await playground.status(/Cancelled/);
    await playground.click("Run again");
    await playground.status(/Optimizing/);
    await playground.write("Rules", sinRule('return rw.decline("no");'));
    await playground.status(/Verified/);
  });

  await t.test("keeps a rule from reaching another server, or the offline copy", async (t) => {
    /** @type {unknown[]} */
    const requests = [];
    const other = createServer((request, response) => {
      requests.push(request.url);
      response.writeHead(200, { "access-control-allow-origin": "*", "content-type": "text/javascript" }).end();
    });
    await once(other.listen(0, "127.0.0.1"), "listening");
    t.after(() => other.close());
    const { port } = /** @type {import("node:net").AddressInfo} */ (other.address());
    const url = `http://127.0.0.1:${String(port)}/`;
    await playground.write(
      "Rules",
      `const tries = [fetch("${site.url}"), fetch("${url}fetch"), import("${url}import")];
       const results = await Promise.allSettled(tries);
       throw new Error([...results.map(({ status }) => status), typeof caches].join());`,
    );
    await playground.shows(".failure", /fulfilled,rejected,rejected,undefined/);
    await fetch(`${url}control`);
    assert.deepEqual(requests, ["/control"]);
  });

  await t.test("shares text, options and rules, whose code waits for consent", async () => {
    const rules = sinRule('return rw.replace(y, rw.make("Cos", [x]));');
    await playground.write("Rules", rules);
    await playground.tab("Options");
    await page.select("[aria-label=Opset]", "20");
    await playground.click("Share");
    const [address, payload = ""] = (await playground.shows("dialog code", /./)).split("#v1=");
    assert.equal(address, site.url);
    const shared = { name: "convolutions.onnxtxt", model: NEGATIONS, options: { opset: 20 }, rules };
    assert.deepEqual(JSON.parse(inflateSync(Buffer.from(payload, "base64url")).toString()), shared);

    await visit(`#v1=${payload}`);
    await playground.shows("[role=alert]", /has not run/);
    await playground.status(/Verified/);
    await playground.write("Rules", `${rules}\n`);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    assert.match(await playground.text(".equivalent code"), /--opset 20$/);
    await playground.click("Run the rules");
    await playground.status(/Differs/);

    // Consent to one link is none to the next, even in the same tab.
    await page.evaluate((hash) => (location.hash = hash), fragment({ model: NEGATIONS, rules }));
    await playground.status(/^shared\.onnxtxt Verified/);
    await playground.click("Leave them off");
    await until(async () => !(await page.$("[role=alert]")));
    await playground.status(/Verified/);
  });

  await t.test("shares a small binary model as text", async () => {
    fs.writeFileSync(at("small.onnxtxt"), NEGATIONS);
    native.succeed(at("small.onnxtxt"), at("small.onnx"), "--max-rewrites", "0");
    await playground.choose(at("small.onnx"));
    await playground.status(/^small\.onnx Verified/);
    await playground.click("Share");
    await visit(new URL(await playground.shows("dialog code", /./)).hash);
    await playground.status(/^small\.onnxtxt Verified/);
    await playground.shows(".summary", /Nodes \S+ 4 → 2/);
  });

  await t.test("quotes whatever names hold in the command line", async () => {
    const name = "-a b'$(touch made)`touch made`\\;\u009b201~\n!é";
    const model = NEGATIONS.replace(/\bx\b/g, () => `"${name.replace("\\", "\\\\")}"`);
    const options = { inputShapes: { [name]: [3] }, keep: [name], target: { extends: "ort-cpu", ops: {} } };
    await visit(fragment({ name: "-it's $HOME.onnxtxt", model, options }));
    await playground.status(/Verified/);
    assert.doesNotMatch(await page.$eval(".equivalent code", (code) => code.textContent), /\p{C}/u);
    await assertCommandAgrees("-it's $HOME.optimized.onnx", ["-it's $HOME.onnxtxt", "target.json"]);
  });

  await t.test("says what is wrong with a link, and shows the example", async () => {
    const links = new Map([
      ["#v2=abc", /version 2/],
      [fragment({ model: NEGATIONS }).slice(0, -20), /damaged/],
      [fragment(null), /damaged/],
      [fragment({ model: 7 }), /not text/],
      [fragment({ model: NEGATIONS, options: { skip: 7 } }), /"skip" has the wrong type/],
      [fragment({ model: NEGATIONS, options: { dataFiles: {} } }), /no option "dataFiles"/],
      [fragment({ model: " ".repeat(5e6) }), /more than 4 MB/],
    ]);
    await visit("#v0=");
    for (const [hash, cause] of links) {
      await playground.click("Dismiss");
      await page.evaluate((hash) => (location.hash = hash), hash);
      await playground.shows("[role=alert]", cause);
    }
    await playground.status(/^convolutions\.onnxtxt Verified/);
  });
});
