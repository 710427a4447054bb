// <lathe-timeline>: steps through the passes and the single rewrites of a log.
import { css, html, LitElement, svg } from "lit";

import { formatCount, plural } from "../format.js";
import { emit } from "./events.js";
import type { History } from "./history.js";
import { type Span, spanOf } from "./steps.js";
import { base } from "./styles.js";
import { tool } from "./tool.js";

export class LatheTimeline extends LitElement {
  static override properties = { history: { attribute: false }, span: { attribute: false } };

  /** Undefined while the optimizer is at work. */
  declare history: History | undefined;
  /** Undefined for all rewrites together, which is the place before the first and after the last. */
  declare span: Span | undefined;

  #go(span: Span | undefined) {
    this.span = span && { from: span.from, to: span.to };
    emit(this, "lathe-step", { span: this.span });
  }

  protected override render() {
    const { span } = this;
    const passes = this.history?.passes ?? [];
    const total = this.history?.rewrites.length ?? 0;
    const current = span ? passes.findIndex((run) => run.to >= span.to) : -1;
    const isSingle = span !== undefined && span.to - span.from === 1;
    const isWholePass = span?.from === passes[current]?.from && span?.to === passes[current]?.to;

    const rewrite = (step: number) => (step >= 1 && step <= total ? spanOf(step) : undefined);
    const previous = rewrite(span ? span.from : total);
    const next = rewrite(span ? span.from + (isSingle ? 2 : 1) : 1);
    const previousPass = span ? passes[isWholePass ? current - 1 : current] : passes.at(-1);
    const button = (icon: Parameters<typeof tool>[0], label: string, target: Span | undefined) => {
      const go = () => {
        this.#go(target);
      };
      return tool(icon, label, go, { disabled: total === 0 });
    };
    const choose = (event: Event) => {
      this.#go(passes[(event.target as HTMLSelectElement).selectedIndex - 1]);
    };
    const slide = (event: Event) => {
      this.#go(rewrite((event.target as HTMLInputElement).valueAsNumber));
    };
    const toggle = () => {
      this.#go(span ? undefined : next);
    };
    const [heading, detail] = this.#caption(current);

    return html`
      <div class="buttons" role="group" aria-label="Steps">
        ${button("farBack", "Previous pass", previousPass)} ${button("back", "Previous rewrite", previous)}
        ${button("forward", "Next rewrite", next)} ${button("farForward", "Next pass", passes[current + 1])}
      </div>
      <div class="caption">
        <p aria-live="polite"><b>${heading}</b> <span class="muted">${detail}</span></p>
        <button class="link" ?hidden=${total === 0} @click=${toggle}>${span ? "Show all" : "Step through"}</button>
      </div>
      <select aria-label="Pass" ?disabled=${total === 0} @change=${choose}>
        <option .selected=${current < 0}>All passes</option>
        ${passes.map(
          ({ pass, from, to }, index) =>
            html`<option .selected=${index === current}>${pass} (${formatCount(to - from)})</option>`,
        )}
      </select>
      <div class="track">
        ${this.#renderPasses(total)}
        <input
          type="range"
          aria-label="Rewrite"
          aria-valuetext="${heading} ${detail}"
          min="0"
          max=${total}
          .value=${String(span?.to ?? 0)}
          ?disabled=${total === 0}
          @input=${slide}
        />
      </div>
    `;
  }

  #caption(current: number): [string, string] {
    const { history, span } = this;
    if (!history) return ["", "Optimizing…"];
    const { rewrites, passes } = history;
    if (rewrites.length === 0) return ["No rewrites", "No rule applies"];
    if (!span) return [plural(rewrites.length, "rewrite"), `in ${plural(passes.length, "pass", "passes")}`];
    const { rule = "", pass = "", at = "" } = rewrites[span.from] ?? {};
    const among = (place: number, all: unknown[]) => `${formatCount(place)} of ${formatCount(all.length)}`;
    if (span.to - span.from > 1)
      return [pass, `${plural(span.to - span.from, "rewrite")} · pass ${among(current + 1, passes)}`];
    return [rule, `rewrite ${among(span.to, rewrites)}${at && ` · at ${at}`}`];
  }

  /** The track, with a notch between passes and a stretch for what is shown. */
  #renderPasses(total: number) {
    const percent = (steps: number) => `${String((100 * steps) / Math.max(total, 1))}%`;
    const stretch = (style: string, { from, to }: Span) =>
      svg`<rect class=${style} x=${percent(from)} width=${percent(to - from)} height="100%" />`;
    return html`<svg aria-hidden="true">
      ${this.span && [stretch("past", { from: 0, to: this.span.from }), stretch("shown", this.span)]}
      ${this.history?.passes.slice(1).map(({ from }) => svg`<rect class="notch" x=${percent(from)} height="100%" width="2" />`)}
    </svg>`;
  }

  static override styles = [
    base,
    css`
      :host {
        display: grid;
        grid-template: "track track track" 20px "buttons caption pass" / auto minmax(0, 1fr) auto;
        gap: 0 8px;
        align-items: center;
        padding: 4px 10px 6px;
        background: var(--_surface);
      }
      .buttons {
        display: flex;
        margin-left: -4px;
      }
      .caption {
        display: flex;
        gap: 12px;
        align-items: center;
      }
      .link {
        flex: none;
        height: 26px;
        color: var(--_accent);
        font-weight: 550;
      }
      .link:hover {
        text-decoration: underline;
      }
      p {
        overflow: hidden;
        font-variant-numeric: tabular-nums;
        text-overflow: ellipsis;
        white-space: nowrap;
      }
      b {
        margin-right: 4px;
        font-weight: 600;
      }
      select {
        width: 150px;
        height: 26px;
        padding: 0 4px;
        border: 1px solid var(--_border);
        border-radius: 6px;
        background: var(--_surface);
        font-size: 12px;
        text-overflow: ellipsis;
      }
      @container (width < 560px) {
        :host {
          grid-template: "track track" 24px "caption caption" "buttons pass" / auto minmax(0, 1fr);
        }
        .buttons {
          grid-area: buttons;
        }
        .caption {
          grid-area: caption;
          justify-content: space-between;
          padding: 0 2px;
        }
        select {
          justify-self: end;
          width: min(190px, 100%);
        }
      }
      .track {
        position: relative;
        grid-area: track;
        height: 100%;
      }
      .track svg {
        position: absolute;
        top: calc(50% - 3px);
        left: 7px;
        width: calc(100% - 14px);
        height: 6px;
        border-radius: 3px;
        background: color-mix(in srgb, var(--_muted) 28%, transparent);
      }
      .notch {
        fill: var(--_surface);
      }
      .past,
      .shown {
        fill: var(--_accent);
      }
      .past {
        opacity: 0.3;
      }
      input {
        position: absolute;
        inset: -2px 0;
        width: 100%;
        height: calc(100% + 4px);
        border-radius: 6px;
        background: none;
        cursor: pointer;
        appearance: none;
      }
      input:disabled {
        visibility: hidden;
      }
      input::-webkit-slider-thumb {
        width: 14px;
        height: 14px;
        border: 2px solid var(--_accent);
        border-radius: 50%;
        background: var(--_surface);
        appearance: none;
      }
      input::-moz-range-thumb {
        width: 10px;
        height: 10px;
        border: 2px solid var(--_accent);
        border-radius: 50%;
        background: var(--_surface);
      }
    `,
  ];
}

customElements.define("lathe-timeline", LatheTimeline);

declare global {
  interface HTMLElementTagNameMap {
    "lathe-timeline": LatheTimeline;
  }
}
