// Which part of a drawing is in view, and how it is chosen.
import type { Box, Drawing, Rectangle } from "graphlathe";

import { least, middleOf, type Point, type Scene } from "./scene.js";

export interface Size {
  width: number;
  height: number;
}

/** `x` and `y` are the point of the drawing at the middle of the view's top edge, which stays when it is resized. */
export interface Camera extends Point {
  scale: number;
}

export const MARGIN = 24;
/** How far a shape commonly reaches to the right of its edge. */
const LABEL_ROOM = 150;
const MAX_SCALE = 3;
/** A drawing opens whole, or else in its whole width, if it fits at this scale. */
const LEAST_WHOLE_SCALE = 0.62;
const READING_SCALE = 0.85;

export const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);

export function areaOf({ x, y, scale }: Camera, view: Size): Rectangle {
  return { x: x - view.width / scale / 2, y, width: view.width / scale, height: view.height / scale };
}

export function toDrawing(point: Point, camera: Camera, view: Size): Point {
  return { x: camera.x + (point.x - view.width / 2) / camera.scale, y: camera.y + point.y / camera.scale };
}

function fittingScale(size: Size, view: Size): number {
  const room = (length: number) => Math.max(length - 2 * MARGIN, 1);
  return Math.min(1, room(view.width) / size.width, room(view.height) / size.height);
}

export function whole(drawing: Size, view: Size): Camera {
  const scale = fittingScale(drawing, view);
  return { x: drawing.width / 2, y: -MARGIN / scale, scale };
}

/** The x nearest to `x` from which a view that reaches so far to each side holds as much of the width as it can. */
export function fillingX(x: number, width: number, reach: number): number {
  return clamp(x, Math.min(reach, width - reach), Math.max(reach, width - reach));
}

/** The x of the topmost box, unless far more is to be seen from another: a wide If has nothing in its middle. */
function startOf({ boxes, spine }: Drawing, reach: number, depth: number): number {
  const first = boxes.filter((box) => !box.open && box.y < depth);
  first.sort((a, b) => a.y - b.y || Math.abs(middleOf(a) - spine) - Math.abs(middleOf(b) - spine));
  const xs = first.slice(0, 200).map(middleOf);
  const lastSeenFrom = (x: number) => first[xs.findLastIndex((other) => Math.abs(other - x) < reach)]?.y ?? 0;
  return xs.find((x) => lastSeenFrom(x) > depth / 4) ?? xs[0] ?? spine;
}

/** The first sight of a drawing. Its scale is chosen for `extent`, so that two drawings can share one. */
export function opening(drawing: Drawing, extent: Size, view: Size): Camera {
  const fitting = fittingScale(extent, view);
  const across = fittingScale({ width: extent.width, height: 1 }, view);
  const reading = across >= LEAST_WHOLE_SCALE ? Math.min(across, READING_SCALE) : READING_SCALE;
  const scale = fitting >= LEAST_WHOLE_SCALE ? fitting : reading;
  const reach = (view.width / 2 - MARGIN) / scale;
  const wanted =
    drawing.width > 2 * reach ? startOf(drawing, reach, view.height / scale) + LABEL_ROOM / 3 : drawing.spine;
  return { x: fillingX(wanted, drawing.width, reach), y: -MARGIN / scale, scale };
}

/** Keeps some of the drawing in view. */
export function confine(camera: Camera, drawing: Size, view: Size): Camera {
  const { width, height } = areaOf(camera, view);
  return {
    x: clamp(camera.x, -width / 4, drawing.width + width / 4),
    y: clamp(camera.y, -height / 2, Math.max(drawing.height - height / 2, drawing.height / 2)),
    scale: camera.scale,
  };
}

/** What is at `point` of the view stays there. */
export function zoom(camera: Camera, factor: number, point: Point, drawing: Size, view: Size): Camera {
  const scale = clamp(camera.scale * factor, Math.min(fittingScale(drawing, view), 0.3), MAX_SCALE);
  const held = toDrawing(point, camera, view);
  return { x: held.x - (point.x - view.width / 2) / scale, y: held.y - point.y / scale, scale };
}

export function centredOn(point: Point, scale: number, view: Size): Camera {
  return { x: point.x, y: point.y - view.height / scale / 2, scale };
}

/** Brings `target` to the middle along each axis on which it is not in view, and makes it large enough to read. */
export function revealing(target: Rectangle, camera: Camera, view: Size): Camera {
  const scale = camera.scale < 0.4 ? READING_SCALE : camera.scale;
  const lean = clamp((view.width / scale - target.width) / 2 - MARGIN, 0, LABEL_ROOM / 3);
  const centred = centredOn({ x: middleOf(target) + lean, y: target.y + target.height / 2 }, scale, view);
  if (scale !== camera.scale) return centred;
  const area = areaOf(camera, view);
  const inset = 8 / scale;
  const holds = (start: number, length: number, inner: number, innerLength: number) =>
    start + inset <= inner && inner + innerLength <= start + length - inset;
  return {
    x: holds(area.x, area.width, target.x, target.width) ? camera.x : centred.x,
    y: holds(area.y, area.height, target.y, target.height) ? camera.y : centred.y,
    scale,
  };
}

/** Around the first box, and as many of the others as fit in `room` with it. */
export function boundsOf(boxes: Rectangle[], room: Size): Rectangle | undefined {
  let bounds = boxes[0];
  if (!bounds) return undefined;
  for (const box of boxes) {
    const x: number = Math.min(bounds.x, box.x);
    const y: number = Math.min(bounds.y, box.y);
    const width: number = Math.max(bounds.x + bounds.width, box.x + box.width) - x;
    const height: number = Math.max(bounds.y + bounds.height, box.y + box.height) - y;
    if (width <= room.width && height <= room.height) bounds = { x, y, width, height };
  }
  return bounds;
}

/** How far the camera must move so that a box of both scenes stays put: `held`, or else the first one in view. */
export function shiftBetween(old: Scene, next: Scene, area: Rectangle, held?: string): Point {
  const distance = (box: Box) => {
    if (!next.find(box.key)) return Infinity;
    if (box.key === held) return -1;
    return (box.y < area.y ? area.height : 0) + Math.abs(box.y - area.y) + Math.abs(middleOf(box) - middleOf(area)) / 2;
  };
  const from = least(old.boxes, distance);
  const to = next.find(from?.key);
  if (!from || !to) return { x: next.drawing.spine - old.drawing.spine, y: 0 };
  return { x: middleOf(to) - middleOf(from), y: to.y - from.y };
}

/** Tells which parts of two drawings belong side by side, by the heights of the boxes that they share. */
export class Alignment {
  readonly #pairs: [number, number][];

  constructor(
    readonly from: Scene,
    readonly to: Scene,
  ) {
    const heights = (scene: Scene, other: Scene) => {
      const shared = scene.boxes.filter((box) => other.find(box.key)).map((box) => box.y);
      return [...shared.sort((a, b) => a - b), scene.drawing.height];
    };
    const targets = heights(to, from);
    this.#pairs = heights(from, to).map((height, index) => [height, targets[index] ?? 0]);
  }

  /** Takes the top of one view to that of the other. They start together, and from there on match at their middles. */
  topFor(top: number, viewHeight: number): number {
    const half = viewHeight / 2;
    let [source, target] = [half, half];
    for (const [nextSource, nextTarget] of top > 0 ? this.#pairs : []) {
      if (nextSource <= half || nextTarget <= half) continue;
      if (nextSource > top + half) {
        return target - half + ((top + half - source) / (nextSource - source)) * (nextTarget - target);
      }
      [source, target] = [nextSource, nextTarget];
    }
    return top + target - source;
  }
}
