// <lathe-view>: one drawing, to pan, zoom, search and select in. Its slot is the heading.
import type { Box, Drawing, Mark, Rectangle } from "graphlathe";
import { html, LitElement, nothing, type PropertyValues } from "lit";

import { formatCount, plural } from "../format.js";
import { boundsOf, type Camera, centredOn, opening, revealing, type Size, whole, zoom } from "./camera.js";
import { emit } from "./events.js";
import { listen } from "./gestures.js";
import { type MarkMap, MARKS } from "./history.js";
import { probes, probeStyles, readPalette } from "./palette.js";
import { contains, type Direction, headOf, openerOf, overlaps, type Point, Scene } from "./scene.js";
import { Stage } from "./stage.js";
import { base, SIGNS } from "./styles.js";
import { tool } from "./tool.js";
import { viewStyles } from "./view-styles.js";

const ARROWS: Partial<Record<string, [Direction, Point]>> = {
  ArrowUp: ["up", { x: 0, y: 80 }],
  ArrowDown: ["down", { x: 0, y: -80 }],
  ArrowLeft: ["left", { x: 80, y: 0 }],
  ArrowRight: ["right", { x: -80, y: 0 }],
};

const HELP =
  "Arrow keys go from node to node, and pan with Shift. Enter opens or closes a subgraph. " +
  "Plus and minus zoom, 0 shows the whole graph, and slash searches.";

export class LatheView extends LitElement {
  static override styles = [base, probeStyles, viewStyles];
  static override properties = {
    drawing: { attribute: false },
    marks: { attribute: false },
    extent: { attribute: false },
    selected: {},
    label: {},
    notice: {},
    compact: { type: Boolean, reflect: true },
    query: { state: true },
  };

  /** When another takes its place, the boxes that both have stay where they are on the screen. */
  declare drawing: Drawing | undefined;
  declare marks: MarkMap | undefined;
  /** The size to choose the first scale for, if not the drawing's. */
  declare extent: Size | undefined;
  /** The key of a box. */
  declare selected: string | undefined;
  /** What a screen reader calls the graph. */
  declare label: string | undefined;
  /** Shown while there is no drawing. */
  declare notice: string | undefined;
  /** Leaves the wheel and vertical swipes to the page. */
  declare compact: boolean | undefined;
  /** Undefined while the search is closed. */
  declare private query: string | undefined;

  readonly #stage = new Stage();
  readonly #resizes = new ResizeObserver(() => {
    this.#resized();
  });
  #matches: Box[] = [];
  /** Until the view is moved, it keeps to the first sight of whatever is drawn. */
  #isUntouched = true;
  #toggled: string | undefined;

  constructor() {
    super();
    const { canvas, minimap } = this.#stage;
    Object.assign(canvas, { className: "graph", tabIndex: 0, role: "application", ariaRoleDescription: "graph" });
    canvas.setAttribute("aria-describedby", "help");
    canvas.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.#press(event)) event.preventDefault();
    });
    listen(canvas, {
      pan: this.#pan,
      zoom: this.#zoom,
      tap: this.#tap,
      doubleTap: this.#doubleTap,
      hover: this.#hover,
      takesWheel: () => !this.compact,
    });
    Object.assign(minimap.canvas, { className: "minimap", hidden: true, ariaHidden: "true" });
    minimap.canvas.addEventListener("pointerdown", this.#scrub);
    minimap.canvas.addEventListener("pointermove", this.#scrub);
  }

  get scene(): Scene | undefined {
    return this.#stage.scene;
  }

  get camera(): Camera {
    return this.#stage.camera;
  }

  /** The part of the drawing that is in view. */
  get area(): Rectangle {
    return this.#stage.area;
  }

  /** Whether all of the drawing is in view. */
  get showsAll(): boolean {
    const { width = 0, height = 0 } = this.drawing ?? {};
    return contains(this.area, { x: 0, y: 0, width, height });
  }

  /** Where the box is in the window, once the view has come to rest. */
  locate(key: string): DOMRect | undefined {
    const box = this.scene?.find(key);
    const { left, top } = this.#stage.canvas.getBoundingClientRect();
    const [{ x, y }, { scale }] = [this.area, this.camera];
    return (
      box && new DOMRect(left + (box.x - x) * scale, top + (box.y - y) * scale, box.width * scale, box.height * scale)
    );
  }

  moveTo(camera: Camera, options?: { glides: boolean }) {
    this.#isUntouched = false;
    this.#stage.moveTo(camera, options);
  }

  /** Brings the first box into view, and as many of the others as fit. */
  reveal(boxes: Box[]) {
    const { width, height } = this.area;
    const bounds = boundsOf(boxes.map(headOf), { width: width * 0.9, height: height * 0.9 });
    this.moveTo(bounds ? revealing(bounds, this.camera, this.#stage.size) : this.camera, { glides: true });
  }

  /** Goes back to the first sight. */
  reset() {
    this.#isUntouched = true;
    this.#open();
  }

  override focus() {
    this.#stage.canvas.focus({ preventScroll: true });
  }

  override connectedCallback() {
    super.connectedCallback();
    this.#resizes.observe(this.#stage.canvas);
  }

  override disconnectedCallback() {
    super.disconnectedCallback();
    this.#resizes.disconnect();
  }

  protected override willUpdate(changes: PropertyValues) {
    const stage = this.#stage;
    const isNew = changes.has("drawing") || changes.has("marks");
    if (isNew) stage.replace(this.drawing && new Scene(this.drawing, this.marks), this.#toggled);
    if (changes.has("drawing")) this.#toggled = undefined;
    if (changes.has("drawing") || changes.has("extent")) this.#open();
    if (isNew || changes.has("query")) {
      this.#matches = this.scene?.search(this.query ?? "") ?? [];
      stage.highlights = { matches: new Set(this.#matches) };
    }
    stage.highlights.selected = this.scene?.find(this.selected);
    const nodes = this.drawing?.boxes.filter((box) => box.kind === "node").length;
    stage.canvas.ariaLabel = (this.label ?? "Graph") + (nodes === undefined ? "" : `, ${plural(nodes, "node")}`);
    stage.repaint();
  }

  protected override render() {
    const isEmpty = !this.drawing;
    const disabled = { disabled: isEmpty };
    const zoomBy = (factor: number) => () => {
      this.#zoom(factor);
    };
    const save = () => {
      emit(this, "lathe-export", null);
    };
    return html`
      <div class="bar">
        <slot></slot>
        <div class="legend">${MARKS.map((mark) => this.#renderMark(mark))}</div>
        <slot name="tools"></slot>
        ${this.compact ? nothing : tool("search", "Search", () => void this.#openSearch(), disabled)}
        ${tool("image", "Export SVG", save, disabled)}
      </div>
      <div class="stage">
        ${this.#stage.canvas} ${this.#stage.minimap.canvas} ${this.query === undefined ? nothing : this.#renderSearch()}
        <div class="zoom" ?hidden=${isEmpty}>
          ${tool("minus", "Zoom out", zoomBy(1 / 1.3))} ${tool("plus", "Zoom in", zoomBy(1.3))}
          ${tool("fit", "Fit the graph", this.#fit)}
        </div>
        <p class="notice" ?hidden=${!isEmpty}>${this.notice}</p>
      </div>
      <p id="help" hidden>${HELP}</p>
      <p class="unseen" aria-live="polite">${this.#announcement()}</p>
      ${probes(this.#restyle)}
    `;
  }

  #renderMark(mark: Mark) {
    const boxes = this.scene?.marked(mark) ?? [];
    if (boxes.length === 0) return nothing;
    const next = () => {
      this.#goToNext(boxes, 1);
    };
    const label = `${formatCount(boxes.length)} ${mark}`;
    return html`<button class=${mark} aria-label=${label} title="Go to the next ${mark} node" @click=${next}>
      <b>${SIGNS[mark]}${formatCount(boxes.length)}</b><span class="word"> ${mark}</span>
    </button>`;
  }

  #renderSearch() {
    const matches = this.#matches;
    const place = matches.findIndex((box) => box.key === this.selected) + 1;
    const found =
      place > 0
        ? `${formatCount(place)} of ${formatCount(matches.length)}`
        : plural(matches.length, "match", "matches");
    const go = (by: number) => () => {
      this.#goToNext(matches, by);
    };
    const close = () => {
      this.query = undefined;
      this.focus();
    };
    const type = async (event: InputEvent) => {
      this.query = (event.target as HTMLInputElement).value;
      await this.updateComplete;
      const isInView = this.#matches.some((box) => contains(this.area, headOf(box)));
      if (this.#matches.length > 0 && !isInView) this.#show(this.#matches[0]);
    };
    const press = (event: KeyboardEvent) => {
      if (event.key === "Enter") go(event.shiftKey ? -1 : 1)();
      if (event.key === "Escape") close();
    };
    const disabled = { disabled: matches.length === 0 };
    return html`<div class="search">
      <input type="search" aria-label="Find a node" placeholder="Op, node or value" @input=${type} @keydown=${press} />
      <span class="muted" aria-live="polite">${this.query ? found : ""}</span>
      ${tool("up", "Previous match", go(-1), disabled)} ${tool("down", "Next match", go(1), disabled)}
      ${tool("close", "Close the search", close)}
    </div>`;
  }

  #announcement(): string {
    const { scene } = this;
    const box = scene?.find(this.selected);
    if (!scene || !box || !this.matches(":focus-within")) return "";
    const ends = (words: string, direction: "up" | "down") => {
      const titles = scene.linksOf(box, direction).map((link) => link.box.title);
      return titles.length > 4
        ? `${words} ${plural(titles.length, "node")}`
        : titles.length > 0 && `${words} ${titles.join(", ")}`;
    };
    const what = box.kind === "node" ? `${box.title} ${box.name}` : `${box.kind} ${box.name}`;
    const openness = box.open !== undefined && (box.open ? "open" : "closed");
    const parts = [what.trim(), scene.marks.get(box), openness, ends("reads", "up"), ends("read by", "down")];
    return parts.filter(Boolean).join("; ");
  }

  #open() {
    const stage = this.#stage;
    if (!this.#isUntouched || !this.drawing || stage.size.width === 0) return;
    stage.moveTo(opening(this.drawing, this.extent ?? this.drawing, stage.size));
    stage.settle();
  }

  #resized() {
    const stage = this.#stage;
    const selected = stage.highlights.selected;
    const wasInView = selected && overlaps(selected, this.area);
    stage.size = { width: stage.canvas.clientWidth, height: stage.canvas.clientHeight };
    stage.palette ??= readPalette(this.renderRoot as ShadowRoot);
    this.#open();
    if (wasInView && stage.size.width > 0) this.reveal([selected]);
    stage.paintNow();
  }

  readonly #restyle = () => {
    this.#stage.palette = readPalette(this.renderRoot as ShadowRoot);
    this.#stage.repaint();
  };

  /** Runs a move that the user asked for, and tells of it. */
  #byUser(move: () => void) {
    const from = this.camera;
    move();
    if (this.drawing) emit(this, "lathe-move", { from, to: this.camera });
  }

  #move(camera: Camera) {
    this.#byUser(() => {
      this.moveTo(camera);
    });
  }

  #show(box: Box | undefined) {
    this.#byUser(() => {
      this.reveal(box ? [box] : []);
    });
  }

  readonly #pan = (by: Point) => {
    const { x, y, scale } = this.camera;
    this.#move({ x: x - by.x / scale, y: y - by.y / scale, scale });
  };

  readonly #zoom = (factor: number, around?: Point) => {
    const { size } = this.#stage;
    const point = around ?? { x: size.width / 2, y: size.height / 2 };
    if (this.drawing) this.#move(zoom(this.camera, factor, point, this.drawing, size));
  };

  /** Shows the whole drawing or, if it is shown already, the first sight of it. */
  readonly #fit = () => {
    if (!this.drawing) return;
    const all = whole(this.drawing, this.#stage.size);
    this.#move(all.scale === this.camera.scale ? opening(this.drawing, this.drawing, this.#stage.size) : all);
  };

  readonly #scrub = (event: PointerEvent) => {
    const { minimap, size } = this.#stage;
    if (event.type === "pointerdown") minimap.canvas.setPointerCapture(event.pointerId);
    if (minimap.canvas.hasPointerCapture(event.pointerId))
      this.#move(centredOn(minimap.pointAt(event), this.camera.scale, size));
  };

  readonly #hover = (at: Point | undefined) => {
    const { canvas, highlights } = this.#stage;
    const box = at && this.scene?.boxAt(this.#stage.toDrawing(at));
    if (box === highlights.hovered) return;
    highlights.hovered = box;
    canvas.classList.toggle("pointed", box !== undefined);
    canvas.title = box?.name ?? "";
    this.#stage.repaint();
  };

  readonly #tap = (at: Point) => {
    const point = this.#stage.toDrawing(at);
    const box = this.scene?.boxAt(point);
    if (box?.open !== undefined && overlaps(openerOf(box, this.area), { ...point, width: 0, height: 0 }))
      this.#toggle(box);
    else this.#select(box);
  };

  readonly #doubleTap = (at: Point) => {
    if (!this.scene?.boxAt(this.#stage.toDrawing(at))) this.#zoom(2, at);
  };

  #toggle(box: Box | undefined) {
    if (box?.open === undefined) return;
    this.#isUntouched = false;
    this.#toggled = box.key;
    emit(this, "lathe-toggle", { key: box.key, open: !box.open });
  }

  #select(box: Box | undefined) {
    if (box) this.#isUntouched = false;
    this.selected = box?.key;
    emit(this, "lathe-select", { key: box?.key });
  }

  #goTo(box: Box | undefined) {
    if (!box) return;
    this.#show(box);
    this.#select(box);
  }

  /** Goes round the boxes, starting with the first that is not above the view. */
  #goToNext(boxes: Box[], by: number) {
    const current = boxes.findIndex((box) => box.key === this.selected);
    const first = boxes.findIndex((box) => box.y >= this.area.y);
    this.#goTo(boxes.at(current >= 0 ? (current + by) % boxes.length : Math.max(first, 0)));
  }

  async #openSearch() {
    this.query ??= "";
    await this.updateComplete;
    this.renderRoot.querySelector("input")?.focus();
  }

  /** Whether the key means anything here. */
  #press({ key, shiftKey }: KeyboardEvent): boolean {
    const { scene } = this;
    if (!scene) return false;
    const box = scene.find(this.selected);
    const [direction, stride] = ARROWS[key] ?? [];
    const page = this.#stage.size.height * 0.85;
    if (stride && shiftKey) this.#pan(stride);
    else if (direction && box) this.#goTo(scene.neighbourOf(box, direction));
    else if (direction) this.#goTo(scene.boxes.find((other) => overlaps(headOf(other), this.area)) ?? scene.boxes[0]);
    else if (key === "Home" || key === "End") this.#goTo(scene.boxes.at(key === "Home" ? 0 : -1));
    else if (key === "PageUp" || key === "PageDown") this.#pan({ x: 0, y: key === "PageUp" ? page : -page });
    else if (key === "+" || key === "=" || key === "-") this.#zoom(key === "-" ? 1 / 1.3 : 1.3);
    else if (key === "0") this.#fit();
    else if (key === "/") void this.#openSearch();
    else if (key === "Enter") this.#toggle(box);
    else if (key === "Escape" && box) this.#select(undefined);
    else return false;
    return true;
  }
}

customElements.define("lathe-view", LatheView);

declare global {
  interface HTMLElementTagNameMap {
    "lathe-view": LatheView;
  }
}
