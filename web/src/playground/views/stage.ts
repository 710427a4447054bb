// The graph, and the messages that stand above it or in its place.
import "../../graph/diff.js";

import { html, nothing, type TemplateResult } from "lit";
import { keyed } from "lit/directives/keyed.js";

import { formatBytes } from "../../format.js";
import type { Problem } from "../../problem.js";
import { icon } from "../icons.js";
import type { Playground } from "../playground.js";
import type { Run } from "../run.js";
import { stemOf } from "../source.js";
import { commandText } from "./command.js";
import { button, problemView } from "./parts.js";

type View = TemplateResult | typeof nothing;

function consent(playground: Playground): View {
  if (playground.rulesState !== "offered") return nothing;
  const answer = (isOn: boolean) => playground.useRules.bind(playground, isOn);
  return html`<div class="banner" role="alert">
    ${icon("alert")}
    <p>
      <strong>This link comes with JavaScript, which has not run.</strong> Read it under Rules. It can change the models
      that you open here.
    </p>
    <div class="actions">${button("Run the rules", answer(true))} ${button("Leave them off", answer(false))}</div>
  </div>`;
}

function notice(playground: Playground): View {
  if (!playground.notice) return nothing;
  return html`<div class="banner bad" role="alert">
    ${icon("alert")} ${problemView(playground.notice)}
    ${button("Dismiss", playground.notify.bind(playground, undefined))}
  </div>`;
}

function warnings(playground: Playground): View {
  const { warnings: texts = [], illegal = [] } = playground.run?.outcome?.report ?? {};
  const [first, ...others] = [...texts, ...illegal.map(({ node, reason }) => `not legal: ${node}: ${reason}`)];
  if (first === undefined) return nothing;
  const more = button(`${String(others.length)} more`, playground.showTab.bind(playground, "Report"));
  return html`<div class="banner">
    ${icon("alert")}
    <p>${first}</p>
    ${others.length > 0 ? more : nothing}
  </div>`;
}

/** A browser may ask before it saves a second file, or rename it, so each can be saved again by itself. */
function severalFiles(run: Run | undefined): View {
  if (!run?.files || run.files.length < 2) return nothing;
  const files = run.files.map((file) => button(`${file.name} (${formatBytes(file.size)})`, () => run.download([file])));
  return html`<div class="banner quiet">
    ${icon("file")}
    <p>The result has a data file. Keep both in one folder, under these names.</p>
    <div class="actions">${files}</div>
  </div>`;
}

function failure(playground: Playground, problem: Problem): TemplateResult {
  const { message = "", cause = "", remedy = "" } = problem;
  const lacksData = /data file|external data/.test(message + cause) && !playground.run?.outcome;
  return html`<div class="failure" role="alert">
    ${icon("alert")}
    <div>
      ${problemView(problem)}
      ${lacksData ? html`<p class="hint">You can drop the data files now, or the model's whole folder.</p>` : nothing}
      ${remedy.includes("command") ? commandText(playground) : nothing}
    </div>
  </div>`;
}

/** The run whose graph is in view. A new model is drawn as soon as it has been read. */
function runInView({ run, previous }: Playground): Run | undefined {
  if (run?.outcome) return run;
  return previous ?? (run?.state === "optimizing" ? run : undefined);
}

function graph(playground: Playground): View {
  const { run, source, opened } = playground;
  const shown = runInView(playground);
  if (run?.problem && !shown) return nothing;
  if (!shown) {
    const text = run?.state === "cancelled" ? "Nothing to show: the work was cancelled." : `Reading ${source.name}…`;
    return html`<p class="placeholder">${text}</p>`;
  }
  const diff = html`<lathe-diff
    ?inert=${shown !== run}
    name=${stemOf(source)}
    .steps=${shown.session}
    .log=${shown.outcome?.report.log}
  ></lathe-diff>`;
  return html`${keyed(opened, diff)}`;
}

export function stageView(playground: Playground): TemplateResult {
  const { run } = playground;
  return html`${consent(playground)} ${notice(playground)} ${warnings(playground)} ${severalFiles(run)}
    <section class="stage" aria-label="Graph">
      ${graph(playground)} ${run?.problem ? failure(playground, run.problem) : nothing}
    </section>`;
}
