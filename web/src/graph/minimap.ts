// The whole drawing in a strip, squeezed in height as far as need be, with the part that is in view framed.
import type { Rectangle } from "graphlathe";

import { clamp, type Size } from "./camera.js";
import { colourOf, type Picture } from "./paint.js";
import { middleOf, type Point } from "./scene.js";

const WIDTH = 44;
const PADDING = 5;
const MAX_SCALE = 0.1;

export class Minimap {
  readonly #boxes = document.createElement("canvas");
  /** What `#boxes` was painted from. */
  #sources: unknown[] = [];
  #scale = { x: 1, y: 1 };
  #left = 0;

  constructor(readonly canvas: HTMLCanvasElement) {}

  /** The point of the drawing under the pointer. */
  pointAt(event: PointerEvent): Point {
    const { left, top } = this.canvas.getBoundingClientRect();
    return {
      x: (event.clientX - left - this.#left) / this.#scale.x,
      y: (event.clientY - top - PADDING) / this.#scale.y,
    };
  }

  paint(picture: Picture, view: Size) {
    const { scene, area, palette, matches } = picture;
    const { width, height } = scene.drawing;
    this.canvas.hidden = area.width >= width && area.height >= height;
    if (this.canvas.hidden) return;

    const x = Math.min((WIDTH - 2 * PADDING) / width, MAX_SCALE);
    this.#scale = { x, y: Math.min(MAX_SCALE, Math.max(view.height - 26, 1) / height) };
    this.#left = (WIDTH - width * x) / 2;
    const size = { width: WIDTH, height: Math.ceil(height * this.#scale.y) + 2 * PADDING };
    const sources = [scene, palette, matches, size.height, devicePixelRatio];
    if (sources.some((source, index) => source !== this.#sources[index])) this.#paintBoxes(picture, size);
    this.#sources = sources;

    const context = prepare(this.canvas, size);
    context.drawImage(this.#boxes, 0, 0, size.width, size.height);
    const frame = this.#shrink(area, 8);
    const [left, right] = [clamp(frame.x, 1, WIDTH - 9), clamp(frame.x + frame.width, 9, WIDTH - 1)];
    const [top, bottom] = [clamp(frame.y, 1, size.height - 9), clamp(frame.y + frame.height, 9, size.height - 1)];
    context.beginPath();
    context.roundRect(left, top, right - left, bottom - top, 3);
    context.fillStyle = context.strokeStyle = palette.accent;
    context.lineWidth = 1.5;
    context.stroke();
    context.globalAlpha = 0.12;
    context.fill();
  }

  #shrink(area: Rectangle, least: number): Rectangle {
    const [width, height] = [Math.max(area.width * this.#scale.x, least), Math.max(area.height * this.#scale.y, least)];
    const x = this.#left + middleOf(area) * this.#scale.x - width / 2;
    return { x, y: PADDING + (area.y + area.height / 2) * this.#scale.y - height / 2, width, height };
  }

  #paintBoxes({ scene, palette, matches }: Picture, size: Size) {
    const context = prepare(this.#boxes, size);
    for (const box of scene.boxes) {
      const { x, y, width, height } = this.#shrink(box, 1);
      const mark = scene.marks.get(box);
      const stands = mark === "added" || mark === "removed";
      context.fillStyle = stands ? palette[mark] : colourOf(box, scene, palette);
      context.globalAlpha = box.open ? 0.1 : stands ? 0.75 : 0.45;
      context.fillRect(x, y, width, height);
    }
    context.fillStyle = palette.text;
    context.globalAlpha = 1;
    for (const box of matches) context.fillRect(WIDTH - 6, this.#shrink(box, 2).y, 5, 2);
  }
}

/** Sizes and clears a canvas, and gives a context that takes CSS pixels. */
export function prepare(canvas: HTMLCanvasElement, size: Size): CanvasRenderingContext2D {
  const [width, height] = [Math.round(size.width * devicePixelRatio), Math.round(size.height * devicePixelRatio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  if (!context) throw new Error("The browser gives no canvas to draw on");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}
