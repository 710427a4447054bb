// The dialog that gives a link to what the page shows.
import { html, render } from "lit";

import { problemOf } from "../../problem.js";
import type { Playground } from "../playground.js";
import { copyButton, problemView } from "./parts.js";

export async function showShareDialog(playground: Playground): Promise<void> {
  const content = await playground.toLink().then(
    (link) =>
      html`<p>
          The link holds the model's text with its weights, your options and the rules that are on. No server stores it.
        </p>
        <div class="command"><code tabindex="0">${link}</code>${copyButton("Copy the link", link, "Copy")}</div>`,
    (error: unknown) => problemView(problemOf(error)),
  );
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.setAttribute("aria-labelledby", "share-title");
  dialog.onclose = dialog.remove.bind(dialog);
  render(
    html`<h2 id="share-title">Share this model</h2>
      ${content}
      <form method="dialog"><button class="button">Close</button></form>`,
    dialog,
  );
  dialog.showModal();
  dialog.querySelector("button")?.focus();
}
