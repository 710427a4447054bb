// Models, which never change: optimizing one gives another.
import { BlobSink } from "./blob-sink.js";
import { ArraySink } from "./bytes.js";
import { fromEntries, toEntries } from "./data.js";
import type { Description, Drawing, DrawOptions, SvgOptions } from "./drawing.js";
import { GraphlatheError } from "./error.js";
import { platform } from "./platform.js";
import { type Recipe, withLimit, withStep } from "./recipe.js";
import { Script } from "./script.js";
import { call, callForJson, runTask } from "./shared-core.js";
import type * as Types from "./types.js";

export interface Optimization {
  model: OptimizedModel;
  report: Types.Report;
}

/** Sizes may be BigInts, as in the int64 tensors that hold shapes. */
function toJson(options: object): string {
  return JSON.stringify(options, (_, value: unknown) => (typeof value === "bigint" ? Number(value) : value));
}

/** A model that `load` has read. Its weights stay where they were, so its bytes or files must not change. */
export class Model {
  readonly #recipe: Recipe;

  /** Models are made by `load`. */
  constructor(recipe: Recipe) {
    this.#recipe = recipe;
  }

  /** That of the file that it came from, or else "model". */
  get name(): string {
    return this.#recipe.name;
  }

  /** Its interface, ops, weights and FLOPs, and where shapes become unknown. Rejects if it certainly cannot run. */
  async inspect(settings: Types.InspectOptions = {}): Promise<Types.Inspection> {
    const options = toJson(settings);
    return callForJson((core) => core.inspect(this.#recipe, options));
  }

  /** The same model and options always give the same result, with the same ids for its nodes. */
  async optimize(options: Types.OptimizeOptions = {}): Promise<Optimization> {
    const { rules, calibrate, onProgress, signal, ...settings } = options;
    const script = new Script(rules);
    const recipe = withStep(this.#recipe, { options: toJson(settings), script, samples: samplesOf(calibrate) });
    const report: Types.Report = await runTask((core) => core.beginOptimizing(recipe), { onProgress, signal });
    script.end();
    const rewrites = Object.values(report.rewrites).reduce((sum, count) => sum + count, 0);
    const model = new OptimizedModel(recipe, rewrites);
    if (settings.check) report.check = requireEqual(await model.verify({ tolerance: settings.tolerance, signal }));
    return { model, report };
  }

  /** Runs it on the CPU, and gives its outputs by name. Takes data for each input that has no default. */
  async run(inputs: Types.Inputs): Promise<Record<string, Types.Data>> {
    const entries = toEntries(inputs);
    return fromEntries(await call((core) => core.run(this.#recipe, entries)));
  }

  /** Runs both models on the same inputs, taking this one to be right. It resolves whatever the verdict is. */
  async compare(other: Model, { inputs, ...settings }: Types.CompareOptions = {}): Promise<Types.Comparison> {
    if (!(other instanceof Model)) {
      throw new GraphlatheError({ message: "a model can only be compared with a model", remedy: "`load` the other" });
    }
    const [entries, options] = [inputs && toEntries(inputs), toJson(settings)];
    return callForJson((core) => core.compare(this.#recipe, other.#recipe, options, entries));
  }

  /** Its graph, laid out from top to bottom with the shapes of its values. A model that cannot run is drawn too. */
  async draw(settings: DrawOptions = {}): Promise<Drawing> {
    const options = toJson(settings);
    return callForJson((core) => core.draw(this.#recipe, options));
  }

  /** The same drawing as an SVG file. */
  async svg(settings: SvgOptions = {}): Promise<string> {
    const options = toJson(settings);
    return call((core) => core.svg(this.#recipe, options));
  }

  /** A node, by its id in the rewrite log, or any box of the drawing, by its key. Reads the weights that it takes. */
  describe(box: number | string): Promise<Description> {
    return callForJson((core) => core.describe(this.#recipe, String(box)));
  }

  /** Its files. Weights that came from a Blob or a File, and that no rewrite has touched, are slices of that. */
  async save({ name = "model.onnx", externalData = false }: Types.SaveOptions = {}): Promise<Types.Saved> {
    requireName(name);
    const [model, data] = [new BlobSink(name), new BlobSink(`${name}.data`)];
    const hasData = await call((core) => core.write(this.#recipe, name, externalData, model, data));
    return { model: await model.take(), dataFiles: hasData ? { [data.name]: await data.take() } : {} };
  }

  /** In Node.js: writes it as the command does, whole or not at all, with a data file beside it if it needs one. */
  async saveTo(path: string, { externalData = false }: Omit<Types.SaveOptions, "name"> = {}): Promise<void> {
    requireName(path);
    const { system } = platform.files();
    await call((core) => core.saveTo(this.#recipe, system, path, externalData));
  }

  /** One file, with the weights inside it. */
  async bytes({ format = "onnx" }: Types.FormatOptions = {}): Promise<Uint8Array<ArrayBuffer>> {
    const [options, out] = [toJson({ format }), new ArraySink()];
    await call((core) => core.writeWhole(this.#recipe, options, out));
    return out.take();
  }

  /** In ONNX's text syntax, weights included. */
  async text(): Promise<string> {
    return new TextDecoder().decode(await this.bytes({ format: "onnxtxt" }));
  }
}

/** What `optimize` gives: a model that knows how it came about. */
export class OptimizedModel extends Model {
  readonly #recipe: Recipe;
  /** How many rewrites made it. */
  readonly rewrites: number;

  /** These are made by `optimize`. */
  constructor(recipe: Recipe, rewrites: number) {
    super(recipe);
    this.#recipe = recipe;
    this.rewrites = rewrites;
  }

  /** The model after the first `count` rewrites, as `maxRewrites` would give it. Your rules are not called again. */
  atRewrite(count: number): OptimizedModel {
    if (!Number.isSafeInteger(count) || count < 0) {
      throw new GraphlatheError({ message: "the number of rewrites must be a whole number, 0 or more" });
    }
    return count >= this.rewrites ? this : new OptimizedModel(withLimit(this.#recipe, count), count);
  }

  /**
   * Compares it with the model that it was made from, at the shapes and layouts that the options asked for. If they
   * differ, bisection finds the rewrite at fault. It resolves whatever the verdict is.
   */
  async verify({ inputs, onProgress, signal, ...settings }: Types.VerifyOptions = {}): Promise<Types.Verification> {
    const [entries, options] = [inputs && toEntries(inputs), toJson(settings)];
    return runTask((core) => core.beginVerifying(this.#recipe, this.rewrites, options, entries), {
      onProgress,
      signal,
    });
  }
}

function requireName(name: string): void {
  if (typeof name !== "string") throw new GraphlatheError({ message: "the name of the file must be a string" });
}

function samplesOf(sets: Types.Inputs[] | undefined) {
  if (sets === undefined) return undefined;
  if (Array.isArray(sets) && sets.length > 0) return sets.map(toEntries);
  throw new GraphlatheError({
    message: 'the option "calibrate" must be an array of sets of inputs',
    remedy: "give at least one, as `run` takes it",
  });
}

/** Skipping a conversion that the caller asked for is no remedy. */
function suggestRemedy({ pass, rule, rewrite }: NonNullable<Types.Verification["fault"]>): string {
  if (pass === "mix-precision") return 'give real inputs to "calibrate", so that more values stay float32';
  if (pass === "legalize-types") return 'leave out "check", and give `verify` real inputs that fit the target\'s types';
  return `"skip" the rule ${rule}, whose rewrite ${String(rewrite)} is at fault`;
}

function requireEqual(check: Types.Verification): Types.Verification {
  const { verdict, reason = "", fault } = check;
  if (verdict === "equal") return check;
  if (verdict === "not checked") {
    const remedy = 'leave out "check", and give `verify` real inputs';
    throw new GraphlatheError({ message: "the result could not be checked", cause: reason, remedy });
  }
  const remedy = fault ? suggestRemedy(fault) : "";
  throw new GraphlatheError({ message: "the result differs from the model", cause: reason, remedy });
}
