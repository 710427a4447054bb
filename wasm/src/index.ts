// The package's public API. The work is done on the calling thread, so a page should call it in a worker. A call that
// is refused rejects with a GraphlatheError.
import { copyInputs } from "./data.js";
import { Model } from "./model.js";
import { type Recipe, recipeOf, recipeOfBytes } from "./recipe.js";
import { Script } from "./script.js";
import { call, callForJson, forgetOrigin } from "./shared-core.js";
import type * as Types from "./types.js";

export type * from "./drawing.js";
export { type ErrorFields, GraphlatheError } from "./error.js";
export type { Model, Optimization, OptimizedModel } from "./model.js";
export { any, constant, newParameter, newTensor, noneOf, oneOf, op, rest, scalar } from "./patterns.js";
export type { Pattern, Predicate } from "./patterns.js";
export { rulesOf, vocabulary } from "./plugin.js";
export type * from "./rewriter.js";
export { addParameter, pass, PassGroup, replaceWith, rule } from "./rules.js";
export type { Extension, GroupOptions, Member, Pass, Rewrite, Rule, RuleDefinition } from "./rules.js";
export type * from "./types.js";

/** Reads a model, whose format is told from its contents. Weights are read later, and only where they are needed. */
export async function load(source: Types.ModelSource, options: Types.LoadOptions = {}): Promise<Model> {
  const recipe = await recipeOf(source, options);
  await call((core) => core.load(recipe));
  return new Model(recipe);
}

/** The passes and their rules in order, with yours among them. The options `passes`, `skip` and `order` take the names. */
export async function passes({ rules }: Pick<Types.OptimizeOptions, "rules"> = {}): Promise<Types.PassInfo[]> {
  const script = new Script(rules);
  return callForJson((core) => core.passes(script));
}

/** For a model that is used once: the module does not hold on to its bytes afterwards. */
async function once<T>(recipe: Recipe, job: (model: Model) => Promise<T>): Promise<T> {
  try {
    return await job(new Model(recipe));
  } finally {
    forgetOrigin(recipe.origin);
  }
}

/** Loads a model, optimizes it, and gives the result as one file. */
export async function optimize(bytes: Types.Bytes, options: Types.Options = {}): Promise<Types.Result> {
  const { dataFiles, hostOps, ...settings } = options;
  if (Array.isArray(settings.calibrate)) settings.calibrate = settings.calibrate.map(copyInputs);
  return once(await recipeOfBytes("model", bytes, { dataFiles, hostOps }), async (loaded) => {
    const { model, report } = await loaded.optimize(settings);
    return { model: await model.bytes({ format: options.format }), report };
  });
}

/** Loads a model for {@link Model.inspect}. */
export async function inspect(
  bytes: Types.Bytes,
  { dataFiles, hostOps, ...settings }: Types.LoadOptions & Types.InspectOptions = {},
): Promise<Types.Inspection> {
  return once(await recipeOfBytes("model", bytes, { dataFiles, hostOps }), (model) => model.inspect(settings));
}

/** Loads a model for {@link Model.run}. */
export async function run(
  bytes: Types.Bytes,
  inputs: Types.Inputs,
  options: Types.LoadOptions = {},
): Promise<Record<string, Types.Data>> {
  const copies = copyInputs(inputs);
  return once(await recipeOfBytes("model", bytes, options), (model) => model.run(copies));
}

/** Loads two models, which share the data files, for {@link Model.compare}. */
export async function compare(
  a: Types.Bytes,
  b: Types.Bytes,
  { dataFiles, hostOps, ...settings }: Types.LoadOptions & Types.CompareOptions = {},
): Promise<Types.Comparison> {
  settings.inputs &&= copyInputs(settings.inputs);
  const first = await recipeOfBytes("first model", a, { dataFiles, hostOps });
  const second = await recipeOfBytes("second model", b, { dataFiles, hostOps });
  return once(first, (model) => once(second, (other) => model.compare(other, settings)));
}
