// <lathe-details>: what a box is, what became of it, and why rules left it alone.
import type { Box, DescribedValue, Description, LoggedNode, Mark, Statistics } from "graphlathe";
import { css, html, LitElement, nothing, svg } from "lit";

import { formatBytes, formatCount, plural } from "../format.js";
import { emit } from "./events.js";
import type { Story } from "./history.js";
import type { Scene } from "./scene.js";
import { spanOf } from "./steps.js";
import { base, SIGNS } from "./styles.js";
import { tool } from "./tool.js";

/** Of a longer list, the rest is only counted. */
const MAX_LISTED = { values: 64, events: 8, lines: 6, links: 8 };

const KINDS = { node: "", input: "Input", output: "Output", outer: "From the outer graph", constant: "Constant" };
const VERBS = { added: "Added", removed: "Removed", changed: "Changed" };

function listOf<T>(items: T[], most: number, render: (item: T) => unknown) {
  const rest = items.length - most;
  return [
    items.slice(0, most).map(render),
    rest > 0 ? html`<p class="muted">and ${formatCount(rest)} more</p>` : nothing,
  ];
}

function section(title: string, isShown: boolean, content: () => unknown) {
  return isShown
    ? html`<div class="section">
        <h3>${title}</h3>
        ${content()}
      </div>`
    : nothing;
}

const figure = (number: number) =>
  Number.isInteger(number) && Math.abs(number) < 1e15 ? String(number) : String(Number(number.toPrecision(4)));

/** A node's text without its own name, and with only the ends of long names, which tell them apart. */
function abridged(text: string): string {
  const named = text.replace(/^\[(?:"(?:[^"\\]|\\.)*"|\w+)\] /, "");
  return named.replace(/"((?:[^"\\]|\\.)*)"/g, (quoted, name: string) =>
    name.length > 20 ? `…${name.slice(-17)}` : quoted,
  );
}

function renderStatistics(statistics: Statistics) {
  const { min, max, mean, deviation, zeros, nonFinite, histogram = [] } = statistics;
  const tallest = Math.max(...histogram);
  const bar = (tally: number, index: number) => {
    const height = tally === 0 ? 0 : Math.max((36 * tally) / tallest, 1);
    return svg`<rect x=${index + 0.1} y=${36 - height} width="0.8" height=${height} />`;
  };
  const share = `${String(Number(((100 * zeros) / statistics.count).toPrecision(3)))}%`;
  const figures = Object.entries({ min, max, mean, std: deviation }).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, figure(value)]],
  );
  if (zeros > 0) figures.push(["zeros", share]);
  if (nonFinite > 0) figures.push(["not finite", formatCount(nonFinite)]);
  return html`
    ${
      histogram.length > 1
        ? html`<svg
            class="histogram"
            viewBox="0 0 ${histogram.length} 36"
            preserveAspectRatio="none"
            aria-hidden="true"
          >
            ${histogram.map(bar)}
          </svg>`
        : nothing
    }
    <dl class="figures">
      ${figures.map(
        ([name, value]) =>
          html`<div>
            <dt>${name}</dt>
            <dd><code>${value}</code></dd>
          </div>`,
      )}
    </dl>
  `;
}

export class LatheDetails extends LitElement {
  static override properties = {
    box: { attribute: false },
    scene: { attribute: false },
    description: { attribute: false },
    story: { attribute: false },
    failure: {},
  };

  declare box: Box | undefined;
  /** The one that the box is in. With it, values lead to their makers and readers. */
  declare scene: Scene | undefined;
  /** Undefined until it has arrived. */
  declare description: Description | undefined;
  declare story: Story | undefined;
  /** Why no description will come. */
  declare failure: string | undefined;

  protected override render() {
    const { box, description, story } = this;
    if (!box) return nothing;
    const { events = [], declines = [] } = story ?? {};
    const { attributes = [], inputs = [], outputs = [], opset } = description ?? {};
    const mark = this.scene?.marks.get(box);
    const problem = this.failure ?? description?.problem;
    const close = () => {
      emit(this, "lathe-select", { key: undefined });
    };
    const values = (list: DescribedValue[], direction: "up" | "down") => {
      const links = this.scene?.linksOf(box, direction) ?? [];
      const linked = (value: DescribedValue) =>
        links.filter((link) => link.value === value.name).map((link) => link.box);
      return listOf(list, MAX_LISTED.values, (value) => this.#renderValue(value, direction, linked(value)));
    };
    const subtitle = box.kind === "node" ? (description?.name ?? box.name) : KINDS[box.kind];
    return html`
      <div class="head">
        <h2>${description?.title ?? box.title}</h2>
        ${mark && html`<span class="badge ${mark}">${mark}</span>`} ${tool("close", "Close the details", close)}
        <p class="muted">${[subtitle, opset && `opset ${String(opset)}`].filter(Boolean).join(" · ")}</p>
      </div>
      <div class="body" tabindex="0" role="group" aria-label="Details" aria-busy=${!description && !this.failure}>
        ${problem && html`<p class="section removed">${problem}.</p>`}
        ${section("History", events.length > 0, () => this.#renderEvents(events))}
        ${section(
          "Attributes",
          attributes.length > 0,
          () =>
            html`<dl class="attributes">
              ${attributes.slice(0, MAX_LISTED.values).map(
                ({ name, value }) =>
                  html`<dt>${name}</dt>
                    <dd><code>${value}</code></dd>`,
              )}
            </dl>`,
        )}
        ${section("Inputs", inputs.length > 0, () => values(inputs, "up"))}
        ${section(box.kind === "node" ? "Outputs" : "Value", outputs.length > 0, () =>
          values(outputs, box.kind === "output" ? "up" : "down"),
        )}
        ${section("Rules that declined", declines.length > 0, () =>
          declines.map(({ rule, declined }) => html`<p class="item"><b>${rule}</b><br />${declined}</p>`),
        )}
      </div>
    `;
  }

  /** Of many changes, the early ones give way: where the node came from and went to matter most. */
  #renderEvents(events: Story["events"]) {
    const skipped = Math.max(events.length - MAX_LISTED.events, 0);
    return events.map((event, index) => {
      if (index === 0 || index > skipped) return this.#renderEvent(event);
      return index === 1 ? html`<p class="item muted">${plural(skipped, "more change")}</p>` : nothing;
    });
  }

  #renderEvent({ step, mark, rewrite }: Story["events"][number]) {
    const show = () => {
      emit(this, "lathe-step", { span: spanOf(step) });
    };
    const lines = (kind: Mark, nodes: LoggedNode[]) =>
      listOf(
        nodes,
        MAX_LISTED.lines,
        ({ text }) =>
          html`<code class="line"
            ><b class=${kind}>${SIGNS[kind]}</b><span title=${text}>${abridged(text)}</span></code
          >`,
      );
    return html`<div class="item">
      <p>
        <span class=${mark}>${VERBS[mark]}</span> by <b>${rewrite.rule}</b> in
        <button class="link" @click=${show}>rewrite ${formatCount(step)}</button>
      </p>
      ${mark === "changed" ? nothing : [lines("removed", rewrite.removed), lines("added", rewrite.added)]}
    </div>`;
  }

  #renderValue(value: DescribedValue, direction: "up" | "down", ends: Box[]) {
    const link = ({ key, title }: Box) => {
      const go = () => {
        emit(this, "lathe-select", { key });
      };
      return html`<button class="link" @click=${go}>${title}</button>`;
    };
    const { role, name, type, contents, statistics } = value;
    const size = value.bytes !== undefined && value.bytes >= 1000 ? ` · ${formatBytes(value.bytes)}` : "";
    return html`<div class="item">
      <p>${role && html`<b>${role}</b>`} <code>${name}</code></p>
      <p class="muted"><code>${type}${size}</code></p>
      ${contents && html`<p><code>= ${contents}</code></p>`}
      ${statistics && statistics.count > (contents ? 8 : 0) ? renderStatistics(statistics) : nothing}
      ${
        ends.length > 0
          ? html`<div class="links muted">
              ${direction === "up" ? "from" : "to"} ${listOf(ends, MAX_LISTED.links, link)}
            </div>`
          : nothing
      }
    </div>`;
  }

  static override styles = [
    base,
    css`
      :host {
        display: flex;
        flex-direction: column;
        min-width: 0;
        min-height: 0;
        background: var(--_surface);
        overflow-wrap: anywhere;
      }
      .head {
        display: flex;
        flex-wrap: wrap;
        gap: 0 8px;
        align-items: center;
        padding: 5px 6px 8px 14px;
      }
      h2,
      .head p {
        overflow: hidden;
        text-overflow: ellipsis;
        white-space: nowrap;
      }
      h2 {
        max-width: calc(100% - 120px);
        font-size: 15px;
        font-weight: 650;
      }
      .head .tool {
        margin-left: auto;
      }
      .head p {
        width: 100%;
        max-height: 4.2em;
        font-size: 12px;
        white-space: normal;
      }
      .badge {
        padding: 0 7px;
        border: 1px solid;
        border-radius: 10px;
        font-size: 11px;
        font-weight: 600;
      }
      .body {
        flex: 1;
        overflow: auto;
        scrollbar-width: thin;
      }
      .section {
        padding: 10px 14px 12px;
        border-top: 1px solid var(--_border);
      }
      h3 {
        margin-bottom: 6px;
        color: var(--_muted);
        font-size: 11px;
        font-weight: 600;
        letter-spacing: 0.04em;
        text-transform: uppercase;
      }
      b {
        font-weight: 600;
      }
      .item + .item {
        margin-top: 10px;
      }
      .line {
        display: flex;
        gap: 6px;
        margin-top: 3px;
        padding: 2px 6px;
        border-radius: 4px;
        background: var(--_bg);
        font-size: 11px;
      }
      .line span {
        display: -webkit-box;
        overflow: hidden;
        -webkit-box-orient: vertical;
        -webkit-line-clamp: 3;
      }
      .line b {
        flex: none;
      }
      .link {
        white-space: nowrap;
        color: var(--_accent);
        text-align: start;
        text-decoration: underline;
        text-decoration-color: color-mix(in srgb, currentColor 40%, transparent);
        text-underline-offset: 2px;
      }
      .links {
        display: flex;
        flex-wrap: wrap;
        gap: 0 8px;
        align-items: center;
        font-size: 12px;
      }
      .links .link {
        min-width: 24px;
        min-height: 24px;
      }
      dt {
        color: var(--_muted);
      }
      .attributes {
        display: grid;
        grid-template-columns: fit-content(50%) minmax(0, 1fr);
        gap: 2px 14px;
        align-items: baseline;
      }
      .histogram {
        display: block;
        width: min(100%, 320px);
        height: 36px;
        margin-top: 6px;
        border-bottom: 1px solid var(--_border);
        fill: var(--_accent);
        opacity: 0.75;
      }
      .figures {
        display: grid;
        grid-template-columns: 1fr 1fr;
        gap: 0 18px;
        max-width: 320px;
        margin-top: 4px;
        font-size: 12px;
      }
      .figures div {
        display: flex;
        align-items: baseline;
        justify-content: space-between;
      }
    `,
  ];
}

customElements.define("lathe-details", LatheDetails);

declare global {
  interface HTMLElementTagNameMap {
    "lathe-details": LatheDetails;
  }
}
