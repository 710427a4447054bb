// Puts a page into the template, web/docs/index.html, with its navigation.
import { escapeHtml } from "./markdown.mjs";
import { linkBetween } from "./pages.mjs";

/** @typedef {import("./pages.mjs").Page} Page */
/** @typedef {import("./pages.mjs").Chapter} Chapter */

/**
 * @param {Page} page
 * @param {Chapter[]} chapters
 */
function contents(page, chapters) {
  const lists = chapters.map(({ title, links }) => {
    const items = links.map(({ path, label }) => {
      const current = path === page.path ? ` aria-current="page"` : "";
      return `<li><a href="${linkBetween(page.path, path)}"${current}>${escapeHtml(label)}</a></li>`;
    });
    return `<p>${escapeHtml(title)}</p><ul>${items.join("")}</ul>`;
  });
  return lists.join("\n");
}

/** @param {Page} page */
function outline(page) {
  const items = page.sections
    .filter(({ level }) => level === 2)
    .map(({ id, heading }) => `<li><a href="#${id}">${escapeHtml(heading)}</a></li>`);
  if (items.length < 2) return "";
  return `<nav class="outline" aria-label="On this page"><p>On this page</p><ul>${items.join("")}</ul></nav>`;
}

/**
 * @param {Page} page
 * @param {Chapter[]} chapters
 */
function neighbours(page, chapters) {
  const order = [{ path: "index.html", label: "Overview" }, ...chapters.flatMap(({ links }) => links)];
  const place = order.findIndex(({ path }) => path === page.path);
  if (place < 0) return "";
  /** @type {(link: Chapter["links"][number] | undefined, rel: string, word: string) => string} */
  const card = (link, rel, word) =>
    link
      ? `<a rel="${rel}" href="${linkBetween(page.path, link.path)}"><small>${word}</small> ${escapeHtml(link.label)}</a>`
      : "";
  const cards = card(order[place - 1], "prev", "Previous") + card(order[place + 1], "next", "Next");
  return `<nav class="neighbours" aria-label="Previous and next page">${cards}</nav>`;
}

/**
 * @param {string} template As built, with addresses that start from the manual's folder.
 * @param {Page} page
 * @param {Chapter[]} chapters
 */
export function layOut(template, page, chapters) {
  /** @type {Record<string, string>} */
  const slots = {
    title: escapeHtml(page.title),
    contents: contents(page, chapters),
    page: page.html + neighbours(page, chapters),
    outline: outline(page),
  };
  const up = "../".repeat(page.path.split("/").length - 1);
  return template
    .replace(/ (href|src)="(?=\.)/g, ` $1="${up}`)
    .replace(/\{\{(\w+)\}\}/g, (_, /** @type {string} */ slot) => slots[slot] ?? "");
}
