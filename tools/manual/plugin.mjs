// The Vite plugin that adds the manual, its search index and the script of <lathe-graph> to the site.
import assert from "node:assert/strict";
import { join } from "node:path";

import { root } from "../shell.mjs";
import { layOut } from "./layout.mjs";
import { readChapters, readManual } from "./pages.mjs";

const TEMPLATE = "docs/index.html";

/**
 * What web/src/manual/search.ts reads: a passage for each section of the pages in the navigation.
 * @param {import("./pages.mjs").Page[]} pages
 */
function passages(pages) {
  return pages
    .filter(({ path }) => !path.startsWith("source/"))
    .flatMap(({ path, title, sections }) =>
      sections.map(({ id, level, heading, text }) => ({
        id: level === 1 ? path : `${path}#${id}`,
        page: title,
        heading,
        text: text.replace(/[ ·]+$/, ""),
      })),
    );
}

/** @returns {import("vite").Plugin} */
export function manual() {
  return {
    name: "manual",
    apply: "build",
    enforce: "post",
    config: () => ({
      build: { rolldownOptions: { input: ["index.html", TEMPLATE].map((page) => join(root, "web", page)) } },
    }),
    buildStart() {
      // Other people's pages load it, so its name has no hash.
      this.emitFile({ type: "chunk", id: join(root, "web/src/live/lathe-graph.ts"), fileName: "lathe-graph.js" });
    },
    generateBundle: {
      order: "post",
      handler(_, bundle) {
        const built = bundle[TEMPLATE];
        assert(built?.type === "asset");
        const template = String(built.source);
        /** @type {(path: string, source: string | Buffer) => void} */
        const write = (path, source) => {
          const fileName = `docs/${path}`;
          if (fileName === TEMPLATE) built.source = source;
          else this.emitFile({ type: "asset", fileName, source });
        };
        const { pages, images } = readManual();
        const chapters = readChapters();
        for (const page of pages) write(page.path, layOut(template, page, chapters));
        for (const { path, bytes } of images) write(path, bytes);
        write("search.json", JSON.stringify(passages(pages)));
      },
    },
  };
}
