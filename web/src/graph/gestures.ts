// Turns the mouse, the wheel and fingers into pans, zooms and taps. Points are measured from the element's corner.
import type { Point } from "./scene.js";

interface Gestures {
  /** By how far the drawing is to move. */
  pan: (by: Point) => void;
  zoom: (factor: number, around: Point) => void;
  tap: (at: Point) => void;
  doubleTap: (at: Point) => void;
  hover: (at: Point | undefined) => void;
  /** Whether the wheel without Ctrl pans. Otherwise it is the page's. */
  takesWheel: () => boolean;
}

/** A press that moves no further is a tap. */
const SLOP = 5;

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

export function listen(element: HTMLElement, gestures: Gestures) {
  const pointers = new Map<number, Point>();
  let isDragging = false;
  const pointOf = (event: MouseEvent) => {
    const { left, top } = element.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    isDragging = pointers.size > 1;
  });

  element.addEventListener("pointermove", (event) => {
    const [last, now] = [pointers.get(event.pointerId), pointOf(event)];
    if (!last) {
      gestures.hover(now);
      return;
    }
    isDragging ||= distance(last, now) > SLOP;
    if (!isDragging) return;
    element.classList.add("dragged");
    pointers.set(event.pointerId, now);
    gestures.pan({ x: (now.x - last.x) / pointers.size, y: (now.y - last.y) / pointers.size });
    const other = [...pointers.values()].find((point) => point !== now);
    if (!other || distance(last, other) < SLOP) return;
    gestures.zoom(distance(now, other) / distance(last, other), { x: (now.x + other.x) / 2, y: (now.y + other.y) / 2 });
  });

  const release = (event: PointerEvent) => {
    element.classList.remove("dragged");
    if (pointers.delete(event.pointerId) && !isDragging && event.type === "pointerup") gestures.tap(pointOf(event));
  };
  element.addEventListener("pointerup", release);
  element.addEventListener("pointercancel", release);
  element.addEventListener("pointerleave", () => {
    gestures.hover(undefined);
  });
  element.addEventListener("dblclick", (event) => {
    gestures.doubleTap(pointOf(event));
  });

  const turn = (event: WheelEvent) => {
    // A pinch on a touchpad arrives as a wheel with Ctrl held.
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && !gestures.takesWheel()) return;
    event.preventDefault();
    const { deltaX, deltaY } = event;
    if (zooms) gestures.zoom(Math.exp((-Math.sign(deltaY) * Math.min(Math.abs(deltaY), 25)) / 100), pointOf(event));
    else gestures.pan(event.shiftKey && deltaX === 0 ? { x: -deltaY, y: 0 } : { x: -deltaX, y: -deltaY });
  };
  element.addEventListener("wheel", turn, { passive: false });
}
