// One job on an engine. Calls reject with a Refusal, or with an AbortError when the engine is stopped.
import type {
  Description,
  Drawing,
  DrawOptions,
  Inspection,
  PassInfo,
  Progress,
  SvgOptions,
  Verification,
  VerifyProgress,
} from "graphlathe";

import type { Steps } from "../graph/steps.js";
import { isAbort } from "../problem.js";
import type { Engine } from "./engine.js";
import type { Answer, Call, Job, Method } from "./protocol.js";
import type { Outcome } from "./workbench.js";

export type { Job, Outcome };

let sessionCount = 0;

export class Session implements Steps {
  readonly #id = sessionCount++;
  readonly #engine: Engine;
  readonly job: Job;
  #isInView = false;

  constructor(engine: Engine, job: Job) {
    this.#engine = engine;
    this.job = job;
  }

  /** Reads the model, and so tells whether it is sound. */
  load(): Promise<void> {
    return this.#call("load", []);
  }

  async optimize(onProgress?: (progress: Progress) => void): Promise<Outcome> {
    const outcome = await this.#call("optimize", [], onProgress);
    this.#isInView = true;
    return outcome;
  }

  /** The result under this name, and then its data files. */
  save(name: string): Promise<File[]> {
    return this.#call("save", [name]);
  }

  /** Compares the result with the model and, if they differ, finds the rewrite at fault. */
  verify(onProgress?: (progress: VerifyProgress) => void): Promise<Verification> {
    return this.#call("verify", [], onProgress);
  }

  /** Of the model as it came. */
  inspect(): Promise<Inspection> {
    return this.#call("inspect", []);
  }

  /** Of the model as it came. */
  text(): Promise<string> {
    return this.#call("text", []);
  }

  passes(): Promise<PassInfo[]> {
    return this.#call("passes", []);
  }

  drawAt(step: number, options: DrawOptions): Promise<Drawing> {
    return this.#callForGraph("drawAt", [step, options]);
  }

  describeAt(step: number, key: string): Promise<Description> {
    return this.#callForGraph("describeAt", [step, key]);
  }

  svgAt(step: number, options: SvgOptions): Promise<string> {
    return this.#callForGraph("svgAt", [step, options]);
  }

  /** Frees what the worker holds for this job. */
  close(): void {
    this.#isInView = false;
    this.#engine.forget(this.#id);
  }

  /** A result's graph stays in use when other work is cancelled, so the next worker is asked. */
  async #callForGraph<M extends keyof Steps>(method: M, args: Call<M>["args"]): Promise<Answer<M>> {
    try {
      return await this.#call(method, args);
    } catch (error) {
      if (isAbort(error) && this.#isInView) return this.#callForGraph(method, args);
      throw error;
    }
  }

  #call<M extends Method>(
    method: M,
    args: Call<M>["args"],
    onProgress?: (progress: never) => void,
  ): Promise<Answer<M>> {
    return this.#engine.call(
      { session: this.#id, job: this.job, method, args },
      onProgress as (progress: unknown) => void,
    );
  }
}
