// The package that `npm pack` makes, installed in a project that has no toolchain.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";

import * as vite from "vite";

import { serveExamples } from "../../tools/examples.mjs";
import { root } from "../../tools/shell.mjs";
import { launchBrowser } from "../browser/browser.mjs";
import { EXAMPLE, manifest, native, startServing } from "../node/support.mjs";
import { assertHasLicenses, assertPackageWritesAsNative, CORE_LIBRARIES, execute, outside } from "./support.mjs";

const project = outside();
const installed = join(project, "node_modules/graphlathe");
// Where a toolchain would be installed, were one needed.
const cache = join(project, "cache");
const env = { ...process.env, XDG_CACHE_HOME: cache };

before(() => {
  execute(root, ["npm", "pack", "--pack-destination", project]);
  fs.writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  execute(project, ["npm", "install", "--offline", "--no-audit", `./graphlathe-${manifest.version}.tgz`], env);
});

test("the command and `optimize` write what the native build does, with no toolchain and no other package", () => {
  assertPackageWritesAsNative(project, env);
  assert(!fs.existsSync(join(cache, "graphlathe")));
  const packages = fs.readdirSync(join(project, "node_modules")).filter((name) => !name.startsWith("."));
  assert.deepEqual(packages, ["graphlathe"]);
});

test("the package and its site have the licences of what they bundle", () => {
  const inModule = ["Graphlathe", ...CORE_LIBRARIES, "Emscripten", "musl", "LLVM's libcxx"];
  assertHasLicenses(join(installed, "build/package/licenses.txt"), [...inModule, "sirv"]);
  const inSite = ["lit", "@codemirror/view", "minisearch", "workbox-core"];
  assertHasLicenses(join(installed, "build/site/licenses.txt"), [...inModule, ...inSite]);
});

test("the types hold in a strict project that has no others", () => {
  const source = `import { optimize } from "graphlathe";
    export const nodes: number = (await optimize(new Uint8Array(), { precision: "fp16" })).report.after.nodes;
    // @ts-expect-error
    await optimize(new Uint8Array(), { precision: "fp8" });`;
  fs.writeFileSync(join(project, "typed.ts"), source);
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"];
  execute(project, [join(root, "node_modules/.bin/tsc"), ...flags, "typed.ts"]);
});

describe("in a browser", () => {
  /** @type {import("puppeteer-core").Browser} */
  let browser;
  before(async () => (browser = await launchBrowser()));
  after(() => browser.close());

  /**
   * @param {import("node:test").TestContext} t
   * @param {string} url
   */
  async function open(t, url) {
    const page = await browser.newPage();
    t.after(() => page.close());
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => {
      t.diagnostic(String(error));
    });
    await page.setViewport({ width: 1100, height: 1400 });
    await page.goto(url);
    return page;
  }

  /**
   * The text of the page's status, once it matches.
   * @param {import("puppeteer-core").Page} page
   * @param {string} pattern
   */
  async function statusOf(page, pattern) {
    const status = await page.waitForSelector("pierce/[role=status]");
    await page.waitForFunction((element, source) => element?.textContent.match(source), {}, status, pattern);
    return page.evaluate((element) => element?.textContent ?? "", status);
  }

  test("`graphlathe serve` gives a playground that works", async (t) => {
    const page = await open(t, await startServing(t, join(project, "node_modules/.bin/graphlathe")));
    await (await page.waitForSelector("input[type=file]"))?.uploadFile(EXAMPLE);
    assert.match(await statusOf(page, "Verified"), /cluttered/);
  });

  test("examples/onnxruntime-web.html optimizes and runs a model, with no bundler", async (t) => {
    const server = await serveExamples(installed);
    t.after(server.close);
    const status = await statusOf(await open(t, `${server.url}onnxruntime-web.html`), "Nodes|Failed");
    assert.match(status, /8 before, [1-3] after[^]*float32\[1,2,8,8\]/);
    assert(Number(/original: (.+)/.exec(status)?.[1]) < 1e-5, status);
  });

  test("examples/live-graph.html draws its graphs from one script tag", async (t) => {
    const server = await serveExamples(installed);
    t.after(server.close);
    const page = await open(t, `${server.url}live-graph.html`);
    await page.waitForFunction(
      () => document.querySelectorAll("lathe-graph:is([state=ready], [state=error])").length === 2,
    );
    const states = await page.$$eval("lathe-graph", (graphs) => graphs.map((graph) => graph.getAttribute("state")));
    assert.deepEqual(states, ["ready", "ready"]);
  });

  for (const mode of ["development", "production"]) {
    test(`an app that Vite serves for ${mode} writes what the native build does`, async (t) => {
      fs.cpSync(join(root, "tests/install/vite-app"), project, { recursive: true });
      fs.copyFileSync(EXAMPLE, join(project, "model.onnxtxt"));
      const address = { host: "127.0.0.1", port: 0 };
      const config = { root: project, logLevel: /** @type {const} */ ("error"), server: address, preview: address };
      if (mode === "production") await vite.build(config);
      const server =
        mode === "production" ? await vite.preview(config) : await (await vite.createServer(config)).listen();
      t.after(() => server.close());

      const page = await open(t, server.resolvedUrls?.local[0] ?? "");
      native.succeed(EXAMPLE, join(project, "native.onnx"));
      assert.equal(await statusOf(page, "."), fs.readFileSync(join(project, "native.onnx")).join());
    });
  }
});
