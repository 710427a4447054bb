// The instance of the WebAssembly module that all calls share. It is made on first use, and again after a trap.
import type { Core } from "./core.js";
import { GraphlatheError, type Outcome, valueOf } from "./error.js";
import { instantiate } from "./instantiate.js";
import { platform } from "./platform.js";
import type { TaskOptions } from "./types.js";

/** How long a task with a signal works before the event loop gets a turn, in milliseconds. */
const TURN = 50;

let compiled: Promise<WebAssembly.Module> | undefined;
let starting: Promise<void> | undefined;
let current: Core | undefined;

async function start(): Promise<void> {
  compiled ??= platform.readModule(new URL("./core.wasm", import.meta.url)).then((bytes) => WebAssembly.compile(bytes));
  try {
    current = await instantiate(await compiled);
  } catch (error) {
    compiled = undefined;
    throw error;
  } finally {
    starting = undefined;
  }
}

/** The core returns its errors, so an exception is a trap, after which the instance cannot be trusted. */
function callNow<T>(core: Core, job: (core: Core) => Outcome<T>): T {
  let outcome;
  try {
    outcome = job(core);
  } catch (trap) {
    current = undefined;
    throw new GraphlatheError({
      message: "internal error",
      cause: String(trap),
      remedy: "please report this, with the model if you can",
    });
  }
  // Memory only ever grows, and the models that the instance keeps may be what is in the way.
  if ("error" in outcome && outcome.error.message === "out of memory") current = undefined;
  return valueOf(outcome);
}

/** Runs `job` on the instance, and throws the error that it gives. It never runs within another call of the core. */
export async function call<T>(job: (core: Core) => Outcome<T>): Promise<T> {
  await Promise.resolve();
  while (!current) await (starting ??= start());
  return callNow(current, job);
}

export async function callForJson<T>(job: (core: Core) => Outcome<string>): Promise<T> {
  return JSON.parse(await call(job)) as T;
}

/** Drives a task of the core, one step at a time. */
export async function runTask<Progress, Result>(
  begin: (core: Core) => Outcome<number>,
  options: TaskOptions<Progress>,
): Promise<Result> {
  const { onProgress, signal } = options;
  signal?.throwIfAborted();
  const { core, task } = await call((core) => {
    const outcome = begin(core);
    return "error" in outcome ? outcome : { value: { core, task: outcome.value } };
  });
  try {
    for (let turnEnds = performance.now() + TURN; current === core;) {
      signal?.throwIfAborted();
      const state = callNow(core, () => core.advance(task));
      if (state.isDone) return JSON.parse(state.json) as Result;
      onProgress?.(JSON.parse(state.json) as Progress);
      if (!signal || performance.now() < turnEnds) continue;
      await new Promise((resolve) => setTimeout(resolve));
      turnEnds = performance.now() + TURN;
    }
  } finally {
    if (current === core) core.endTask(task);
  }
  // Another call has broken the instance meanwhile.
  return runTask(begin, options);
}

/** Lets go of what the instance holds for a recipe. */
export function forgetModel(id: number): void {
  current?.forget(id);
}

/** The same for all that were made from one file. */
export function forgetOrigin(origin: object): void {
  current?.forgetOrigin(origin);
}
