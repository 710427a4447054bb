// The equivalent command line, and the files that it reads which exist only in the page.
import { html, nothing, type TemplateResult } from "lit";

import { saveFile } from "../../save-file.js";
import { commandLine, RULES_FILE, TARGET_FILE } from "../command-line.js";
import type { Playground } from "../playground.js";
import { resultName } from "../source.js";
import { copyButton } from "./parts.js";

export function commandText({ source, settings, rulesState }: Playground): TemplateResult {
  const parts = commandLine(source.name, resultName(source), settings, rulesState === "on");
  return html`<div class="command">
    <code tabindex="0">${parts.map((part) => html`<span>${part}</span> `)}</code>
    ${copyButton("Copy the command", parts.join(" "))}
  </div>`;
}

function filesInPage({ source, settings, rules, rulesState }: Playground): [string, string][] {
  const files: [string, string][] = [];
  if (typeof source.content === "string") files.push([source.name, source.content]);
  if (rulesState === "on") files.push([RULES_FILE, rules]);
  if (typeof settings.target === "object") files.push([TARGET_FILE, JSON.stringify(settings.target, null, 2)]);
  return files;
}

export function commandView(playground: Playground): TemplateResult {
  const links = filesInPage(playground).map(([name, text]) => {
    const save = () => {
      saveFile(new File([text], name, { type: "application/octet-stream" }));
    };
    return html` <button class="link" aria-label="Save ${name}" @click=${save}>${name}</button>`;
  });
  return html`<section class="equivalent">
    <h2>The same on the command line</h2>
    ${commandText(playground)} ${links.length > 0 ? html`<p class="hint">Save what it reads:${links}</p>` : nothing}
  </section>`;
}
