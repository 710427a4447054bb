// The bar that names the file, tells how the work and the check stand, and offers the result.
import type { Verification } from "graphlathe";
import { html, nothing, type TemplateResult } from "lit";

import { formatCount, formatDuration } from "../../format.js";
import { icon } from "../icons.js";
import type { Playground } from "../playground.js";
import type { Check, Run } from "../run.js";
import { button } from "./parts.js";

function verdict(kind: "good" | "bad" | "open", word: string, detail: string): TemplateResult {
  const symbol = icon(({ good: "check", bad: "cross", open: "alert" } as const)[kind]);
  return html`<span class="verdict ${kind}">${symbol}${word}</span> <span class="detail">${detail}</span>`;
}

function verification({ verdict: outcome, error = 0, reason = "", fault }: Verification): TemplateResult {
  if (outcome === "equal") return verdict("good", "Verified", `largest error ${error ? error.toExponential(1) : "0"}`);
  if (outcome === "not checked") return verdict("open", "Not checked", reason);
  const culprit = fault ? `from rewrite ${formatCount(fault.rewrite)}, ${fault.rule} at "${fault.at}": ` : "";
  return verdict("bad", "Differs", culprit + reason);
}

function working(text: string): TemplateResult {
  return html`<span class="verdict"><span class="spinner"></span>${text}</span>`;
}

function checkState(check: Check): TemplateResult {
  if (check.state === "ended") return verification(check.verification);
  if (check.state === "skipped") return verdict("open", "Not checked", check.reason);
  return working(check.progress?.comparisons ? "Finding the rewrite at fault…" : "Checking…");
}

function runState(run: Run | undefined): TemplateResult {
  if (run?.state === "failed") return verdict("bad", run.outcome ? "Not saved" : "Not optimized", "");
  if (run?.state === "cancelled") return verdict("open", "Cancelled", "");
  if (run?.check) return checkState(run.check);
  return working(run?.state === "saving" ? "Writing…" : run?.state === "optimizing" ? "Optimizing…" : "Reading…");
}

function renderCheckProgress(check: Check | undefined): TemplateResult | typeof nothing {
  if (check?.state !== "running" || !check.progress) return nothing;
  const { comparisons, left, trials, trialsLeft } = check.progress;
  const [done, remaining] = comparisons > 0 ? [comparisons, left] : [trials, trialsLeft];
  return html`<progress aria-label="Steps of the check" value=${done} max=${done + remaining}></progress>`;
}

/** Changes too often to be read aloud, so it stands outside the status. */
function progress(run: Run | undefined): TemplateResult | typeof nothing {
  if (run?.outcome) {
    return html`<p class="timing">Optimized in ${formatDuration(run.outcome.milliseconds)}</p>
      ${renderCheckProgress(run.check)}`;
  }
  if (run?.state !== "optimizing" || !run.progress) return nothing;
  const { pass, round, index, count, rewrites } = run.progress;
  return html`<p class="timing">${pass}, round ${round}, ${formatCount(rewrites)} rewrites</p>
    <progress aria-label="Passes of this round" value=${index} max=${count}></progress>`;
}

/** The one thing, beside Download, that makes sense now. */
function nextAction(playground: Playground, run: Run): TemplateResult | typeof nothing {
  const { check } = run;
  if (run.isBusy || check?.state === "running") return button("Cancel", run.cancel.bind(run), "cancel");
  if (run.state === "cancelled") return button("Run again", playground.retry.bind(playground));
  if (check?.state === "skipped") return button("Check now", run.verify.bind(run));
  const fault = check?.verification.fault;
  if (!fault) return nothing;
  return button("Show the rewrite", () => document.querySelector("lathe-diff")?.showRewrite(fault.rewrite));
}

export function statusView(playground: Playground): TemplateResult {
  const { run, source } = playground;
  return html`<div class="status-bar">
    <p role="status"><strong>${source.name}</strong> ${runState(run)}</p>
    ${progress(run)}
    <div class="actions">
      ${run ? nextAction(playground, run) : nothing}
      <button class="button primary" ?disabled=${!run?.files} @click=${() => run?.download()}>
        ${icon("download")}Download
      </button>
    </div>
  </div>`;
}
