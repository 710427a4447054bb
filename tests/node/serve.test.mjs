// `graphlathe serve`.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { root } from "../../tools/shell.mjs";
import { native, startServing, wasm } from "./support.mjs";

/**
 * The status for a path that is sent as it is written. `fetch` would resolve its dots first.
 * @param {string} url
 * @param {string} path
 */
async function statusAt(url, path, headers = {}) {
  /** @type {unknown[]} */
  const event = await once(get(url, { path, headers }), "response");
  return /** @type {import("node:http").IncomingMessage} */ (event[0]).resume().statusCode;
}

test("serves the site on the loopback address", async (t) => {
  const url = await startServing(t);
  assert.equal(new URL(url).hostname, "127.0.0.1");
  const page = await fetch(url);
  assert.match(page.headers.get("content-type") ?? "", /^text\/html/);
  assert.equal(await page.text(), fs.readFileSync(join(root, "build/site/index.html"), "utf8"));
  assert.equal((await fetch(`${url}docs`)).url, `${url}docs/`);
});

test("serves nothing outside the site, and outlives bad requests", async (t) => {
  const url = await startServing(t);
  const outside = [
    "/../../package.json",
    "/%2e%2e/%2e%2e/package.json",
    "/..%2f..%2fpackage.json",
    "/..\\package\\core.js",
  ];
  for (const path of [...outside, join(root, "package.json"), "/.stamp", "/assets/", "/%", "/%00"])
    assert.equal(await statusAt(url, path), 404, path);
  assert.equal(await statusAt(url, "/", { range: "bytes=5-2" }), 200);
  assert.equal(await statusAt(url, "/index.html"), 200);
});

test("refuses a port that is taken or is none, and an option that it lacks", async (t) => {
  const { port } = new URL(await startServing(t));
  /** @type {[string[], RegExp][]} */
  const usages = [
    [["--port", port], /in use/],
    [["--port", "70000"], /0 to 65535/],
    [["--host", "example.com"], /--host/],
  ];
  for (const [args, message] of usages) {
    const { status, stderr } = wasm.attempt("serve", ...args);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
  assert.match(wasm.succeed("serve", "--help"), /--port/);
});

test("the native command says where the playground is", () => {
  const { status, stderr } = native.attempt("serve");
  assert.equal(status, 2);
  assert.match(stderr, /npx graphlathe serve/);
});
