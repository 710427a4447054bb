// A drawing with its marks, and the ways to find a box in it.
import type { Box, Drawing, Mark, Rectangle } from "graphlathe";

import type { MarkMap } from "./history.js";

export interface Point {
  x: number;
  y: number;
}

export type Direction = "up" | "down" | "left" | "right";

/** As in core/draw/drawing.h, which sizes the boxes by them. */
export const TITLE_HEIGHT = 26;
export const ROW_HEIGHT = 15;
export const ROWS_PADDING = 4;
export const TEXT_INSET = 9;
export const FRAME_TITLE_HEIGHT = 24;
export const ROW_GAP = 10;

const MINIMAP_ROOM = 60;

export const middleOf = (area: Rectangle) => area.x + area.width / 2;

export const overlaps = (a: Rectangle, b: Rectangle) =>
  a.y < b.y + b.height && b.y < a.y + a.height && a.x < b.x + b.width && b.x < a.x + a.width;

export const contains = (outer: Rectangle, inner: Rectangle) =>
  outer.x <= inner.x &&
  outer.y <= inner.y &&
  inner.x + inner.width <= outer.x + outer.width &&
  inner.y + inner.height <= outer.y + outer.height;

/** What stands for the box when it is to be seen: of an open one, the middle of its title. */
export const headOf = (box: Box): Rectangle =>
  box.open ? { x: middleOf(box) - 80, y: box.y, width: 160, height: TITLE_HEIGHT } : box;

/** The x of the title. That of an open box whose middle is out of view slides along so as to stay in `area`. */
export function titleXOf(box: Box, area: Rectangle): number {
  const reach = 40 + box.title.length * 4.5;
  if (!box.open || box.width < 2 * reach) return middleOf(box);
  const inView = Math.max(Math.min(middleOf(box), area.x + area.width - reach - MINIMAP_ROOM), area.x + reach);
  return Math.max(Math.min(inView, box.x + box.width - reach), box.x + reach);
}

/** The sign that opens or closes the box. */
export function openerOf(box: Box, area: Rectangle): Rectangle {
  const x = box.open ? Math.max(titleXOf(box, area) - 28 - box.title.length * 4.5, box.x + 3) : box.x + 3;
  return { x, y: box.y + 2, width: 22, height: 22 };
}

/** The item of the least cost. */
export function least<T>(items: Iterable<T>, cost: (item: T) => number): T | undefined {
  let best: T | undefined;
  let bestCost = Infinity;
  for (const item of items) {
    const itemCost = cost(item);
    if (itemCost < bestCost) [best, bestCost] = [item, itemCost];
  }
  return best;
}

export class Scene {
  readonly boxes: Box[];
  readonly marks = new Map<Box, Mark>();
  readonly #byKey = new Map<string, Box>();

  constructor(
    readonly drawing: Drawing,
    marks?: MarkMap,
  ) {
    this.boxes = drawing.boxes;
    for (const box of this.boxes) {
      this.#byKey.set(box.key, box);
      if (box.node === undefined) continue;
      // The log lists a node that comes or goes, but not those within it.
      const parent = this.parentOf(box);
      const around = parent && this.marks.get(parent);
      const mark = around === "added" || around === "removed" ? around : marks?.get(box.node);
      if (mark) this.marks.set(box, mark);
    }
  }

  find(key: string | undefined): Box | undefined {
    return key === undefined ? undefined : this.#byKey.get(key);
  }

  parentOf(box: Box): Box | undefined {
    return box.parent === undefined ? undefined : this.boxes[box.parent];
  }

  /** The innermost one. The frames of an open box are no part of it. */
  boxAt({ x, y }: Point): Box | undefined {
    const box = this.boxes.findLast((candidate) => overlaps(candidate, { x, y, width: 0, height: 0 }));
    const within = box && { x: x - box.x, y: y - box.y, width: 0, height: 0 };
    return within && box.frames?.some((frame) => overlaps(frame, within)) ? undefined : box;
  }

  /** The boxes at the other ends of its edges, with the names of the values. */
  linksOf(box: Box, direction: "up" | "down"): { box: Box; value: string }[] {
    return this.drawing.edges.flatMap(({ from, to, value }) => {
      const [near, far] = direction === "up" ? [to, from] : [from, to];
      const other = this.boxes[far];
      return other && this.boxes[near] === box ? [{ box: other, value }] : [];
    });
  }

  /** Where an arrow key leads: along an edge, into or out of an open box, or to the next box in the row. */
  neighbourOf(box: Box, direction: Direction): Box | undefined {
    const offset = (other: Box) => middleOf(other) - middleOf(box);
    if (direction === "left" || direction === "right") {
      const sign = direction === "left" ? -1 : 1;
      const beside = this.boxes.filter((other) => other.parent === box.parent && offset(other) * sign > 0);
      return least(beside, (other) => Math.abs(offset(other)) + 20 * Math.abs(other.y - box.y));
    }
    const first = direction === "down" && this.boxes.find((other) => this.parentOf(other) === box);
    if (first) return first;
    for (let from: Box | undefined = box; from; from = this.parentOf(from)) {
      if (direction === "up" && from !== box) return from;
      const ends = this.linksOf(from, direction).map((link) => link.box);
      const next = least(ends, (other) => 20 * Math.abs(offset(other)) + Math.abs(other.y - box.y));
      if (next) return next;
    }
    return undefined;
  }

  /** The boxes whose op, name, rows or outputs have this text, from the top down. */
  search(text: string): Box[] {
    const wanted = text.trim().toLowerCase();
    if (!wanted) return [];
    const has = (words: string) => words.toLowerCase().includes(wanted);
    const makers = new Set(this.drawing.edges.filter(({ value }) => has(value)).map(({ from }) => from));
    const found = this.boxes.filter(
      (box, index) => has(box.title) || has(box.name) || makers.has(index) || box.rows.some((row) => row.some(has)),
    );
    return found.sort(fromTheTop);
  }

  /** From the top down. */
  marked(mark: Mark): Box[] {
    const boxes = [...this.marks].filter((entry) => entry[1] === mark).map(([box]) => box);
    return boxes.sort(fromTheTop);
  }
}

function fromTheTop(a: Box, b: Box) {
  return a.y - b.y || a.x - b.x;
}
