// What a rule sees of the graph, and the edits that it can make. ./rule-call.ts implements it.
import type { Pattern } from "./patterns.js";
import type { Attributes, Elements, Tensor } from "./types.js";

/** A size: a number, an expression over the inputs' dimensions such as "2 * batch", or null if it is neither. */
export type Size = number | string | null;

/** Values and nodes last for one call of a rule or a predicate. Within it, `===` tells whether two are the same. */
export interface Value {
  /** Empty for a value that this rewrite has made. */
  readonly name: string;
  /** Such as `float[batch,3]` or `seq(int64[?])`. */
  readonly type: string;
  /** The element type, if this is known to be a tensor of one. */
  readonly dtype: string | undefined;
  /** If the rank is known. */
  readonly shape: readonly Size[] | undefined;
  /** The contents of a small integer tensor, as far as they follow from shapes. */
  readonly elements: readonly Size[] | undefined;
  /** Whether its contents are known. */
  readonly isConstant: boolean;
  readonly isInput: boolean;
  readonly isOutput: boolean;
  /** Whether one node reads it and nothing else holds it, so that it goes when that node does. */
  readonly hasSoleUse: boolean;
  /** Null for inputs and weights. */
  readonly producer: Node | null;
  /** Those in subgraphs too. A node is listed once for each time that it reads the value. */
  readonly readers: readonly Node[];
  /** A copy of a constant's contents. */
  tensor(): Tensor | undefined;
  /** The same as doubles, whatever its numeric type. */
  numbers(): Float64Array | undefined;
}

export interface Node {
  /** As in the log. */
  readonly id: number;
  readonly name: string;
  /** `Name` for a standard op, and else `domain.Name`. */
  readonly op: string;
  /** Null where one is omitted. */
  readonly inputs: readonly (Value | null)[];
  readonly outputs: readonly (Value | null)[];
  /** With the defaults of single numbers and strings. */
  readonly attributes: Attributes;
}

/** What the pattern has bound: values, and lists for `rest`. */
export type Match<V extends string = string, L extends string = never> = Record<V, Value> & Record<L, (Value | null)[]>;

/** A tensor, whose `data` may also be plain numbers. Those are converted to `type`, which is "float" by default. */
export interface NewTensor {
  type?: string;
  dims: number[];
  data: Elements | number[];
}

/**
 * A number has the kind that the op's schema gives it. Without a schema, whole numbers are integers unless they are
 * written `{ float: 1 }`. Where a schema wants an element type, its name will do: `{ to: "float16" }`.
 */
export type NewAttributes = Record<
  string,
  number | boolean | string | number[] | string[] | NewTensor | { float: number | number[] } | undefined
>;

export type Operands = readonly (Value | null)[];

/** For a rewrite to return. */
export type Outcome = "declined" | "rewritten";

/**
 * Nodes are made and inferred at once. The edits take effect together when the rewrite returns, and only if the graph
 * is then valid. Whatever nothing reads any more is removed.
 */
export interface Rewriter {
  /** The node at which the pattern matched. */
  readonly root: Node;
  /** The version of the standard domain there. */
  readonly opset: number;
  /** Whether the standard op exists at that opset, with this type for its first input. */
  supports(op: string, dtype: string | undefined): boolean;
  /** Whether every value of the first type comes back from the second unchanged. */
  survivesRoundTrip(dtype: string | undefined, via: string | undefined): boolean;
  /** Whether the shapes are provably equal, also where a size is only known once the model runs. */
  sameShape(a: Value, b: Value): boolean;

  /** Drops the edits. The reason goes to the log. */
  decline(reason: string): Outcome;

  constant(tensor: NewTensor, nameHint?: string): Value;
  /** A constant of the main graph, for values that several graphs read. */
  weight(tensor: NewTensor, nameHint?: string): Value;
  scalar(number: number, dtype: string | undefined): Value;
  /** A constant vector of int64. */
  list(integers: number[]): Value;
  /** A node with one output. `op` is `Name` or `domain.Name`; a domain that is new to the model gets version 1. */
  make(op: string, inputs: Operands, attributes?: NewAttributes): Value;
  /** The same for an op that takes the list `name` as an attribute in early opsets, and later as its next input. */
  makeWithList(op: string, inputs: Operands, name: string, list: number[], attributes?: NewAttributes): Value;
  makeNode(op: string, inputs: Operands, outputCount: number, attributes?: NewAttributes): Node;
  /** A node with the op, attributes and outputs of `like`, on other inputs, after `changes` to the attributes. */
  remake(like: Node, inputs: Operands, changes?: NewAttributes): Node;
  /** Makes what a target pattern describes. */
  build(target: Pattern): Value;

  /** Makes the readers of `old`, but for new nodes, read `equal`. An output of the graph keeps its name. */
  replace(old: Value, equal: Value): Outcome;
  /** The same for each output of a node. */
  replace(old: Node, equal: Node | Operands): Outcome;
  /** These three must leave the node's outputs as they are. */
  setInputs(node: Node, inputs: Operands): Outcome;
  setInput(node: Node, index: number, input: Value | null): Outcome;
  setAttributes(node: Node, changes: NewAttributes): Outcome;
  /** For a node that stays although nothing reads it, as unknown and random ops do. */
  erase(node: Node): Outcome;
}
