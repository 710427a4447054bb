// The five figures, before and after.
import type { Summary } from "graphlathe";
import { html, nothing, type TemplateResult } from "lit";

import { formatBytes, formatChange, formatCount, formatFlops } from "../../format.js";
import type { Playground } from "../playground.js";

interface Figure {
  label: string;
  hint: string;
  /** A number, or an expression over the dimensions. */
  of(summary: Summary): number | string;
  format(value: number | string): string;
}

const FIGURES: Figure[] = [
  { label: "Nodes", hint: "Without Constant nodes", of: ({ nodes }) => nodes, format: formatCount },
  { label: "Transposes", hint: "In all graphs", of: ({ ops }) => ops.Transpose ?? 0, format: formatCount },
  { label: "Casts", hint: "In all graphs", of: ({ ops }) => ops.Cast ?? 0, format: formatCount },
  { label: "Size", hint: "As binary ONNX, with shape annotations", of: ({ bytes }) => bytes, format: formatBytes },
  { label: "FLOPs", hint: "Of convolutions and products", of: ({ flops }) => flops.count, format: formatFlops },
];

function change(before: number | string, after: number | string): TemplateResult | typeof nothing {
  if (before === after) return html`<span>same</span>`;
  if (typeof before === "string" || typeof after === "string") return nothing;
  return html`<span class=${after < before ? "less" : "more"}>${formatChange(before, after)}</span>`;
}

function values(figure: Figure, before: number | string, after: number | string): TemplateResult {
  const isSymbolic = typeof before === "string" || typeof after === "string";
  const from = before === after ? nothing : html`<span>${figure.format(before)}</span> → `;
  return html`<dt title=${figure.hint}>${figure.label} ${change(before, after)}</dt>
    <dd class=${isSymbolic ? "symbolic" : ""} title="${before} → ${after}">${from}<b>${figure.format(after)}</b></dd>`;
}

export function summaryView({ run, previous }: Playground): TemplateResult {
  const report = (run?.outcome ?? previous?.outcome)?.report;
  const blank = ({ label }: Figure) =>
    html`<dt>${label}</dt>
      <dd>–</dd>`;
  const figures = FIGURES.map(
    (figure) =>
      html`<div>${report ? values(figure, figure.of(report.before), figure.of(report.after)) : blank(figure)}</div>`,
  );
  return html`<dl class="summary ${run?.outcome ? "" : "stale"}">${figures}</dl>`;
}
