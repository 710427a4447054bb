// The caller's host ops as ../host_ops.cpp calls them. All that a callback gives is checked here, before C++ reads it.
import { attributesOf, fromRawData, type RawAttributes, type RawTensor, toRawData } from "./data.js";
import { GraphlatheError } from "./error.js";
import type { DataOf, HostOp, TensorShape } from "./types.js";

export interface RawHostOp {
  name: string;
  run(inputs: DataOf<RawTensor>[], attributes: RawAttributes): DataOf<RawTensor>[];
  shape?(inputs: (TensorShape | null)[], attributes: RawAttributes): (Partial<TensorShape> | null)[];
}

/** The largest size that the core takes for an axis. */
const MAX_SIZE = 2 ** 48;

/** Holes become `undefined`, and so are refused like it. */
function listOf<T>(results: T[]): T[] {
  if (Array.isArray(results)) return Array.from(results);
  throw new Error("it must return an array with an entry for each output, and cannot be async");
}

function checkedResult(result: Parameters<typeof toRawData>[1], index: number): DataOf<RawTensor> {
  try {
    return toRawData("", result);
  } catch (error) {
    if (!(error instanceof GraphlatheError)) throw error;
    throw new Error(`result ${String(index)}: ${error.cause}`, { cause: error });
  }
}

function isSize(size: unknown): boolean {
  if (typeof size !== "number") return size === null || typeof size === "string";
  return Number.isInteger(size) && size >= 0 && size <= MAX_SIZE;
}

function checkedShape(result: Partial<TensorShape> | null, index: number): Partial<TensorShape> | null {
  if (result === null) return null;
  const { type, dims } = Object(result) as Partial<TensorShape>;
  const hasSizes = dims === undefined || (Array.isArray(dims) && Array.from(dims).every(isSize));
  if (typeof result === "object" && !Array.isArray(result) && hasSizes && typeof (type ?? "") === "string") {
    return { ...(type && { type }), ...(dims && { dims }) };
  }
  throw new Error(`result ${String(index)} must be null or such as { type: "float", dims: [2, "batch", null] }`);
}

function toRawHostOp(name: string, op: HostOp): RawHostOp {
  const { run, shape } = Object(op) as Partial<HostOp>;
  if (typeof run !== "function" || (shape !== undefined && typeof shape !== "function")) {
    throw new GraphlatheError({
      message: `cannot add the host op ${JSON.stringify(name)}`,
      remedy: "give an object with the function run, and perhaps the function shape",
    });
  }
  const raw: RawHostOp = {
    name,
    run: (inputs, given) => listOf(run.call(op, inputs.map(fromRawData), attributesOf(given))).map(checkedResult),
  };
  if (shape) raw.shape = (inputs, given) => listOf(shape.call(op, inputs, attributesOf(given))).map(checkedShape);
  return raw;
}

export function toRawHostOps(ops: Record<string, HostOp> = {}): RawHostOp[] {
  return Object.entries(ops).map(([name, op]) => toRawHostOp(name, op));
}
