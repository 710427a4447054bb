// Paints the part of a scene that is in view, with less detail the smaller it is.
import type { Box, Edge, Mark, Rectangle } from "graphlathe";

import type { Palette } from "./palette.js";
import {
  FRAME_TITLE_HEIGHT,
  middleOf,
  openerOf,
  overlaps,
  type Point,
  ROW_GAP,
  ROW_HEIGHT,
  ROWS_PADDING,
  type Scene,
  TEXT_INSET,
  TITLE_HEIGHT,
  titleXOf,
} from "./scene.js";

/** The passage from one drawing to the next. */
interface Motion {
  /** From where each box of both is now to where it was. */
  offsets: Map<Box, Point>;
  /** From 0 to 1. */
  progress: number;
}

export interface Picture {
  scene: Scene;
  palette: Palette;
  area: Rectangle;
  scale: number;
  selected?: Box;
  hovered?: Box;
  matches: ReadonlySet<Box>;
  motion?: Motion;
}

/** The least scales at which edges are drawn, corners are round, and titles, and rows and labels, are written. */
const EDGE_SCALE = 0.04;
const ROUND_SCALE = 0.1;
const TITLE_SCALE = 0.3;
const TEXT_SCALE = 0.45;
const RADIUS = 6;
const LONGEST_LABEL = 600;
const STILL = { x: 0, y: 0 };

export function colourOf(box: Box, { drawing }: Scene, palette: Palette): string {
  return drawing.families[box.family]?.[palette.scheme] ?? palette.muted;
}

/** The context must be set to the coordinates of the drawing. */
export function paint(context: CanvasRenderingContext2D, picture: Picture) {
  new Painter(context, picture).paint();
}

class Painter {
  readonly #context: CanvasRenderingContext2D;
  readonly #picture: Picture;
  readonly #palette: Palette;
  /** A pixel of the screen, in those of the drawing. */
  readonly #pixel: number;

  constructor(context: CanvasRenderingContext2D, picture: Picture) {
    this.#context = context;
    this.#picture = picture;
    this.#palette = picture.palette;
    this.#pixel = 1 / picture.scale;
  }

  paint() {
    const { scene, area, scale } = this.#picture;
    const near = { x: area.x - 16, y: area.y - 16, width: area.width + 32, height: area.height + 32 };
    const boxes = scene.boxes.filter((box) => overlaps(box, near));
    for (const box of boxes) if (box.open) this.#box(box);
    this.#edges();
    for (const box of boxes) {
      if (box.open) continue;
      if (scale < TITLE_SCALE) this.#block(box);
      else this.#box(box);
    }
    if (scale >= TEXT_SCALE) this.#labels();
  }

  #offsetOf(box: Box | undefined): Point {
    const { motion } = this.#picture;
    const offset = box && motion?.offsets.get(box);
    if (!motion || !offset) return STILL;
    return { x: offset.x * (1 - motion.progress), y: offset.y * (1 - motion.progress) };
  }

  #edges() {
    const { scene, area, scale, selected, hovered } = this.#picture;
    const groups = { light: [] as Edge[], data: [] as Edge[], chosen: [] as Edge[] };
    for (const edge of scene.drawing.edges) {
      const { points } = edge;
      if ((points[1] ?? 0) > area.y + area.height || (points.at(-1) ?? 0) < area.y) continue;
      const [from, to] = [scene.boxes[edge.from], scene.boxes[edge.to]];
      const isChosen = from === selected || to === selected || from === hovered || to === hovered;
      groups[isChosen ? "chosen" : edge.light ? "light" : "data"].push(edge);
    }
    const { muted, text, bg } = this.#palette;
    const grey = (share: number) => `color-mix(in srgb, ${muted} ${String(share)}%, ${bg})`;
    // Hairlines are far quicker to draw than lines that are a little wider.
    const width = scale < TEXT_SCALE ? (0.9 * this.#pixel) / devicePixelRatio : 1.25;
    if (scale >= EDGE_SCALE) {
      this.#strokeEdges(groups.light, grey(54), width);
      this.#strokeEdges(groups.data, grey(85), width);
    }
    this.#strokeEdges(groups.chosen, text, Math.max(1.75, this.#pixel));
  }

  #strokeEdges(edges: Edge[], colour: string, width: number) {
    const context = this.#context;
    const lines = new Path2D();
    const arrows = new Path2D();
    // The edges of one value share their first stretch, which would darken if it were drawn for each.
    const drawn = new Set<string>();
    for (const edge of edges) {
      const tip = this.#trace(lines, edge, drawn);
      if (this.#picture.scale < TITLE_SCALE) continue;
      arrows.moveTo(tip.x, tip.y);
      arrows.lineTo(tip.x - 3.5, tip.y - 6);
      arrows.lineTo(tip.x + 3.5, tip.y - 6);
    }
    context.strokeStyle = context.fillStyle = colour;
    context.lineWidth = width;
    context.stroke(lines);
    context.fill(arrows);
  }

  /** Adds the parts of the edge that are in view, and returns its tip. */
  #trace(path: Path2D, { from, to, points }: Edge, drawn: Set<string>): Point {
    const { scene, area } = this.#picture;
    const [start, end] = [this.#offsetOf(scene.boxes[from]), this.#offsetOf(scene.boxes[to])];
    const pointAt = (index: number) => {
      const offset = index < points.length / 2 ? start : end;
      return { x: (points[index] ?? 0) + offset.x, y: (points[index + 1] ?? 0) + offset.y };
    };
    let a = pointAt(0);
    for (let index = 2; index < points.length; index += 2) {
      const b = pointAt(index);
      const [top, bottom] = [Math.max(a.y, area.y), Math.min(b.y, area.y + area.height)];
      const key = [a.x, top, b.x, bottom].join();
      if (top < bottom && !drawn.has(key)) {
        drawn.add(key);
        const middle = (a.y + b.y) / 2;
        path.moveTo(a.x, a.x === b.x ? top : a.y);
        if (a.x === b.x) path.lineTo(b.x, index + 2 < points.length ? bottom : Math.min(bottom, b.y - 4));
        else path.bezierCurveTo(a.x, middle, b.x, middle, b.x, b.y);
      }
      a = b;
    }
    return a;
  }

  /** A box from afar. */
  #block(box: Box) {
    const { scene, selected, matches } = this.#picture;
    const context = this.#context;
    const mark = scene.marks.get(box);
    const stands = box === selected || matches.has(box);
    const least = (stands ? 5 : 1.5) * this.#pixel;
    const [width, height] = [Math.max(box.width, 2 * least), Math.max(box.height, least)];
    const colour = mark && mark !== "changed" ? this.#palette[mark] : colourOf(box, scene, this.#palette);
    context.fillStyle = stands ? this.#palette.text : colour;
    context.globalAlpha = stands ? 1 : 0.65;
    const x = middleOf(box) - width / 2;
    if (this.#picture.scale < ROUND_SCALE) {
      context.fillRect(x, box.y, width, height);
    } else {
      context.beginPath();
      context.roundRect(x, box.y, width, height, 2 * RADIUS);
      context.fill();
    }
    context.globalAlpha = 1;
  }

  #box(box: Box) {
    const { scene, scale, selected, hovered, matches, motion } = this.#picture;
    const context = this.#context;
    const offset = this.#offsetOf(box);
    const arrival = motion && !motion.offsets.has(box) ? motion.progress : 1;
    const opacity = arrival * (matches.size > 0 && !matches.has(box) && box !== selected ? 0.3 : 1);
    const colour = colourOf(box, scene, this.#palette);
    const mark = scene.marks.get(box);
    const { width, height } = box;
    const radius = box.kind === "node" ? RADIUS : height / 2;
    const fill = (style: string, alpha: number) => {
      context.fillStyle = style;
      context.globalAlpha = alpha * opacity;
      context.fill();
    };
    const stroke = (style: string, alpha: number, lineWidth: number) => {
      context.strokeStyle = style;
      context.globalAlpha = alpha * opacity;
      context.lineWidth = lineWidth;
      context.stroke();
    };
    const outline = (grown: number) => {
      context.beginPath();
      context.roundRect(-grown, -grown, width + 2 * grown, height + 2 * grown, radius + grown);
    };

    context.save();
    context.translate(box.x + offset.x, box.y + offset.y);
    if (box === selected) {
      outline(3.5);
      stroke(this.#palette.text, 1, 2);
    } else if (mark === "added" || mark === "removed") {
      outline(4);
      fill(this.#palette[mark], 0.17);
    }
    outline(0);
    fill(this.#palette.surface, 1);
    if (box.kind === "node") {
      context.beginPath();
      context.roundRect(0, 0, width, TITLE_HEIGHT, height > TITLE_HEIGHT ? [radius, radius, 0, 0] : radius);
      fill(colour, this.#palette.scheme === "dark" ? 0.17 : 0.12);
    }
    outline(0);
    if (box.kind === "outer") context.setLineDash([3, 3]);
    if (mark === "added" || mark === "removed") stroke(this.#palette[mark], 1, 1.5);
    else stroke(colour, box === hovered ? 1 : 0.5, 1);
    for (const frame of box.frames ?? []) {
      context.beginPath();
      context.roundRect(frame.x, frame.y, frame.width, frame.height, RADIUS - 2);
      fill(this.#palette.bg, 1);
      stroke(this.#palette.border, 1, 1);
    }

    context.globalAlpha = opacity;
    if (scale >= TITLE_SCALE) this.#title(box, colour);
    if (scale >= TEXT_SCALE) this.#rows(box);
    if (mark && scale >= TITLE_SCALE) this.#badge(width - 1, 1, mark);
    context.restore();
  }

  #title(box: Box, colour: string) {
    const { area } = this.#picture;
    const context = this.#context;
    context.font = `600 12.5px ${this.#palette.sans}`;
    context.textAlign = "center";
    context.fillStyle = context.strokeStyle = colour;
    const inset = box.open === undefined ? 6 : 24;
    context.fillText(box.title, titleXOf(box, area) - box.x, TITLE_HEIGHT / 2 + 4.5, box.width - 2 * inset);
    if (box.open === undefined) return;
    const [x, y] = [middleOf(openerOf(box, area)) - box.x, TITLE_HEIGHT / 2];
    context.lineWidth = 1.25;
    context.beginPath();
    context.roundRect(x - 6, y - 6, 12, 12, 3);
    context.moveTo(x - 3, y);
    context.lineTo(x + 3, y);
    if (!box.open) {
      context.moveTo(x, y - 3);
      context.lineTo(x, y + 3);
    }
    context.stroke();
  }

  #rows(box: Box) {
    const context = this.#context;
    const { mono, muted, text } = this.#palette;
    context.font = `10.5px ${mono}`;
    const write = (words: string, colour: string, align: CanvasTextAlign, x: number, y: number) => {
      context.fillStyle = colour;
      context.textAlign = align;
      context.fillText(words, x, y);
    };
    for (const [row, [label, value]] of box.rows.entries()) {
      const y = TITLE_HEIGHT + ROWS_PADDING + row * ROW_HEIGHT + 11;
      if (box.open) {
        write(label, muted, "right", (box.width - ROW_GAP) / 2, y);
        write(value, text, "left", (box.width + ROW_GAP) / 2, y);
      } else {
        write(label, muted, "left", TEXT_INSET, y);
        write(value, text, "right", box.width - TEXT_INSET, y);
      }
    }
    for (const { title, x, y, width } of box.frames ?? []) {
      const left = Math.max(x, Math.min(this.#picture.area.x - box.x, x + width - 2 * TEXT_INSET - 7 * title.length));
      write(title, muted, "left", left + TEXT_INSET, y + FRAME_TITLE_HEIGHT - 9);
    }
  }

  /** A plus, a minus or a wave, so that a mark does not rest on its colour alone. */
  #badge(x: number, y: number, mark: Mark) {
    const context = this.#context;
    context.beginPath();
    context.arc(x, y, 6.5, 0, 2 * Math.PI);
    context.fillStyle = this.#palette[mark];
    context.fill();
    context.beginPath();
    context.moveTo(x - 3.2, y);
    if (mark === "changed") context.bezierCurveTo(x - 1, y - 4.5, x + 1, y + 4.5, x + 3.2, y);
    else context.lineTo(x + 3.2, y);
    if (mark === "added") {
      context.moveTo(x, y - 3.2);
      context.lineTo(x, y + 3.2);
    }
    context.strokeStyle = this.#palette.surface;
    context.lineWidth = 1.5;
    context.lineCap = "round";
    context.stroke();
  }

  #labels() {
    const { scene, area, motion } = this.#picture;
    const context = this.#context;
    context.font = `10.5px ${this.#palette.mono}`;
    context.textAlign = "left";
    context.fillStyle = this.#palette.muted;
    context.globalAlpha = motion ? motion.progress ** 4 : 1;
    for (const { x, y, text } of scene.drawing.labels) {
      if (y < area.y - 8 || y > area.y + area.height + 8) continue;
      if (x < area.x + area.width && x > area.x - LONGEST_LABEL) context.fillText(text, x, y + 4);
    }
    context.globalAlpha = 1;
  }
}
