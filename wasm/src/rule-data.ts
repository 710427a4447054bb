// The tensors and attributes that a rule makes, checked and copied for ../patterns.cpp.
import { type RawTensor, toRawTensor } from "./data.js";
import { GraphlatheError } from "./error.js";
import type { NewAttributes, NewTensor } from "./rewriter.js";
import type { TensorLike } from "./types.js";

/** With `castTo`, the elements are doubles that stand for those of that type. */
export type RawConstant = RawTensor & { castTo?: string };

export type RawAttribute = { name: string } & (
  | { kind: "number" | "float" | "numbers" | "floats"; value: number[] }
  | { kind: "string" | "strings"; value: string[] }
  | { kind: "tensor"; value: RawConstant }
);

function isListOf(kind: "number", value: unknown): value is number[];
function isListOf(kind: "string", value: unknown): value is string[];
function isListOf(kind: string, value: unknown): boolean {
  return Array.isArray(value) && Array.from(value).every((item) => typeof item === kind);
}

export function toRawConstant(tensor: NewTensor): RawConstant {
  const { type = "float", dims, data } = Object(tensor) as NewTensor;
  if (isListOf("number", data) && type !== "string") {
    return { ...toRawTensor("the tensor", { dims, data: Float64Array.from(data) }), castTo: type };
  }
  const raw = toRawTensor("the tensor", Object(tensor) as TensorLike);
  return { ...raw, data: raw.data.slice() };
}

function toRawAttribute(name: string, value: unknown): RawAttribute {
  if (typeof value === "number" || typeof value === "boolean") return { name, kind: "number", value: [Number(value)] };
  if (typeof value === "string") return { name, kind: "string", value: [value] };
  if (isListOf("number", value)) return { name, kind: "numbers", value: [...value] };
  if (isListOf("string", value)) return { name, kind: "strings", value: [...value] };
  const { float, dims } = Object(value) as { float?: unknown; dims?: unknown };
  if (typeof float === "number") return { name, kind: "float", value: [float] };
  if (isListOf("number", float)) return { name, kind: "floats", value: [...float] };
  if (dims) return { name, kind: "tensor", value: toRawConstant(value as NewTensor) };
  throw new GraphlatheError({
    message: `cannot read the attribute ${JSON.stringify(name)}`,
    remedy: "give a number, a string, an array of either, or a tensor",
  });
}

export function toRawAttributes(attributes: NewAttributes = {}): RawAttribute[] {
  const given = Object.entries(attributes).filter(([, value]) => value !== undefined);
  return given.map(([name, value]) => toRawAttribute(name, value));
}
