// The pages of the manual: one for each Markdown file in docs, and one for each other file that they link to.
import { readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";

import { filesIn, root } from "../shell.mjs";
import { highlight } from "./highlight.mjs";
import { divideIntoSections, escapeHtml, markdown, plainText, toHtml } from "./markdown.mjs";

/**
 * @typedef {object} Page
 * @property {string} path From the manual's folder on the site.
 * @property {string} title
 * @property {import("./markdown.mjs").Section[]} sections
 * @property {string} html
 */
/** @typedef {{ title: string, links: { path: string, label: string }[] }} Chapter */

const CONTENTS = "docs/README.md";
const IMAGE = /\.(png|svg|webp|jpg)$/;

/** @param {string} file A path from the repository's root. */
export function parse(file) {
  return markdown.parse(readFileSync(join(root, file), "utf8"), {});
}

/** @param {string} file */
function pathOnSite(file) {
  if (file === CONTENTS) return "index.html";
  if (file.startsWith("docs/")) return file.slice("docs/".length).replace(/\.md$/, ".html");
  // Some hosts hide what begins with a dot.
  return IMAGE.test(file) ? `source/${file}` : `source/${file.replace(/^\./, "")}.html`;
}

/**
 * @param {string} from
 * @param {string} to
 */
export function linkBetween(from, to) {
  return posix.relative(posix.dirname(from), to);
}

/**
 * @param {string} file
 * @param {Set<string>} linked Gains the files that this one links to.
 * @returns {Page}
 */
function markdownPage(file, linked) {
  const path = pathOnSite(file);
  const tokens = parse(file);
  const sections = divideIntoSections(tokens);
  const html = toHtml(tokens, (address) => {
    if (/^(\w+:|#)/.test(address)) return address;
    const [relative = "", anchor] = address.split("#");
    const target = posix.join(posix.dirname(file), relative);
    linked.add(target);
    return linkBetween(path, pathOnSite(target)) + (anchor ? `#${anchor}` : "");
  });
  return { path, title: sections[0]?.heading ?? file, sections, html };
}

/**
 * @param {string} file
 * @returns {Page}
 */
function sourcePage(file) {
  const code = highlight(readFileSync(join(root, file), "utf8"), posix.extname(file).slice(1));
  const html = `<h1><code>${escapeHtml(file)}</code></h1>\n<figure class="code">${code}</figure>`;
  return { path: pathOnSite(file), title: file, sections: [], html };
}

/**
 * The navigation: each second-level heading of the contents page, with the links that begin the rows of its table.
 * @returns {Chapter[]}
 */
export function readChapters() {
  /** @type {Chapter[]} */
  const chapters = [];
  const tokens = parse(CONTENTS);
  for (const [index, token] of tokens.entries()) {
    if (token.type === "heading_open" && token.tag === "h2") {
      chapters.push({ title: plainText(tokens[index + 1]), links: [] });
    } else if (token.type === "tr_open") {
      const cell = tokens[index + 2];
      const address = cell?.children?.[0]?.attrGet("href");
      if (address) chapters.at(-1)?.links.push({ path: pathOnSite(`docs/${String(address)}`), label: plainText(cell) });
    }
  }
  return chapters.filter(({ links }) => links.length > 0);
}

export function readManual() {
  const files = new Set(filesIn("docs", /\.md$/));
  /** @type {Page[]} */
  const pages = [];
  /** @type {{ path: string, bytes: Buffer }[]} */
  const images = [];
  // The set grows on the way. A link to no file stays broken, for the tests to find.
  for (const file of files) {
    if (!statSync(join(root, file), { throwIfNoEntry: false })?.isFile()) continue;
    if (IMAGE.test(file)) images.push({ path: pathOnSite(file), bytes: readFileSync(join(root, file)) });
    else pages.push(file.endsWith(".md") ? markdownPage(file, files) : sourcePage(file));
  }
  return { pages, images };
}
