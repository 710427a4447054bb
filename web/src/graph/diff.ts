// <lathe-diff>: a graph before and after, with the timeline and the details of the selected node.
import "./details.js";
import "./timeline.js";
import "./view.js";

import type { Description, Drawing, LogEntry, Marks } from "graphlathe";
import { html, LitElement, nothing, type PropertyValues } from "lit";

import { saveFile } from "../save-file.js";
import { Alignment, clamp, fillingX, MARGIN, shiftBetween, type Size } from "./camera.js";
import { diffStyles } from "./diff-styles.js";
import { emit, type LatheEvent } from "./events.js";
import { History, type MarkMap, type Story } from "./history.js";
import { Drawings, Latest } from "./requests.js";
import { contains, headOf } from "./scene.js";
import { type Span, spanOf, type Steps } from "./steps.js";
import { base } from "./styles.js";
import { tool } from "./tool.js";
import type { LatheView } from "./view.js";

const SIDES = ["before", "after"] as const;
type Side = (typeof SIDES)[number];

const HEADINGS = { before: "Before", after: "After" };
const opposite = (side: Side): Side => (side === "before" ? "after" : "before");
const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

interface Pane {
  steps: Steps;
  step: number;
  drawing: Drawing;
  marks?: MarkMap;
}

interface Selection {
  side: Side;
  key: string;
  story?: Story;
  description?: Description;
  failure?: string;
}

export class LatheDiff extends LitElement {
  static override styles = [base, diffStyles];
  static override properties = {
    steps: { attribute: false },
    log: { attribute: false },
    name: {},
    compact: { type: Boolean, reflect: true },
    span: { state: true },
    open: { state: true },
    panes: { state: true },
    selection: { state: true },
    front: { state: true },
    isLinked: { state: true },
    failure: { state: true },
  };

  declare steps: Steps | undefined;
  /** The report's log. Until it is given, only step 0 is drawn. */
  declare log: LogEntry[] | undefined;
  /** The model's name, for exported files. The view starts afresh when it changes. */
  declare name: string | undefined;
  /** For use within a page of text: takes the height that it needs, and leaves scrolling to the page. */
  declare compact: boolean | undefined;

  /** The rewrites that are asked for, if not all. */
  declare private span: Span | undefined;
  declare private open: Record<string, boolean>;
  declare private panes: Partial<Record<Side, Pane>>;
  declare private selection: Selection | undefined;
  /** The pane that shows where there is room for only one. */
  declare private front: Side;
  declare private isLinked: boolean;
  declare private failure: string | undefined;

  #history: History | undefined;
  #drawings: Drawings | undefined;
  /** The largest of the first and the last drawing, so that stepping changes neither scale nor height. */
  #extent: Size | undefined;
  #alignment: Alignment | undefined;
  #drawer = new Latest();
  #describer = new Latest();
  /** Counts what has been asked for, so that an answer can tell whether it is the last. */
  #request = 0;

  constructor() {
    super();
    this.open = {};
    this.panes = {};
    this.front = "after";
    this.isLinked = true;
  }

  /** Shows one rewrite, counted from 1. */
  showRewrite(step: number) {
    this.span = spanOf(step);
  }

  /** The element of one pane. */
  view(side: Side): LatheView | null {
    return this.shadowRoot?.querySelector<LatheView>(`.${side}`) ?? null;
  }

  protected override willUpdate(changes: PropertyValues) {
    if (changes.has("name") || (changes.has("steps") && !this.steps)) {
      this.open = {};
      this.panes = {};
      this.selection = undefined;
      for (const side of SIDES) this.view(side)?.reset();
    }
    if (changes.has("log")) this.#history = this.log && new History(this.log);
    if (changes.has("steps")) {
      // A run that was given up may never answer.
      this.#drawer = new Latest();
      this.#describer = new Latest();
      if (!changes.has("span")) this.span = undefined;
      // A graph that was in view as a whole stays so, however it grows.
      if (SIDES.every((side) => this.view(side)?.showsAll)) for (const side of SIDES) this.view(side)?.reset();
    }
    if (this.#drawings?.steps !== this.steps || this.#drawings?.open !== this.open) {
      this.#drawings = this.steps && new Drawings(this.steps, this.open);
    }
    if (["steps", "log", "name", "span", "open"].some((name) => changes.has(name))) this.#draw(changes.has("span"));
  }

  #draw(seeksChange: boolean) {
    const request = ++this.#request;
    const [drawings, history, span] = [this.#drawings, this.#history, this.span];
    this.failure = undefined;
    if (!drawings) {
      this.removeAttribute("state");
      return;
    }
    this.setAttribute("state", "drawing");
    const isCurrent = () => drawings.steps === this.steps;
    void this.#drawer.run(async () => {
      try {
        const panes = await drawPanes(drawings, history, span);
        if (!isCurrent()) return;
        await this.#show(panes, span === undefined);
        if (span && seeksChange) this.#revealChange(span, history?.rewrites[span.from]?.node);
        if (request === this.#request) this.setAttribute("state", "drawn");
        for (const { step } of Object.values(panes)) emit(this, "lathe-drawn", { step });
      } catch (error) {
        if (!isCurrent()) return;
        this.failure = `The graph cannot be drawn: ${messageOf(error)}`;
        this.setAttribute("state", "error");
      }
    });
  }

  async #show(panes: Partial<Record<Side, Pane>>, isWhole: boolean) {
    // While the same model is optimized anew, the last result stays, dimmed, so that the view holds still.
    this.panes = { ...this.panes, ...panes };
    if (isWhole) {
      const longest = (key: keyof Size) => Math.max(...Object.values(this.panes).map(({ drawing }) => drawing[key]));
      this.#extent = { width: longest("width"), height: longest("height") };
    }
    await this.updateComplete;
    for (const side of SIDES) await this.view(side)?.updateComplete;
    if (this.selection) this.#select(this.selection.side, this.selection.key);
  }

  /** A pane with nothing marked goes to where the rule was tried, or else beside the other. */
  #revealChange(span: Span, node: number | undefined) {
    const targets = SIDES.map((side) => {
      const view = this.view(side);
      const scene = view?.scene;
      if (!view || !scene) return { side, boxes: [], isSeen: false };
      const tried = scene.boxes.filter((box) => box.node === node);
      const boxes = [...scene.marked(side === "before" ? "removed" : "added"), ...tried, ...scene.marked("changed")];
      return { side, boxes, isSeen: boxes.some((box) => contains(view.area, headOf(box))) };
    });
    // A pass is at work all over the graph, so any of its changes will do.
    const stays = span.to - span.from > 1 && targets.every(({ isSeen }) => isSeen);
    for (const { side, boxes } of targets) this.view(side)?.reveal(stays ? [] : boxes);
    const [leader, other] = targets.filter(({ boxes }) => boxes.length > 0);
    if (leader && !other && !this.view(leader.side)?.showsAll) this.#follow(leader.side);
  }

  /** Moves the other pane as far as `side` has moved or, after a jump, to the same part of the graph. */
  #follow(side: Side, move?: LatheEvent<"lathe-move">["detail"]) {
    const [leader, follower] = [this.view(side), this.view(opposite(side))];
    const [from, to] = [leader?.scene, follower?.scene];
    if (!leader || !follower || !from || !to) return;
    if (this.#alignment?.from !== from || this.#alignment.to !== to) this.#alignment = new Alignment(from, to);
    const { x, y, scale } = leader.camera;
    const { width, height } = leader.area;
    const top = this.#alignment.topFor(y, height);
    const isNudge = move?.from.scale === scale && Math.abs(y - move.from.y) < height / 2;
    const next = isNudge
      ? {
          x: follower.camera.x + x - move.from.x,
          y: follower.camera.y + top - this.#alignment.topFor(move.from.y, height),
        }
      : { x: x + shiftBetween(from, to, { x, y: y + height / 2, width: 0, height: 0 }).x, y: top };
    // A narrow graph stays in view while a wide one is panned across.
    const overshoot = x - fillingX(x, from.drawing.width, width / 2);
    follower.moveTo({ x: fillingX(next.x - overshoot, to.drawing.width, width / 2) + overshoot, y: next.y, scale });
  }

  /** Selects the box on that side, or on the other if it is only there. */
  #select(preferred: Side, key: string | undefined) {
    const side = [preferred, opposite(preferred)].find((candidate) => this.view(candidate)?.scene?.find(key));
    const pane = side && this.panes[side];
    if (!side || !pane || key === undefined) {
      this.selection = undefined;
      return;
    }
    const node = this.view(side)?.scene?.find(key)?.node;
    const story = node === undefined ? undefined : this.#history?.storyOf(node);
    const description = this.selection?.key === key ? this.selection.description : undefined;
    const selection = (this.selection = { side, key, story, description });
    if (pane.steps !== this.steps) return;
    void this.#describer.run(async () => {
      const answer = await pane.steps.describeAt(pane.step, key).then(
        (found) => ({ description: found }),
        (error: unknown) => ({ description: undefined, failure: messageOf(error) }),
      );
      if (this.selection === selection) this.selection = { ...selection, ...answer };
    });
  }

  #reveal(side: Side, key: string | undefined) {
    const box = this.view(side)?.scene?.find(key);
    if (box) this.view(side)?.reveal([box]);
  }

  async #export(side: Side) {
    const pane = this.panes[side];
    if (!pane) return;
    const marks: Marks = {};
    for (const [{ node = 0 }, mark] of this.view(side)?.scene?.marks ?? []) (marks[mark] ??= []).push(node);
    try {
      const svg = await pane.steps.svgAt(pane.step, { open: this.open, marks });
      const stem = (this.name ?? "graph").replace(/\.\w+$/, "");
      const name = `${stem}.${this.span ? `step-${String(pane.step)}` : side}.svg`;
      saveFile(new File([svg], name, { type: "image/svg+xml" }));
    } catch (error) {
      this.failure = `The graph cannot be exported: ${messageOf(error)}`;
    }
  }

  protected override render() {
    const front = this.panes.after ? this.front : "before";
    const tab = (side: Side) =>
      html`<button aria-pressed=${side === front} @click=${() => (this.front = side)}>${HEADINGS[side]}</button>`;
    const step = ({ detail }: LatheEvent<"lathe-step">) => (this.span = detail.span);
    const height = clamp((this.#extent?.height ?? 0) + 2 * MARGIN, 150, 600) + 38;
    return html`<div class="frame" @lathe-step=${step}>
      <div class="panes" .style=${`--height: ${String(height)}px`}>
        <div class="tabs" role="group" aria-label="Graph to show">${SIDES.map(tab)}</div>
        ${SIDES.map((side) => this.#renderPane(side, side === front))}
        ${this.failure && html`<p class="failure removed" role="alert">${this.failure}</p>`}
      </div>
      ${this.#renderDetails()}
      <lathe-timeline .history=${this.#history} .span=${this.span}></lathe-timeline>
    </div>`;
  }

  #renderPane(side: Side, isFront: boolean) {
    const pane = this.panes[side];
    const select = ({ detail }: LatheEvent<"lathe-select">) => {
      this.#select(side, detail.key);
      if (this.isLinked) this.#reveal(opposite(side), detail.key);
    };
    const move = ({ detail }: LatheEvent<"lathe-move">) => {
      if (this.isLinked) this.#follow(side, detail);
    };
    const toggle = ({ detail }: LatheEvent<"lathe-toggle">) =>
      (this.open = { ...this.open, [detail.key]: detail.open });
    const link = () => {
      this.isLinked = !this.isLinked;
      if (this.isLinked) this.#follow("before");
    };
    const linking = tool("link", "Move both graphs together", link, { pressed: this.isLinked });
    const isStale = pane && pane.steps !== this.steps;
    const waiting = side === "after" && !this.log ? "Optimizing…" : "Drawing…";
    return html`<lathe-view
      class="${side} ${isFront ? "front" : ""}"
      label=${HEADINGS[side]}
      notice=${this.steps && !this.failure ? waiting : ""}
      ?compact=${this.compact}
      ?stale=${isStale}
      .drawing=${pane?.drawing}
      .marks=${pane?.marks}
      .extent=${this.#extent}
      .selected=${this.selection?.key}
      @lathe-select=${select}
      @lathe-move=${move}
      @lathe-toggle=${toggle}
      @lathe-export=${() => this.#export(side)}
    >
      <span class="heading">${HEADINGS[side]}</span>
      ${side === "after" && !this.compact ? html`<span class="linking" slot="tools">${linking}</span>` : nothing}
    </lathe-view>`;
  }

  #renderDetails() {
    if (!this.selection) return nothing;
    const { side, key, story, description, failure } = this.selection;
    const scene = this.view(side)?.scene;
    const select = ({ detail }: LatheEvent<"lathe-select">) => {
      this.#select(side, detail.key);
      for (const each of SIDES) this.#reveal(each, detail.key);
      this.view(side)?.focus();
    };
    return html`<lathe-details
      .scene=${scene}
      .box=${scene?.find(key)}
      .story=${story}
      .description=${description}
      .failure=${failure}
      @lathe-select=${select}
    ></lathe-details>`;
  }
}

/** Only the first, until there is a history. */
async function drawPanes(drawings: Drawings, history?: History, span?: Span): Promise<Partial<Record<Side, Pane>>> {
  const paneAt = async (step: number, marks?: MarkMap) => ({
    steps: drawings.steps,
    step,
    marks,
    drawing: await drawings.at(step),
  });
  if (!history) return { before: await paneAt(0) };
  const { from, to } = span ?? { from: 0, to: history.rewrites.length };
  const marks = history.marks({ from, to });
  const [before, after] = await Promise.all([paneAt(from, marks.before), paneAt(to, marks.after)]);
  return { before, after };
}

customElements.define("lathe-diff", LatheDiff);

declare global {
  interface HTMLElementTagNameMap {
    "lathe-diff": LatheDiff;
  }
}
