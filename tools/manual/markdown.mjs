// Markdown to HTML, with the anchors that repository viewers give to headings, and with live graphs.
import Slugger from "github-slugger";
import createMarkdown from "markdown-it";

import { blockOf, liveGraphOf } from "./blocks.mjs";
import { highlight } from "./highlight.mjs";

/** @typedef {import("markdown-it").Token} Token */
/** @typedef {{ id: string, level: number, heading: string, text: string }} Section */

export const markdown = createMarkdown();
export const { escapeHtml } = markdown.utils;

/** @param {import("./blocks.mjs").Block} block */
function liveGraph({ code, marks }) {
  const { text, run, options } = liveGraphOf(code);
  const attributes = Object.entries({ name: marks.get("file"), passes: run, options }).map(([name, value]) =>
    value === undefined ? "" : ` ${name}="${escapeHtml(value)}"`,
  );
  return `<lathe-graph${attributes.join("")}>${highlight(text, "onnxtxt")}</lathe-graph>\n`;
}

/** @param {import("./blocks.mjs").Block} block */
function codeBlock(block) {
  const { language, marks, code } = block;
  if (marks.has("live")) return liveGraph(block);
  const caption = marks.has("output") ? "Output" : marks.get("file");
  const label = caption ? `<figcaption>${escapeHtml(caption)}</figcaption>` : "";
  return `<figure class="code">${label}${highlight(code, language)}</figure>\n`;
}

/**
 * @param {string} type
 * @param {(token: Token) => string} render
 */
function renderAs(type, render) {
  /** @type {import("markdown-it").RendererRule} */
  const rule = (tokens, index) => render(/** @type {Token} */ (tokens[index]));
  markdown.renderer.rules[type] = rule;
}

renderAs("fence", (fence) => codeBlock(blockOf(fence)));
renderAs("table_open", () => `<div class="table" tabindex="0"><table>\n`);
renderAs("table_close", () => "</table></div>\n");
renderAs("heading_open", (heading) => {
  const id = String(heading.attrGet("id"));
  return `<${heading.tag} id="${id}"><a href="#${id}">`;
});
renderAs("heading_close", ({ tag }) => `</a></${tag}>\n`);

/** @param {Token | undefined} inline */
export function plainText(inline) {
  return (inline?.children ?? []).map(({ type, content }) => (type === "softbreak" ? " " : content)).join("");
}

/**
 * Gives each heading its anchor, and returns the prose under each.
 * @param {Token[]} tokens
 */
export function divideIntoSections(tokens) {
  /** @type {Section[]} */
  const sections = [];
  const slugger = new Slugger();
  for (const [index, token] of tokens.entries()) {
    const section = sections.at(-1);
    if (token.type === "heading_open") {
      const heading = plainText(tokens[index + 1]);
      const id = slugger.slug(heading);
      token.attrSet("id", id);
      sections.push({ id, level: Number(token.tag.slice(1)), heading, text: "" });
    } else if (section && token.type === "inline" && tokens[index - 1]?.type !== "heading_open") {
      section.text += `${plainText(token)}${tokens[index + 1]?.tag === "p" ? " " : " · "}`;
    }
  }
  return sections;
}

/**
 * @param {Token[]} tokens
 * @param {(address: string) => string} relocate Gives the address on the site of each link and image.
 */
export function toHtml(tokens, relocate) {
  for (const token of tokens.flatMap((block) => [block, ...(block.children ?? [])])) {
    for (const name of ["href", "src"]) {
      const address = token.attrGet(name);
      if (address !== null) token.attrSet(name, relocate(String(address)));
    }
  }
  return markdown.renderer.render(tokens, markdown.options, {});
}
