// A scene on a canvas: where the camera is, how it moves, and when a frame is painted.
import type { Box, Rectangle } from "graphlathe";

import { areaOf, type Camera, confine, shiftBetween, type Size, toDrawing } from "./camera.js";
import { Minimap, prepare } from "./minimap.js";
import { paint, type Picture } from "./paint.js";
import type { Palette } from "./palette.js";
import { middleOf, type Point, type Scene } from "./scene.js";

const DURATION = 240;

/** From 0 to 1, slowing toward the end. */
function progressSince(start: number): number {
  if (matchMedia("(prefers-reduced-motion)").matches) return 1;
  return 1 - (1 - Math.min((performance.now() - start) / DURATION, 1)) ** 3;
}

export class Stage {
  readonly canvas = document.createElement("canvas");
  readonly minimap = new Minimap(document.createElement("canvas"));
  size: Size = { width: 0, height: 0 };
  palette?: Palette;
  scene?: Scene;
  /** Where the camera is, or is gliding to. */
  camera: Camera = { x: 0, y: 0, scale: 1 };
  highlights: Pick<Picture, "selected" | "hovered" | "matches"> = { matches: new Set() };

  #glide?: { from: Camera; start: number };
  #motion?: { offsets: Map<Box, Point>; start: number };
  #awaitsFrame = false;

  get area(): Rectangle {
    return areaOf(this.camera, this.size);
  }

  toDrawing(point: Point): Point {
    return toDrawing(point, this.#shown(), this.size);
  }

  /** A glide to a place out of sight would show only a blur, so that is a jump. */
  moveTo(camera: Camera, { glides = false } = {}) {
    if (!this.scene) return;
    const from = this.#shown();
    this.camera = confine(camera, this.scene.drawing, this.size);
    const distance = Math.hypot(camera.x - from.x, camera.y - from.y) * Math.max(camera.scale, from.scale);
    this.#glide = glides && distance < 2 * this.size.height ? { from, start: performance.now() } : undefined;
    this.repaint();
  }

  /** Puts another scene in place so that the view holds still, at the box `held` if that is given. */
  replace(scene: Scene | undefined, held?: string) {
    const old = this.scene;
    this.scene = scene;
    this.repaint();
    if (!old || !scene || old.drawing === scene.drawing) return;
    const shift = shiftBetween(old, scene, this.area, held);
    this.moveTo({ x: this.camera.x + shift.x, y: this.camera.y + shift.y, scale: this.camera.scale });
    const offsets = new Map<Box, Point>();
    for (const box of scene.boxes) {
      const was = old.find(box.key);
      if (was) offsets.set(box, { x: middleOf(was) + shift.x - middleOf(box), y: was.y + shift.y - box.y });
    }
    this.#motion = { offsets, start: performance.now() };
  }

  /** Ends all movement. */
  settle() {
    this.#glide = this.#motion = undefined;
  }

  repaint() {
    if (this.#awaitsFrame) return;
    this.#awaitsFrame = true;
    requestAnimationFrame(() => {
      this.#awaitsFrame = false;
      this.paintNow();
    });
  }

  paintNow() {
    const { scene, palette } = this;
    const context = prepare(this.canvas, this.size);
    if (!scene || !palette || this.size.width * this.size.height === 0) {
      this.minimap.canvas.hidden = true;
      return;
    }
    if (this.#glide && progressSince(this.#glide.start) === 1) this.#glide = undefined;
    if (this.#motion && progressSince(this.#motion.start) === 1) this.#motion = undefined;
    if (this.#glide ?? this.#motion) this.repaint();

    const camera = this.#shown();
    const { scale } = camera;
    const area = areaOf(camera, this.size);
    const motion = this.#motion && { offsets: this.#motion.offsets, progress: progressSince(this.#motion.start) };
    const picture = { scene, palette, area, scale, motion, ...this.highlights };
    // At full size, a line of one pixel then covers one pixel and not half of two.
    const snap = (at: number) =>
      (Math.round(at * scale * devicePixelRatio) - (devicePixelRatio % 2) / 2) / devicePixelRatio;
    context.transform(scale, 0, 0, scale, -snap(area.x), -snap(area.y));
    paint(context, picture);
    this.minimap.paint(picture, this.size);
  }

  #shown(): Camera {
    if (!this.#glide) return this.camera;
    const { from, start } = this.#glide;
    const progress = progressSince(start);
    const between = (key: keyof Camera) => from[key] + (this.camera[key] - from[key]) * progress;
    return { x: between("x"), y: between("y"), scale: between("scale") };
  }
}
