// The events of the graph elements.
import type { Camera } from "./camera.js";
import type { Span } from "./steps.js";

export interface Details {
  /** The user chose a box, or none. */
  "lathe-select": { key: string | undefined };
  /** The user asks to open or close a box. */
  "lathe-toggle": { key: string; open: boolean };
  /** The user panned or zoomed. */
  "lathe-move": { from: Camera; to: Camera };
  /** The user asks for an SVG file. */
  "lathe-export": null;
  /** The user chose the rewrites to show; `undefined` stands for all. */
  "lathe-step": { span: Span | undefined };
  /** The graph after so many rewrites is on the screen. */
  "lathe-drawn": { step: number };
}

export type LatheEvent<Type extends keyof Details> = CustomEvent<Details[Type]>;

export function emit<Type extends keyof Details>(target: EventTarget, type: Type, detail: Details[Type]) {
  target.dispatchEvent(new CustomEvent(type, { detail, bubbles: true }));
}
