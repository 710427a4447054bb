// A model as the way to make it. The module builds it when it is needed, and keeps only the last few that it built, so
// nothing has to be freed and nothing is lost with an instance. ../models.cpp reads these objects.
import { sourceOf } from "./bytes.js";
import type { RawEntries } from "./data.js";
import { GraphlatheError } from "./error.js";
import type { DataFiles, Source, System } from "./host.js";
import { type RawHostOp, toRawHostOps } from "./host-ops.js";
import { platform } from "./platform.js";
import type { Script } from "./script.js";
import { forgetModel } from "./shared-core.js";
import type { Bytes, LoadOptions, ModelSource } from "./types.js";

type Origin = { source: Source; dataFiles: DataFiles } | { path: string; system: System };

/** One call of `optimize`. */
export interface Step {
  /** As JSON. */
  options: string;
  script: Script;
  samples: RawEntries[] | undefined;
  /** Stop after so many rewrites. */
  limit?: number;
}

export interface Recipe {
  /** The same for those that differ only in the limit of their last step. */
  readonly key: { readonly id: number };
  readonly name: string;
  readonly origin: Origin;
  readonly hostOps: RawHostOp[];
  readonly steps: readonly Step[];
}

const unreachable = new FinalizationRegistry(forgetModel);
let keyCount = 0;

function newKey(): Recipe["key"] {
  const key = { id: keyCount++ };
  unreachable.register(key, key.id);
  return key;
}

async function dataFilesOf(files: Record<string, Bytes>): Promise<DataFiles> {
  const plain = (location: string) => location.replaceAll("\\", "/").replace(/^(\.\/)+/, "");
  const sources = new Map<string, Source>();
  for (const [location, bytes] of Object.entries(files)) sources.set(plain(location), await sourceOf(location, bytes));
  return { find: (location) => sources.get(plain(location)) };
}

export async function recipeOfBytes(name: string, bytes: unknown, options: LoadOptions): Promise<Recipe> {
  const hostOps = toRawHostOps(options.hostOps);
  const origin = { source: await sourceOf(name, bytes), dataFiles: await dataFilesOf(options.dataFiles ?? {}) };
  return { key: newKey(), name, origin, hostOps, steps: [] };
}

export async function recipeOf(source: ModelSource, options: LoadOptions): Promise<Recipe> {
  if (typeof source !== "string") {
    const { text, name } = Object(source) as { text?: unknown; name?: unknown };
    const bytes = typeof text === "string" ? new TextEncoder().encode(text) : source;
    return recipeOfBytes(typeof name === "string" ? name : "model", bytes, options);
  }
  if (source.includes("=>") && source.includes("{")) {
    throw new GraphlatheError({ message: "a string is taken for a path", remedy: "for ONNX text, pass { text }" });
  }
  if (options.dataFiles) {
    throw new GraphlatheError({
      message: 'the option "dataFiles" is not for a path',
      cause: "the data files are read from the model's folder",
      remedy: "leave it out, or pass the model's contents",
    });
  }
  const { name, ...origin } = platform.files().locate(source);
  return { key: newKey(), name, origin, hostOps: toRawHostOps(options.hostOps), steps: [] };
}

export function withStep(recipe: Recipe, step: Step): Recipe {
  return { ...recipe, key: newKey(), steps: [...recipe.steps, step] };
}

export function withLimit(recipe: Recipe, limit: number): Recipe {
  const last = recipe.steps.length - 1;
  return { ...recipe, steps: recipe.steps.map((step, index) => (index === last ? { ...step, limit } : step)) };
}
