// The messages between a page and its worker.
import type { Problem } from "../problem.js";
import type { Settings } from "../settings.js";
import type { Workbench } from "./workbench.js";

/** A model, and how to optimize it. */
export interface Job {
  /** A file, or ONNX text. */
  model: Blob | string;
  dataFiles?: Record<string, Blob>;
  settings?: Settings;
  /** The source of a JavaScript module with rules. The worker runs it, so the user must have agreed. */
  rules?: string;
}

export type Method = keyof Workbench;
export type Answer<M extends Method> = Awaited<ReturnType<Workbench[M]>>;

/** Each call brings its job along, so a worker that has been started anew can go on where the last one was. */
export interface Call<M extends Method = Method> {
  session: number;
  job: Job;
  method: M;
  args: Parameters<Workbench[M]>;
}

export type Request = Call | { close: number };

/** Calls are answered in order, so a reply is for the oldest that is open. */
export type Reply = { progress: unknown } | { answer: unknown } | { problem: Problem };
