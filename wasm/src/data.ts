// The data of a run as callers see it, with typed arrays, and as the core does, with bytes.
import { GraphlatheError } from "./error.js";
import type { Attributes, Data, DataOf, Tensor, TensorLike } from "./types.js";

/** What ../data.cpp reads and makes. */
export interface RawTensor {
  type: string;
  dims: number[];
  data: Uint8Array | string[];
}
export type RawEntries = [string, DataOf<RawTensor>][];
export type RawAttributes = [string, number | string | number[] | string[] | RawTensor | undefined][];

/** The array for each type. The first type with an array is the one that it has by default. */
const ARRAYS = {
  float: Float32Array,
  double: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  complex64: Float32Array,
  complex128: Float64Array,
  int4: Int8Array,
  int2: Int8Array,
};
const arrays = new Map(Object.entries(ARRAYS));

function refuse(what: string, cause: string, remedy: string): never {
  throw new GraphlatheError({ message: `cannot read ${what}`, cause, remedy });
}

/** `what` names the tensor in errors. */
export function toRawTensor(what: string, { type, dims, data }: Partial<TensorLike>): RawTensor {
  if (!Array.isArray(dims) || !dims.every((size) => Number.isSafeInteger(size) && size >= 0)) {
    refuse(what, "its dims are not an array of sizes", "pass a tensor such as { dims: [1, 3], data }");
  }
  if (typeof (type ?? "") !== "string") refuse(what, "its type is no string", 'name it, such as "float"');
  const isText = Array.isArray(data) && Array.from(data).every((item) => typeof item === "string");
  if (isText && (type ?? "string") === "string") {
    return { type: "string", dims: [...dims], data };
  }
  // By name, since an array from another realm, such as a frame, is no instance of this one's class.
  const kind = ArrayBuffer.isView(data) ? data[Symbol.toStringTag].replace("Clamped", "") : undefined;
  const chosen = type ?? [...arrays].find(([, array]) => array.name === kind)?.[0] ?? "float";
  const wanted = chosen === "string" ? "array of strings" : (arrays.get(chosen) ?? Uint8Array).name;
  if (!ArrayBuffer.isView(data) || kind !== wanted) {
    refuse(what, `its data is no ${wanted}`, "pass the typed array that belongs to the element type");
  }
  return { type: chosen, dims: [...dims], data: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) };
}

export function fromRawTensor({ type, dims, data }: RawTensor): Tensor {
  const array = arrays.get(type) ?? Uint8Array;
  return { type, dims, data: Array.isArray(data) ? data : new array(data.buffer as ArrayBuffer) };
}

function mapTensors<A extends object, B>(data: DataOf<A>, change: (tensor: A) => B): DataOf<B> {
  if (data === null) return null;
  if (Array.isArray(data)) return data.map((item) => mapTensors(item, change));
  // `Object` makes what is no object at all, which untyped callers may pass, a tensor to be refused.
  const fields = Object(data) as A | { keys: A; values: A };
  return Object.hasOwn(fields, "keys") && "keys" in fields
    ? { keys: change(fields.keys), values: change(fields.values) }
    : change(fields as A);
}

/** `name` is that of the input, for errors. */
export function toRawData(name: string, data: DataOf<TensorLike>): DataOf<RawTensor> {
  return mapTensors(data, (tensor) => toRawTensor(`input ${JSON.stringify(name)}`, tensor));
}

export function fromRawData(data: DataOf<RawTensor>): Data {
  return mapTensors(data, fromRawTensor);
}

export function attributesOf(raw: RawAttributes): Attributes {
  const entries = raw.map(([name, value]) => {
    const isTensor = typeof value === "object" && !Array.isArray(value);
    return [name, isTensor ? fromRawTensor(value) : value];
  });
  return Object.fromEntries(entries) as Attributes;
}

/** Copies the elements, so that the caller may reuse its arrays as soon as the call returns its promise. */
export function toEntries(inputs: Record<string, DataOf<TensorLike>>): RawEntries {
  const copyTensor = (tensor: RawTensor) => ({ ...tensor, data: tensor.data.slice() });
  return Object.entries(Object(inputs) as typeof inputs).map(([name, data]) => [
    name,
    mapTensors(toRawData(name, data), copyTensor),
  ]);
}

export function fromEntries(outputs: RawEntries): Record<string, Data> {
  return Object.fromEntries(outputs.map(([name, data]) => [name, fromRawData(data)]));
}

export function copyInputs(inputs: Record<string, DataOf<TensorLike>>): Record<string, Data> {
  return fromEntries(toEntries(inputs));
}
