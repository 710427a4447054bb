// Opening files, the list of the user's models, and the gallery.
import { html, nothing, type TemplateResult } from "lit";

import { chosenFiles } from "../files.js";
import { icon } from "../icons.js";
import type { Playground } from "../playground.js";
import { SAMPLES } from "../samples.js";
import type { Source } from "../source.js";
import { button } from "./parts.js";

function openChosen(playground: Playground, input: HTMLInputElement): void {
  if (input.files?.length) playground.openFiles(chosenFiles(input.files));
  // Otherwise choosing the same file again, after it has changed, would raise no event.
  input.value = "";
}

export function fileButton(playground: Playground): TemplateResult {
  const open = (event: Event) => {
    openChosen(playground, event.target as HTMLInputElement);
  };
  return html`<label class="button">
    ${icon("open")}<span>Open a model</span><input id="files" type="file" multiple @change=${open} />
  </label>`;
}

function chooseFolder(playground: Playground): void {
  const input = Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true });
  input.onchange = () => {
    openChosen(playground, input);
  };
  input.click();
}

function card(playground: Playground, source: Source, title: string, symbol: TemplateResult): TemplateResult {
  const open = () => {
    playground.open(source);
    // On a narrow screen the result lies above the list.
    scrollTo({ top: 0 });
  };
  return html`<li>
    <button class="card" aria-current=${source === playground.source} @click=${open}>
      ${symbol}<strong>${title}</strong><span>${source.note}</span>
    </button>
  </li>`;
}

export function modelsView(playground: Playground): TemplateResult {
  const own = html`<h2>Your models</h2>
    <ul class="cards">
      ${playground.sources.map((source) => card(playground, source, source.name, icon("file")))}
    </ul>`;
  return html`<div class="drop-zone">
      <strong>Drop a model anywhere</strong>
      <span>ONNX, ONNX text, TFLite or MindIR,<br />with its data files</span>
      <div class="actions">
        ${button("Choose files", () => document.getElementById("files")?.click())}
        ${button("Choose a folder", chooseFolder.bind(undefined, playground))}
      </div>
    </div>
    ${playground.sources.length > 0 ? own : nothing}
    <h2>Examples</h2>
    <ul class="cards">
      ${SAMPLES.map((sample) => card(playground, sample, sample.title, icon(sample.icon)))}
    </ul>`;
}
