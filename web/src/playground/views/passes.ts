// The list in which passes and their rules are turned off and reordered.
import type { PassInfo, RuleInfo } from "graphlathe";
import { html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import { repeat } from "lit/directives/repeat.js";

import { formatCount } from "../../format.js";
import { icon } from "../icons.js";
import { isOn, moved, ordered, partsOf, turned } from "../pass-selection.js";
import type { Playground } from "../playground.js";
import { button } from "./parts.js";

let dragged: PassInfo | undefined;

/** A checkbox for a pass or one of its rules, with the number of its rewrites. */
function toggle(playground: Playground, pass: PassInfo, { name, summary }: RuleInfo, parts: string[]): TemplateResult {
  const { settings, passes = [], run, previous } = playground;
  const partsOn = parts.filter((part) => isOn(settings, pass, part)).length;
  const rewrites = (run?.outcome ?? previous?.outcome)?.report.rewrites ?? {};
  const count = parts.reduce((sum, part) => sum + (rewrites[part] ?? 0), 0);
  const change = (event: Event) => {
    playground.changeSettings(turned(settings, passes, parts, (event.target as HTMLInputElement).checked));
  };
  return html`<label class="tick" title=${summary}>
    <input
      type="checkbox"
      name=${name}
      .checked=${live(partsOn > 0)}
      .indeterminate=${live(partsOn > 0 && partsOn < parts.length)}
      @change=${change}
    />
    <span>${name}</span>${count > 0 ? html`<b class="count">${formatCount(count)}</b>` : nothing}
  </label>`;
}

function move(playground: Playground, pass: PassInfo | undefined, target: PassInfo | undefined): void {
  if (!pass || pass.group !== target?.group) return;
  playground.changeSettings(moved(playground.settings, playground.passes ?? [], pass, target));
}

function moveButton(playground: Playground, pass: PassInfo, way: "up" | "down", neighbour?: PassInfo): TemplateResult {
  const click = (event: Event) => {
    const target = event.currentTarget as HTMLElement;
    move(playground, pass, neighbour);
    // An element loses the focus when it moves.
    requestAnimationFrame(() => {
      target.focus();
    });
  };
  const isAtEnd = neighbour?.group !== pass.group;
  return html`<button class="move" aria-label="Move ${pass.name} ${way}" aria-disabled=${isAtEnd} @click=${click}>
    ${icon(way)}
  </button>`;
}

function passRow(playground: Playground, pass: PassInfo, before?: PassInfo, after?: PassInfo): TemplateResult {
  const allowDrop = (event: DragEvent) => {
    if (dragged?.group === pass.group) event.preventDefault();
  };
  const drop = () => {
    move(playground, dragged, pass);
  };
  const rules = pass.rules.length > 1 ? pass.rules : [];
  return html`<li
    draggable="true"
    @dragstart=${() => (dragged = pass)}
    @dragend=${() => (dragged = undefined)}
    @dragover=${allowDrop}
    @drop=${drop}
  >
    ${toggle(playground, pass, pass, partsOf(pass))} ${moveButton(playground, pass, "up", before)}
    ${moveButton(playground, pass, "down", after)}
    <details>
      <summary aria-label="About ${pass.name}"></summary>
      <p class="hint">${pass.summary}</p>
      ${rules.map((rule) => toggle(playground, pass, rule, [rule.name]))}
    </details>
  </li>`;
}

export function passesView(playground: Playground): TemplateResult {
  const passes = ordered(playground.settings, playground.passes ?? []);
  const only = (names?: string[]) => () => {
    playground.changeSettings({ passes: names, skip: undefined });
  };
  const row = (pass: PassInfo, index: number) => passRow(playground, pass, passes[index - 1], passes[index + 1]);
  return html`<div class="heading">
      <h2>Passes, in their order</h2>
      ${button("All", only(), "link")} ${button("None", only([]), "link")}
    </div>
    <ol class="passes">
      ${repeat(passes, ({ name }) => name, row)}
    </ol>`;
}
