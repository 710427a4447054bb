// Asks for no more than is still wanted: each answer may cost the worker a run of the optimizer.
import type { Drawing } from "graphlathe";

import type { Steps } from "./steps.js";

/** Runs one job at a time. Of those that are given meanwhile, only the last is run. */
export class Latest {
  #next: (() => Promise<void>) | undefined;
  #isBusy = false;

  /** The job must not reject. */
  async run(job: () => Promise<void>) {
    this.#next = job;
    if (this.#isBusy) return;
    this.#isBusy = true;
    for (let next: typeof job | undefined = job; next; next = this.#next) {
      this.#next = undefined;
      await next();
    }
    this.#isBusy = false;
  }
}

const KEPT = 8;

/** The drawings of a run with some boxes open, of which the last few that were asked for are kept. */
export class Drawings {
  readonly #byStep = new Map<number, Promise<Drawing>>();

  constructor(
    readonly steps: Steps,
    readonly open: Record<string, boolean>,
  ) {}

  at(step: number): Promise<Drawing> {
    const drawing = this.#byStep.get(step) ?? this.steps.drawAt(step, { open: this.open });
    this.#byStep.delete(step);
    this.#byStep.set(step, drawing);
    for (const old of [...this.#byStep.keys()].slice(0, -KEPT)) this.#byStep.delete(old);
    drawing.catch(() => this.#byStep.delete(step));
    return drawing;
  }
}
