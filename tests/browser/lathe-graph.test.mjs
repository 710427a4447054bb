// <lathe-graph> on somebody else's page, which loads it from another origin under the policy that the manual gives.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { after, test } from "node:test";

import { optimize } from "graphlathe";
import sirv from "sirv";

import { EXAMPLE } from "../node/support.mjs";
import { launchBrowser } from "./browser.mjs";
import { drawGraphs, openPage, waitFor } from "./live.mjs";

const browser = await launchBrowser();
after(() => browser.close());

const TEXT = `<ir_version: 9, opset_import: ["" : 18]>
  g (float[N] x) => (float[N] y) {
    copy = Identity (x)
    same = Cast <to = 1> (copy)
    y = Relu (same)
  }`;
const MODEL = `<script type="text/plain">${TEXT}</script>`;
const { model: BINARY } = await optimize(readFileSync(EXAMPLE), { passes: [] });

/**
 * @param {import("node:test").TestContext} t
 * @param {import("node:http").RequestListener} listener
 */
async function serve(t, listener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return `http://127.0.0.1:${String(port)}`;
}

/**
 * @param {import("node:test").TestContext} t
 * @param {string} body
 */
async function openBlog(t, body) {
  /** @type {string[]} */
  const requests = [];
  const files = sirv("build/site", { dev: true });
  const cdn = await serve(t, (request, response) => {
    requests.push(request.url ?? "");
    files(request, response.setHeader("access-control-allow-origin", "*"));
  });
  const policy = `default-src 'self'; script-src ${cdn} blob: 'wasm-unsafe-eval'; connect-src 'self' ${cdn}`;
  const html = `<!doctype html><script type="module" src="${cdn}/lathe-graph.js"></script>${body}`;
  const blog = await serve(t, ({ url }, response) => {
    if (url === "/model.onnx") response.end(BINARY);
    else if (url !== "/") response.writeHead(404).end();
    else response.writeHead(200, { "content-type": "text/html", "content-security-policy": policy }).end(html);
  });
  return { ...(await openPage(t, browser, blog)), requests, cdn };
}

test("graphs wait until they are near, and then share one worker", async (t) => {
  const graphs = `<lathe-graph passes="drop-identity">${MODEL}</lathe-graph><lathe-graph src="model.onnx"></lathe-graph>`;
  const { page, requests, errors } = await openBlog(t, "<br>".repeat(200) + graphs);
  await page.waitForSelector("lathe-graph[state=waiting]");
  const heavy = () => requests.filter((path) => /worker|\.wasm$|editor/.test(path));
  assert.deepEqual(heavy(), []);

  const [written, fetched] = await drawGraphs(page);
  assert.equal(written?.label, "3 → 2 nodes drop-identity");
  assert.deepEqual(
    written.titles.map((titles) => titles.toSorted().join(" ")),
    ["Cast Identity Relu x y", "Cast Relu x y"],
  );
  assert.equal(fetched?.label, "8 → 2 nodes model.onnx");
  assert.equal(heavy().length, 2, `one worker and one module, not ${heavy().join()}`);
  assert.deepEqual(errors, []);
});

test("an edit is optimized, a mistake is shown, and the link opens the edit in the playground", async (t) => {
  const { page, cdn } = await openBlog(t, `<lathe-graph editing>${MODEL}</lathe-graph>`);
  await drawGraphs(page);
  /** @param {string} text */
  async function write(text) {
    await page.locator("lathe-graph >>> .cm-content").click();
    await page.keyboard.down("Control");
    await page.keyboard.press("a");
    await page.keyboard.up("Control");
    await page.keyboard.type(text.replace(/\s+/g, " "));
  }

  await write("<oops>");
  await waitFor(page, "lathe-graph[state=error] >>> .cm-problem-message");
  await page.click("lathe-graph >>> ::-p-text(Reset)");
  await page.waitForSelector("lathe-graph[state=ready]");

  await write(TEXT.replace("Identity", "Softplus"));
  await waitFor(page, "lathe-graph[state=ready] >>> ::-p-text(3 → 2 nodes)");
  const link = await page.$eval("lathe-graph >>> .bar a", (anchor) => anchor.href);
  assert(link.startsWith(`${cdn}/index.html#`), link);
  await page.goto(link);
  await page.waitForFunction(() =>
    document
      .querySelector("lathe-diff")
      ?.view("after")
      ?.scene?.boxes.some(({ title }) => title === "Softplus"),
  );
});

test("a changed attribute runs the model again, and a moved graph is drawn again", async (t) => {
  const { page } = await openBlog(t, `<lathe-graph>${MODEL}</lathe-graph><main></main>`);
  await drawGraphs(page);
  await page.$eval("lathe-graph", (graph) => {
    graph.setAttribute("options", '{"keep": ["copy"]}');
  });
  await waitFor(page, "lathe-graph[state=ready] >>> ::-p-text(3 → 2 nodes)");
  await page.$eval("lathe-graph", (graph) => graph.nextElementSibling?.append(graph));
  assert.match((await drawGraphs(page))[0]?.label ?? "", /^3 → 2 nodes/);
});

test("each mistake of the page's author is named, and stops no other graph", async (t) => {
  const mistakes = Object.entries({
    'src="missing.onnx"': /cannot fetch "missing.onnx".*status 404/,
    'src="/"': /web page/,
    'passes="drop-identiy"': /did you mean "drop-identity"/,
    'options="{opset: 21}"': /"options" is not valid JSON/,
  });
  const graphs = [...mistakes.map(([attribute]) => attribute), ""].map(
    (each) => `<lathe-graph ${each}>${MODEL}</lathe-graph>`,
  );
  const drawn = await drawGraphs((await openBlog(t, graphs.join(""))).page);
  for (const [index, [, message]] of mistakes.entries()) assert.match(drawn[index]?.problem ?? "", message);
  assert.equal(drawn.at(-1)?.state, "ready");
});
