// The rewrite log, as the timeline, the marks and the details read it.
import type { LogEntry, Mark } from "graphlathe";

import { type Span, spanOf } from "./steps.js";

export type Rewrite = Exclude<LogEntry, { declined: string }>;
type Decline = Extract<LogEntry, { declined: string }>;

/** By the ids of nodes. */
export type MarkMap = ReadonlyMap<number, Mark>;

/** Rewrites in a row by one pass. */
interface PassRun extends Span {
  pass: string;
}

export interface Story {
  /** `step` counts rewrites from 1. */
  events: { step: number; mark: Mark; rewrite: Rewrite }[];
  /** The last reason that each rule gave. */
  declines: Decline[];
}

export const MARKS = ["removed", "added", "changed"] as const;

/** Whether it only makes an initializer of a Constant node, which look the same in a drawing. */
function storesConstant({ node, removed, added }: Rewrite): boolean {
  return (
    added.length === 0 &&
    removed.length === 1 &&
    removed.some(({ id, text }) => id === node && text.includes(" = Constant <"))
  );
}

export class History {
  readonly rewrites: Rewrite[] = [];
  readonly passes: PassRun[] = [];
  readonly #declines: Decline[] = [];

  constructor(log: LogEntry[]) {
    for (const entry of log) {
      if ("declined" in entry) {
        this.#declines.push(entry);
        continue;
      }
      const step = this.rewrites.push(entry);
      const run = this.passes.at(-1);
      if (run?.pass === entry.pass) run.to = step;
      else this.passes.push({ pass: entry.pass, ...spanOf(step) });
    }
  }

  /** A node that comes and goes within the span is in neither graph, and has no mark. */
  marks({ from, to }: Span): { before: MarkMap; after: MarkMap } {
    const before = new Map<number, Mark>();
    const after = new Map<number, Mark>();
    for (const rewrite of this.rewrites.slice(from, to)) {
      const { added, removed } = rewrite;
      // Among other rewrites, these would mark half of an exported graph, with nothing to see.
      const changed = to - from > 1 && storesConstant(rewrite) ? [] : rewrite.changed;
      for (const { id } of added) after.set(id, "added");
      for (const { id } of changed) {
        if (after.has(id)) continue;
        before.set(id, "changed");
        after.set(id, "changed");
      }
      for (const { id } of removed) {
        if (after.get(id) !== "added") before.set(id, "removed");
        after.delete(id);
      }
    }
    return { before, after };
  }

  storyOf(node: number): Story {
    const events = this.rewrites.flatMap((rewrite, index) => {
      const mark = MARKS.find((kind) => rewrite[kind].some(({ id }) => id === node));
      return mark ? [{ step: index + 1, mark, rewrite }] : [];
    });
    const byRule = new Map(this.#declines.filter((entry) => entry.node === node).map((entry) => [entry.rule, entry]));
    for (const { rewrite } of events) {
      if (rewrite.node === node) byRule.delete(rewrite.rule);
    }
    return { events, declines: [...byRule.values()] };
  }
}
