// Options and reports. Those without bytes or functions are the JSON of the command's --options and --report.
import type { Extension } from "./rules.js";

/** The contents of a file. They are read in place and never changed. */
export type Bytes = Uint8Array | ArrayBuffer | Blob;

/** A model's file: its contents, ONNX text or, in Node.js, its path. */
export type ModelSource = Bytes | { text: string } | string;

export interface LoadOptions {
  /** The model's external data, by the locations that the model names. A model from a path finds its own. */
  dataFiles?: Record<string, Bytes>;
  /** Ops that you implement, by `domain.Name`. */
  hostOps?: Record<string, HostOp>;
}

/** For work that takes many steps. */
export interface TaskOptions<Step> {
  /** Is called before each step. If it throws, the call rejects with that. */
  onProgress?: (progress: Step) => void;
  /** Ends the work before its next step. With a signal, the event loop gets a turn now and then. */
  signal?: AbortSignal;
}

/** The pass that is about to run. */
export interface Progress {
  pass: string;
  group: string;
  /** From 1. A group repeats its passes until a round changes nothing. */
  round: number;
  /** The pass's place in its group, from 0, and the size of the group. */
  index: number;
  count: number;
  /** So far. */
  rewrites: number;
}

export interface OptimizeOptions extends TaskOptions<Progress> {
  /** Your own rules, passes and groups. */
  rules?: Extension[];
  /** Run only these passes or rules. */
  passes?: string[];
  /** Leave out these passes or rules. */
  skip?: string[];
  /** Run these passes in this order, in the places that they hold between them. */
  order?: string[];
  /** Leave these nodes or values in place. */
  keep?: string[];
  /** Keep what training needs: Dropout, BatchNormalization and separate weights. */
  train?: boolean;
  /** Fix or name the dimensions of inputs, such as `{ x: [1, 3, "h", "w"] }`. */
  inputShapes?: Record<string, (number | string)[] | string>;
  /** Assume that input axes with one name have one size. Names given in `inputShapes` always do. */
  assumeEqualDims?: boolean;
  /** Take inputs in another layout, such as `{ x: "nchw" }`. */
  inputLayouts?: Record<string, string>;
  /** Give outputs in another layout. */
  outputLayouts?: Record<string, string>;
  /** Cut the model: make these values inputs. */
  inputs?: string[];
  /** Cut the model: make these values its only outputs. */
  outputs?: string[];
  /** Upgrade to this opset before the passes run. */
  opset?: number;
  /** Compute in this 16-bit float wherever that is safe. */
  precision?: "fp16" | "bf16";
  /** With `precision`, convert the inputs and outputs too. */
  precisionIo?: boolean;
  /** With `precision`, measure ranges on these sets of inputs. */
  calibrate?: Inputs[];
  /** Insert the Casts that a runtime needs for types that it lacks. */
  target?: "ort-cpu" | "ort-webgpu" | TargetTable;
  /** Let the target compute 64-bit values in 32 bits, even where they are not proven to fit. */
  narrow?: boolean;
  /** Stop after so many rewrites; bisecting this number finds a bad one. */
  maxRewrites?: number;
  /** Compare the result with the model, and reject unless they are equal. */
  check?: boolean;
  /** With `check`, the largest relative error to accept. */
  tolerance?: number;
  /** List in the report each rewrite, and each time a rule declined. */
  log?: boolean;
}

export interface FormatOptions {
  /** Binary ONNX, which is the default, or ONNX's text syntax. */
  format?: "onnx" | "onnxtxt";
}

/** Those of the function `optimize`, which loads, optimizes and saves. */
export interface Options extends LoadOptions, OptimizeOptions, FormatOptions {}

export interface SaveOptions {
  /** The file's name. It ends in .onnx or .onnxtxt, and the data file is named after it. By default "model.onnx". */
  name?: string;
  /** Put the weights in a data file. That happens anyway if the model came so, or is larger than 2 GiB. */
  externalData?: boolean;
}

export interface Saved {
  model: Blob;
  /** By the names that they must have beside the model. */
  dataFiles: Record<string, Blob>;
}

/** The element types that a runtime takes. An op is legal if one of its kernels takes all of its types. */
export interface TargetTable {
  /** A shipped table, whose other ops stay as they are. */
  extends?: "ort-cpu" | "ort-webgpu";
  /** Whether arithmetic on shapes is legal whatever the kernels take. */
  hostSizes?: boolean;
  /** By `Name` or `domain.Name`. `*` stands for the ops that are not listed. */
  ops: Record<string, TargetKernel[]>;
}

export interface TargetKernel {
  /** The first and the last opset that it serves. */
  since?: number;
  until?: number;
  /** For each input and output that has no list of its own. */
  types?: string[];
  /** By position; `null` is no list. */
  inputs?: (string[] | null)[];
  outputs?: (string[] | null)[];
}

export interface Summary {
  /** In all graphs and functions, not counting Constant nodes. */
  nodes: number;
  /** The size as binary ONNX. */
  bytes: number;
  /** The number of nodes of each op. */
  ops: Record<string, number>;
  flops: Flops;
}

export interface Flops {
  /** Of convolutions, matrix products, recurrences and attention: a number, or an expression. */
  count: number | string;
  /** Nodes that are left out because their sizes are unknown. */
  uncounted: number;
  /** Whether it includes the body of a loop, which counts for one trip. */
  hasLoops: boolean;
}

export interface LoggedNode {
  id: number;
  /** The node in ONNX's text syntax. */
  text: string;
}

/** A rule's visit to a node: why it declined, or what it did. */
export type LogEntry = {
  pass: string;
  rule: string;
  /** The id of the node. */
  node: number;
  /** The name of its first output. */
  at: string;
} & ({ declined: string } | { removed: LoggedNode[]; added: LoggedNode[]; changed: LoggedNode[] });

export interface Report {
  before: Summary;
  after: Summary;
  /** How often each rule applied. */
  rewrites: Record<string, number>;
  warnings: string[];
  /** Each of your rules that threw or made an invalid graph, and was undone. It has a warning too. */
  failedRules?: FailedRule[];
  /** With the option `target`: each node that the target still refuses. */
  illegal?: { node: string; op: string; reason: string }[];
  /** Present with the option `check`. */
  check?: Verification;
  /** Present with the option `log`. */
  log?: LogEntry[];
  /** With `precision`, each node that stays float32, by its first output, and why. */
  float32?: { value: string; op: string; reason: string }[];
  /** Each Transpose that stays, with the input, output or node that holds it on either side. */
  transposes: { value: string; heldBefore: string; heldAfter: string }[];
}

export interface FailedRule {
  rule: string;
  /** What went wrong the first time, and at which node, by the name of its first output. */
  reason: string;
  at: string;
  /** How often it failed. */
  count: number;
}

export interface Result {
  model: Uint8Array<ArrayBuffer>;
  report: Report;
}

export type InspectOptions = Pick<OptimizeOptions, "inputShapes">;

export interface TypedValue {
  name: string;
  /** Such as `float[batch,3]` or `seq(int64[?])`. */
  type: string;
  /** The element type of a tensor, if it is known. */
  dtype?: string;
  /** If the rank is known: for each axis a number, an expression over the inputs' dimensions, or null. */
  shape?: (number | string | null)[];
}

/** A node or an input at which shapes become unknown. */
export interface ShapeLoss {
  /** Such as `node "boxes" (NonZero)` or `input "x"`. */
  at: string;
  kind: "input" | "unknown-op" | "conflict" | "data" | "operand" | "branches" | "loop" | "function" | "inexact";
  reason: string;
  /** The names of the values whose shapes are unknown because of it. */
  values: string[];
}

export interface Inspection extends Summary {
  irVersion: number;
  /** By domain; the standard one is `""`. */
  opsets: Record<string, number>;
  producer: { name: string; version: string };
  inputs: (TypedValue & { hasDefault?: true })[];
  outputs: TypedValue[];
  parameters: number;
  largestWeights: (TypedValue & { bytes: number })[];
  unknownShapes: ShapeLoss[];
}

export type Elements =
  | Float32Array
  | Float64Array
  | Int8Array
  | Int16Array
  | Int32Array
  | BigInt64Array
  | Uint8Array
  | Uint8ClampedArray
  | Uint16Array
  | Uint32Array
  | BigUint64Array
  | string[];

export interface TensorLike {
  /** The element type as ONNX text names it, such as "float" or "int64". By default, that of the array. */
  type?: string;
  dims: number[];
  /** In row-major order. A type that has no typed array of its own, such as "float16" or "bool", is given as bits. */
  data: Elements;
}

export type Tensor = Required<TensorLike>;

/** A tensor, a sequence, a map, or an optional that is empty. */
export type DataOf<T> = T | DataOf<T>[] | { keys: T; values: T } | null;
export type Data = DataOf<Tensor>;
export type Inputs = Record<string, DataOf<TensorLike>>;

export interface CompareOptions {
  /** Use these in place of generated inputs. */
  inputs?: Inputs;
  /** The largest relative error to accept. By default it follows from the first model's types and sensitivity. */
  tolerance?: number;
  /** Allow the second model the rounding errors of this type. `verify` allows the one that `optimize` was given. */
  precision?: "fp16" | "bf16";
}

export interface VerifyProgress {
  /** How many comparisons have been made. After the first, the rewrite at fault is being sought. */
  comparisons: number;
  /** How many more there may be. */
  left: number;
  /** On how many sets of inputs the first comparison has run the models. */
  trials: number;
  /** An estimate of how many it still needs, which may grow. */
  trialsLeft: number;
}

export interface VerifyOptions extends CompareOptions, TaskOptions<VerifyProgress> {}

/** Those of a node. Kinds that are not listed here are `undefined`. */
export type Attributes = Record<string, number | string | number[] | string[] | Tensor | undefined>;

export interface TensorShape {
  type?: string;
  /** Each a number, the expression for a symbolic size of an input, or `null` if it is not known. */
  dims: (number | string | null)[];
}

/** Both functions get `null` for an omitted input, and give an entry for each output. Neither may be async. */
export interface HostOp {
  run: (inputs: Data[], attributes: Attributes) => DataOf<TensorLike>[];
  /** What is known of the outputs ahead. `null` stands for what is no tensor, or is not known. */
  shape?: (inputs: (TensorShape | null)[], attributes: Attributes) => (Partial<TensorShape> | null)[];
}

export interface Comparison {
  verdict: "equal" | "different" | "not checked";
  /** What differs, or why nothing could be shown. */
  reason?: string;
  /** The first value that diverges. */
  value?: string;
  /** The largest error, relative to the size of the output's elements. Absent if it is no number. */
  error?: number;
  tolerance?: number;
  /** The shapes at which both models ran. */
  trials: string[];
}

export interface Verification extends Comparison {
  /** If the result differs: the rewrite before which it is equal. Absent if it differs before any. */
  fault?: {
    /** From 1, among the entries of the log that are rewrites. */
    rewrite: number;
    pass: string;
    rule: string;
    /** As in the log. */
    node: number;
    at: string;
  };
}

export interface RuleInfo {
  name: string;
  summary: string;
}

export interface PassInfo extends RuleInfo {
  /** Passes can be reordered within their group. */
  group: string;
  rules: RuleInfo[];
}
