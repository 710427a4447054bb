// A Vite plugin that writes licenses.txt: the licences within the WebAssembly module, then those of bundled npm packages.
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { root } from "./shell.mjs";

/** @typedef {{ name: string, identifier?: string, text?: string }} License */

const VITE_LIST = "licenses.json";
const RULE = "=".repeat(80);

/** @param {string} path */
const read = (path) => readFileSync(join(root, path), "utf8");

/**
 * What the manifest says, for a package that has no licence file.
 * @param {License} license
 */
function declaration({ name, identifier = "unnamed" }) {
  /** @type {unknown} */
  const manifest = JSON.parse(read(`node_modules/${name}/package.json`));
  const { author = "its authors" } = /** @type {{ author?: string | { name: string } }} */ (manifest);
  const holder = typeof author === "string" ? author : author.name;
  return `Copyright (c) ${holder}\n\nUnder the ${identifier} licence: https://spdx.org/licenses/${identifier}.html`;
}

/** @param {License} license */
function section(license) {
  return `${RULE}\n${license.name}\n${RULE}\n\n${(license.text ?? declaration(license)).trim()}\n\n`;
}

/**
 * @param {string[]} unseen Packages whose code is shipped without passing through Vite's bundle.
 * @returns {import("vite").Plugin}
 */
export function licenses(...unseen) {
  return {
    name: "licenses",
    config: () => ({ build: { license: { fileName: VITE_LIST } } }),
    generateBundle: {
      order: "post",
      handler(_, bundle) {
        const list = /** @type {{ source: string }} */ (bundle[VITE_LIST]);
        Reflect.deleteProperty(bundle, VITE_LIST);
        /** @type {unknown} */
        const bundled = JSON.parse(list.source);
        const others = unseen.map((name) => ({ name, text: read(`node_modules/${name}/LICENSE`) }));
        const sections = [.../** @type {License[]} */ (bundled), ...others].map(section);
        const source = read("build/wasm/licenses.txt") + sections.join("");
        this.emitFile({ type: "asset", fileName: "licenses.txt", source });
      },
    },
  };
}
