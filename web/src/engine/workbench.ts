// What the worker does with one job. Each method does whatever it needs that has not been done yet.
import {
  type Description,
  type Drawing,
  type DrawOptions,
  type Inspection,
  load,
  type Model,
  type OptimizedModel,
  passes,
  type PassInfo,
  type Progress,
  type Report,
  type SvgOptions,
  type Verification,
  type VerifyProgress,
} from "graphlathe";

import { importRules } from "./import-rules.js";
import type { Job } from "./protocol.js";

export interface Outcome {
  /** With the log. */
  report: Report;
  milliseconds: number;
}

export class Workbench {
  readonly #job: Job;
  readonly #onProgress: (progress: Progress | VerifyProgress) => void;
  #original?: Model;
  #result?: Outcome & { model: OptimizedModel };

  constructor(job: Job, onProgress: (progress: Progress | VerifyProgress) => void) {
    this.#job = job;
    this.#onProgress = onProgress;
  }

  async load(): Promise<void> {
    await this.#load();
  }

  async optimize(): Promise<Outcome> {
    const { report, milliseconds } = await this.#optimize(this.#onProgress);
    return { report, milliseconds };
  }

  /** The model's file first, and then its data files. */
  async save(name: string): Promise<File[]> {
    const { model, dataFiles } = await (await this.#optimize()).model.save({ name });
    const parts: [string, Blob][] = [[name, model], ...Object.entries(dataFiles)];
    return parts.map(([path, blob]) => new File([blob], path, { type: "application/octet-stream" }));
  }

  async verify(): Promise<Verification> {
    return (await this.#optimize()).model.verify({ onProgress: this.#onProgress });
  }

  async inspect(): Promise<Inspection> {
    return (await this.#load()).inspect();
  }

  async text(): Promise<string> {
    return (await this.#load()).text();
  }

  passes(): Promise<PassInfo[]> {
    return passes();
  }

  async drawAt(step: number, options: DrawOptions): Promise<Drawing> {
    return (await this.#at(step)).draw(options);
  }

  async describeAt(step: number, key: string): Promise<Description> {
    return (await this.#at(step)).describe(key);
  }

  async svgAt(step: number, options: SvgOptions): Promise<string> {
    return (await this.#at(step)).svg(options);
  }

  async #load(): Promise<Model> {
    const { model, dataFiles } = this.#job;
    return (this.#original ??= await load(typeof model === "string" ? { text: model } : model, { dataFiles }));
  }

  async #optimize(onProgress?: (progress: Progress) => void): Promise<Outcome & { model: OptimizedModel }> {
    if (this.#result) return this.#result;
    const original = await this.#load();
    const rules = this.#job.rules === undefined ? undefined : await importRules(this.#job.rules);
    const start = performance.now();
    const result = await original.optimize({ ...this.#job.settings, rules, log: true, onProgress });
    return (this.#result = { ...result, milliseconds: performance.now() - start });
  }

  async #at(step: number): Promise<Model> {
    if (step > 0 || this.#result) return (await this.#optimize()).model.atRewrite(step);
    // The first graph need not wait for the passes, though options may change it.
    const original = await this.#load();
    const { settings = {} } = this.#job;
    if (Object.keys(settings).length === 0) return original;
    return (await original.optimize({ ...settings, passes: [], skip: [], order: [] })).model;
  }
}
