// The report in full: ops, rewrites, and why things stayed as they were.
import type { Flops, Report } from "graphlathe";
import { html, nothing, type TemplateResult } from "lit";
import { guard } from "lit/directives/guard.js";

import { formatCount, formatFlops, plural } from "../../format.js";
import { saveFile } from "../../save-file.js";
import type { Playground } from "../playground.js";
import { stemOf } from "../source.js";
import { button } from "./parts.js";

const LONGEST_LIST = 50;

function opsTable({ before, after }: Report): TemplateResult {
  const [from, to] = [new Map(Object.entries(before.ops)), new Map(Object.entries(after.ops))];
  const counts = [...new Set([...from.keys(), ...to.keys()])]
    .map((op) => ({ op, was: from.get(op) ?? 0, is: to.get(op) ?? 0 }))
    .sort((a, b) => Math.abs(b.was - b.is) - Math.abs(a.was - a.is) || b.is - a.is);
  const rows = counts.map(
    ({ op, was, is }) =>
      html`<tr>
        <th scope="row">${op}</th>
        <td>${formatCount(was)}</td>
        <td class=${is < was ? "less" : is > was ? "more" : ""}>${formatCount(is)}</td>
      </tr>`,
  );
  return html`<table>
    <tr>
      <th scope="col">Op</th>
      <th scope="col">Before</th>
      <th scope="col">After</th>
    </tr>
    ${rows}
  </table>`;
}

function list(title: string, items: unknown[]): TemplateResult | typeof nothing {
  if (items.length === 0) return nothing;
  const more = items.length - LONGEST_LIST;
  return html`<h2>${title}</h2>
    <ul class="facts">
      ${items.slice(0, LONGEST_LIST).map((item) => html`<li>${item}</li>`)}
      ${more > 0 ? html`<li>and ${formatCount(more)} more in the JSON</li>` : nothing}
    </ul>`;
}

function flopsText({ count, uncounted, hasLoops }: Flops): string {
  const loops = hasLoops ? ", with one trip of each loop" : "";
  const gaps = uncounted > 0 ? `, without ${plural(uncounted, "node")} of unknown size` : "";
  return formatFlops(count) + loops + gaps;
}

function sections(report: Report): unknown[] {
  const { before, after, warnings, illegal = [], rewrites, transposes, float32 = [] } = report;
  const fact = (name: string, text: string) => html`<code>${name}</code> ${text}`;
  const counts = Object.entries(rewrites)
    .sort(([, a], [, b]) => b - a)
    .map(([rule, count]) => html`${rule} <b class="count">${formatCount(count)}</b>`);
  const refused = illegal.map(({ node, reason }) => fact(node, reason));
  const held = transposes.map(({ value, heldBefore, heldAfter }) =>
    fact(value, `between ${heldBefore} and ${heldAfter}`),
  );
  const wide = float32.map(({ value, op, reason }) => fact(value, `(${op}) ${reason}`));
  return [
    opsTable(report),
    list("Warnings", warnings),
    list("Nodes that the target refuses", refused),
    list("FLOPs", [fact("before", flopsText(before.flops)), fact("after", flopsText(after.flops))]),
    list("Rewrites", counts),
    list("Transposes that stay", held),
    list("Nodes that stay float32", wide),
  ];
}

export function reportView({ run, source }: Playground): TemplateResult {
  const report = run?.outcome?.report;
  if (!report) return html`<p class="placeholder">The report comes with the result.</p>`;
  const check = run.check?.state === "ended" ? run.check.verification : undefined;
  const save = () => {
    saveFile(new File([JSON.stringify({ ...report, check }, null, 2)], `${stemOf(source)}.report.json`));
  };
  return html`<div class="heading">
      <h2>Ops</h2>
      ${button("Save as JSON", save, "link")}
    </div>
    ${guard([report], () => sections(report))} ${list("Checked on", check?.trials ?? [])}`;
}
