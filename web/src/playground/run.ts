// One pass through the playground's work: load, optimize, save, check.
import type { Progress, Verification, VerifyProgress } from "graphlathe";

import { Engine } from "../engine/engine.js";
import { type Job, type Outcome, Session } from "../engine/session.js";
import { formatBytes } from "../format.js";
import { isAbort, type Problem, problemOf, reasonOf } from "../problem.js";
import { saveFile } from "../save-file.js";
import { requireWhole } from "./whole-files.js";

/** Running a model needs its weights in memory, so larger ones are checked only when the user asks. */
const LARGEST_CHECKED = 500e6;

export type Check =
  | { state: "running"; progress?: VerifyProgress }
  | { state: "ended"; verification: Verification }
  /** It has not been tried to its end, and can be started. */
  | { state: "skipped"; reason: string };

function pause(milliseconds = 0): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

export class Run {
  readonly session: Session;
  state: "loading" | "optimizing" | "saving" | "done" | "failed" | "cancelled" = "loading";
  progress?: Progress;
  outcome?: Outcome;
  /** The result, and then its data files. */
  files?: File[];
  problem?: Problem;
  check?: Check;

  readonly #engine: Engine;
  readonly #onChange: () => void;
  #checker?: Engine;
  #frame = 0;

  constructor(engine: Engine, job: Job, onChange: () => void) {
    this.#engine = engine;
    this.#onChange = onChange;
    this.session = new Session(engine, job);
  }

  get isBusy(): boolean {
    return this.state === "loading" || this.state === "optimizing" || this.state === "saving";
  }

  /** Resolves when the result can be saved under `name`, or when it is clear that it cannot. */
  async start(name: string, delay: number): Promise<void> {
    try {
      if (delay > 0) await pause(delay);
      await this.#enter("loading");
      await this.session.load();
      await this.#enter("optimizing");
      this.outcome = await this.session.optimize((progress) => {
        // Passes follow one another faster than frames.
        this.progress = progress;
        cancelAnimationFrame(this.#frame);
        this.#frame = requestAnimationFrame(this.#onChange);
      });
      await this.#enter("saving");
      const files = await this.session.save(name);
      await requireWhole(files);
      this.#throwIfCancelled();
      this.files = files;
      this.state = "done";
      const { bytes } = this.outcome.report.before;
      if (bytes <= LARGEST_CHECKED) void this.verify();
      else
        this.#setCheck({ state: "skipped", reason: `a check would hold ${formatBytes(bytes)} of weights in memory` });
    } catch (error) {
      if (this.state !== "cancelled") this.#fail(error);
    }
  }

  async verify(): Promise<void> {
    // A second worker leaves the first free to draw. But it optimizes anew, and a user's rule might then do otherwise.
    const hasRules = this.session.job.rules !== undefined;
    const checker = (this.#checker = hasRules ? this.#engine : new Engine());
    const session = hasRules ? this.session : new Session(checker, this.session.job);
    this.#setCheck({ state: "running" });
    try {
      const verification = await session.verify((progress) => {
        this.#setCheck({ state: "running", progress });
      });
      this.#setCheck({ state: "ended", verification });
    } catch (error) {
      const reason = isAbort(error) ? "the check was cancelled" : reasonOf(problemOf(error));
      this.#setCheck({ state: "skipped", reason });
    }
    if (!hasRules) checker.stop();
  }

  /** Ends whatever is under way. What has been done stays. */
  cancel(): void {
    if (this.check?.state === "running") this.#checker?.stop();
    if (!this.isBusy) return;
    this.state = "cancelled";
    if (this.#engine.isBusy) this.#engine.stop();
    this.#onChange();
  }

  async download(files = this.files ?? []): Promise<void> {
    try {
      await requireWhole(this.files ?? []);
      files.forEach(saveFile);
    } catch (error) {
      this.files = this.check = undefined;
      this.#fail(error);
    }
  }

  /** The pause lets the page ask for a drawing before the worker takes on the next long step. */
  async #enter(state: Run["state"]): Promise<void> {
    this.#throwIfCancelled();
    if (this.state === state) return;
    this.state = state;
    this.#onChange();
    await pause();
    this.#throwIfCancelled();
  }

  #throwIfCancelled(): void {
    if (this.state === "cancelled") throw new DOMException("The run was cancelled.", "AbortError");
  }

  #fail(error: unknown): void {
    this.state = "failed";
    this.problem = problemOf(error);
    this.#onChange();
  }

  #setCheck(check: Check): void {
    this.check = check;
    this.#onChange();
  }
}
