// The tabs in which the model's text and the rules are edited.
import { html, type TemplateResult } from "lit";

import { problemOf, type Problem } from "../../problem.js";
import type { Playground } from "../playground.js";
import { SAMPLES } from "../samples.js";
import { button, checkbox, problemView } from "./parts.js";

let editorModule: Promise<unknown> | undefined;

/** An element that is not yet defined keeps its properties, and takes them up when it is. */
function loadEditor(playground: Playground): void {
  editorModule ??= import("../../editor/editor.js").catch((error: unknown) => {
    playground.notify({ ...problemOf(error), message: "cannot load the editor", remedy: "reload the page" });
  });
}

function isOfRules(problem: Problem | undefined): boolean {
  return problem?.node?.endsWith("the rules") ?? false;
}

export function textView(playground: Playground): TemplateResult {
  const { text, run, source } = playground;
  if (text === undefined) return html`<p class="placeholder">Writing the model as text…</p>`;
  if (typeof text !== "string") {
    const open = () => {
      playground.open(SAMPLES[0]);
    };
    return html`<div class="placeholder">${problemView(text)} ${button("Edit an example", open)}</div>`;
  }
  loadEditor(playground);
  const edit = ({ detail }: CustomEvent<string>) => {
    playground.editText(detail);
  };
  return html`<p class="editor-bar">
      <span>Edit ${source.name}, and the graph follows.</span><a href="./docs/text.html">Syntax</a>
    </p>
    <lathe-editor
      .value=${text}
      .problem=${isOfRules(run?.problem) ? undefined : run?.problem}
      @edit=${edit}
    ></lathe-editor>`;
}

export function rulesView(playground: Playground): TemplateResult {
  const { rules, rulesState, run } = playground;
  loadEditor(playground);
  const failed = run?.outcome?.report.failedRules?.[0];
  const problem = failed ? { node: `rule "${failed.rule}"`, message: failed.reason } : run?.problem;
  const edit = ({ detail }: CustomEvent<string>) => {
    playground.editRules(detail);
  };
  return html`<p class="editor-bar">
      ${checkbox("Run these rules", rulesState === "on", playground.useRules.bind(playground))}
      <a href="./docs/rules.html">Writing rules</a>
    </p>
    <lathe-editor
      language="javascript"
      label="Rules in JavaScript"
      .value=${rules}
      .problem=${failed || isOfRules(problem) ? problem : undefined}
      @edit=${edit}
    ></lathe-editor>`;
}
