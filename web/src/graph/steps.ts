// What the graph elements need of a model that is being optimized.
import type { Description, Drawing, DrawOptions, SvgOptions } from "graphlathe";

/** The model after `step` rewrites: `(await model.optimize({ ...options, maxRewrites: step })).model`. */
export interface Steps {
  drawAt(step: number, options: DrawOptions): Promise<Drawing>;
  /** `key` is that of a box of the same step's drawing. */
  describeAt(step: number, key: string): Promise<Description>;
  svgAt(step: number, options: SvgOptions): Promise<string>;
}

/** The graphs after `from` and after `to` rewrites. */
export interface Span {
  from: number;
  to: number;
}

/** That of one rewrite, counted from 1. */
export const spanOf = (step: number): Span => ({ from: step - 1, to: step });
