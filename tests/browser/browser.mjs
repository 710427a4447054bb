// A browser, and a server that holds the built site under a path, with no header that a static host might lack.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";

import puppeteer from "puppeteer-core";

import { findProgram, root } from "../../tools/shell.mjs";
import { firefox } from "../../tools/toolchain.mjs";

const BASE = "/some/path/";

/** @type {Partial<Record<string, string>>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

export async function serveSite() {
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://localhost");
    const name = pathname.replace(/\/$/, "/index.html").slice(BASE.length);
    const type = TYPES[extname(name)] ?? "application/octet-stream";
    const missing = () => response.writeHead(404).end();
    if (!pathname.startsWith(BASE)) missing();
    else {
      readFile(join(root, "build/site", name)).then(
        (content) => response.writeHead(200, { "content-type": type }).end(content),
        missing,
      );
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const close = () => {
    server.close().closeAllConnections();
  };
  return { url: `http://127.0.0.1:${String(port)}${BASE}`, close };
}

export const isChromium = process.env.GRAPHLATHE_BROWSER === "chromium";

/**
 * Starts the browser that GRAPHLATHE_BROWSER names: firefox, the default, or chromium.
 * @param {{ downloads?: string, isDark?: boolean }} [settings] The folder for downloads, and the colour scheme.
 */
export async function launchBrowser({ downloads = tmpdir(), isDark = false } = {}) {
  const common = { defaultViewport: { width: 1400, height: 900 } };
  if (!isChromium) {
    const extraPrefsFirefox = {
      "browser.download.folderList": 2,
      "browser.download.dir": downloads,
      "browser.download.alwaysOpenPanel": false,
      "layout.css.prefers-color-scheme.content-override": isDark ? 0 : 1,
    };
    return puppeteer.launch({ ...common, browser: "firefox", extraPrefsFirefox, ...(await firefox()) });
  }
  const executablePath = process.env.CHROMIUM ?? findProgram("chromium", "chromium-browser", "google-chrome");
  assert(executablePath, "Chromium is not on PATH: install it, or set CHROMIUM to its path");
  // Chromium refuses to start as root with its sandbox on.
  const sandbox = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  const scheme = `--blink-settings=preferredColorScheme=${isDark ? "0" : "1"}`;
  return puppeteer.launch({
    ...common,
    executablePath,
    args: ["--disable-component-update", "--disable-quic", scheme, ...sandbox],
    downloadBehavior: { policy: "allow", downloadPath: downloads },
  });
}
