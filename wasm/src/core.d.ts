// The glue that Emscripten generates, with the functions of ../bindings.cpp and ../drawing.cpp. Options and reports are
// JSON text.
import type { RawEntries } from "./data.js";
import type { Outcome } from "./error.js";
import type { attempt, Sink, System } from "./host.js";
import type { Recipe } from "./recipe.js";
import type { Script } from "./script.js";

export interface Core {
  load(model: Recipe): Outcome<undefined>;
  forget(id: number): void;
  forgetOrigin(origin: object): void;

  inspect(model: Recipe, options: string): Outcome<string>;
  run(model: Recipe, inputs: RawEntries): Outcome<RawEntries>;
  compare(a: Recipe, b: Recipe, options: string, inputs: RawEntries | undefined): Outcome<string>;
  passes(script: Script): Outcome<string>;

  draw(model: Recipe, options: string): Outcome<string>;
  svg(model: Recipe, options: string): Outcome<string>;
  describe(model: Recipe, key: string): Outcome<string>;

  /** Tells whether it wrote to `data`. */
  write(model: Recipe, name: string, externalData: boolean, out: Sink, data: Sink): Outcome<boolean>;
  writeWhole(model: Recipe, options: string, out: Sink): Outcome<undefined>;
  saveTo(model: Recipe, system: System, path: string, externalData: boolean): Outcome<undefined>;

  /** These two give the number of a task, which must be ended. */
  beginOptimizing(result: Recipe): Outcome<number>;
  beginVerifying(result: Recipe, rewrites: number, options: string, inputs: RawEntries | undefined): Outcome<number>;
  /** Gives the result or, until there is one, the step that comes next. */
  advance(task: number): Outcome<{ isDone: boolean; json: string }>;
  endTask(task: number): void;

  /** The arguments of `_run_invocation`. `plugins.load` gives the rules of the files that --plugin names. */
  invocation?: { args: string[]; system: System; plugins: { load(paths: string[]): Script } };
  /** Runs the command, and returns its exit status. */
  _run_invocation: () => number;
}

export default function glue(hooks: {
  attempt: typeof attempt;
  instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
}): Promise<Core>;
