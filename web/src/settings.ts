// The options that are plain data, which a link can hold and a command line can spell.
import type { Options } from "graphlathe";

import { Refusal } from "./problem.js";

const isString = (value: unknown) => typeof value === "string";
const isRecord = (value: unknown): value is object => value instanceof Object && !Array.isArray(value);
const isStrings = (value: unknown) => Array.isArray(value) && value.every(isString);
const isWords = (value: unknown) => [value].flat().every((word) => isString(word) || typeof word === "number");

const KINDS = {
  flag: (value: unknown) => typeof value === "boolean",
  count: Number.isSafeInteger,
  text: isString,
  target: (value: unknown) => isString(value) || isRecord(value),
  list: isStrings,
  repeated: isStrings,
  byName: (value: unknown) => isRecord(value) && Object.values(value).every(isWords),
};

export const SETTINGS = {
  passes: { flag: "--passes", kind: "list" },
  skip: { flag: "--skip", kind: "list" },
  order: { flag: "--order", kind: "list" },
  keep: { flag: "--keep", kind: "repeated" },
  train: { flag: "--train", kind: "flag" },
  inputShapes: { flag: "--input-shape", kind: "byName" },
  assumeEqualDims: { flag: "--assume-equal-dims", kind: "flag" },
  inputLayouts: { flag: "--input-layout", kind: "byName" },
  outputLayouts: { flag: "--output-layout", kind: "byName" },
  inputs: { flag: "--inputs", kind: "list" },
  outputs: { flag: "--outputs", kind: "list" },
  opset: { flag: "--opset", kind: "count" },
  precision: { flag: "--precision", kind: "text" },
  precisionIo: { flag: "--precision-io", kind: "flag" },
  target: { flag: "--target", kind: "target" },
  narrow: { flag: "--narrow", kind: "flag" },
  maxRewrites: { flag: "--max-rewrites", kind: "count" },
} satisfies Partial<Record<keyof Options, { flag: string; kind: keyof typeof KINDS }>>;

export type Settings = Pick<Options, keyof typeof SETTINGS>;

/** Checks the form of options that come from outside. What they mean is for the optimizer to judge. */
export function toSettings(options: unknown): Settings {
  if (!isRecord(options)) throw new Refusal({ message: "the options are not a JSON object" });
  const known = new Map(Object.entries(SETTINGS));
  for (const [key, value] of Object.entries(options)) {
    const setting = known.get(key);
    if (!setting) throw new Refusal({ message: `the playground has no option ${JSON.stringify(key)}` });
    if (!KINDS[setting.kind](value)) throw new Refusal({ message: `the option "${key}" has the wrong type` });
  }
  return options;
}
