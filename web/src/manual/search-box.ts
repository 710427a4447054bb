// The search box in the header, and its list of results.
import { html, render } from "lit";

import type { Hit } from "./search.js";

function resultList(hits: Hit[], home: URL) {
  const item = ({ id, page, heading, excerpt }: Hit) =>
    html`<li>
      <a href=${new URL(id, home).href}>
        <strong>${heading}</strong> ${page === heading ? "" : html`<small>${page}</small>`}
        <span>${excerpt.map((piece, i) => (i % 2 === 1 ? html`<mark>${piece}</mark>` : piece))}</span>
      </a>
    </li>`;
  return html`<p role="status">${hits.length > 0 ? "Best matches" : "Nothing matches"}</p>
    <ul>
      ${hits.map(item)}
    </ul>`;
}

export function startSearchBox(box: HTMLElement, query: HTMLInputElement, results: HTMLElement, home: URL): void {
  let loading: Promise<(query: string) => Hit[]> | undefined;

  async function show(): Promise<void> {
    try {
      loading ??= import("./search.js").then(({ loadSearch }) => loadSearch(new URL("search.json", home)));
      const search = await loading;
      render(resultList(search(query.value), home), results);
    } catch {
      loading = undefined;
      render(html`<p role="status">The index could not be loaded.</p>`, results);
    }
    results.hidden = query.value.trim() === "" || !box.contains(document.activeElement);
  }

  function moveFocus(by: number): void {
    const stops = [query, ...(results.hidden ? [] : results.querySelectorAll("a"))];
    const place = stops.findIndex((stop) => stop === document.activeElement);
    stops.at((place + by) % stops.length)?.focus();
  }

  for (const type of ["input", "focus"]) query.addEventListener(type, () => void show());
  results.addEventListener("click", () => (results.hidden = true));
  box.addEventListener("focusout", ({ relatedTarget }) => {
    if (!box.contains(relatedTarget as Node | null)) results.hidden = true;
  });
  box.addEventListener("keydown", (event) => {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      moveFocus(event.key === "ArrowDown" ? 1 : -1);
    } else if (event.key === "Enter" && event.target === query) {
      void show().then(() => results.querySelector("a")?.click());
    } else if (event.key === "Escape") {
      query.value = "";
      query.focus();
      results.hidden = true;
    }
  });
  document.addEventListener("keydown", (event) => {
    const isTyping = (event.target as Element).closest("search, lathe-graph") !== null;
    if (event.key !== "/" || isTyping) return;
    event.preventDefault();
    query.focus();
  });
}
