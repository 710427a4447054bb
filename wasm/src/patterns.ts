// Patterns over graphs. One describes a value by what makes it; as a target, it describes a value to build.
import { GraphlatheError } from "./error.js";
import type { Match, NewAttributes, NewTensor, Value } from "./rewriter.js";
import { type RawAttribute, type RawConstant, toRawAttributes, toRawConstant } from "./rule-data.js";

/** Sees the bindings made so far, too. */
export type Predicate = (value: Value, match: Partial<Match>) => boolean;

/** A pattern as data. ../patterns.cpp reads it. */
export interface PatternFields {
  kind: "any" | "constant" | "rest" | "scalar" | "op" | "oneOf" | "noneOf" | "newTensor" | "newParameter";
  name: string;
  opName: string;
  ops: string;
  parts: PatternFields[];
  predicates: Predicate[];
  attributes: RawAttribute[];
  commuted: boolean;
  /** Of all words in it. */
  size: number;
  number?: number;
  tensor?: RawConstant;
  /** Of a new parameter: `id` tells two of one name apart. */
  parameter?: { id: number; trainable: boolean };
}

/** `V` are the names that it binds to values, and `L` those that it binds to lists. */
export class Pattern<V extends string = string, L extends string = string> {
  declare readonly binds?: { values: V; lists: L };

  /** Patterns are made with {@link op}, {@link any} and the other words. */
  constructor(readonly fields: Readonly<PatternFields>) {}

  /** Binds the value. Where a name occurs twice, both must be one value. In a target it is the value that matched. */
  as<Name extends string>(name: Name): Pattern<V | Name, L> {
    return new Pattern({ ...this.fields, name: textOf(name) });
  }

  /** Binds the op: where that name occurs again, it must be the same op. A target copies it with its attributes. */
  opAs<Name extends string>(name: Name): Pattern<V | Name, L> {
    return new Pattern({ ...this.fields, opName: textOf(name) });
  }

  /** For `rest`, the predicate must hold for each value. */
  where(predicate: Predicate): Pattern<V, L> {
    if (typeof predicate !== "function") refuse("`where` takes a function", "write where((value) => ...)");
    return new Pattern({ ...this.fields, predicates: [...this.fields.predicates, predicate] });
  }

  /** Attributes that a matched node must have, be it by default, and that a built node is given. */
  with(attributes: NewAttributes): Pattern<V, L> {
    return new Pattern({ ...this.fields, attributes: toRawAttributes(attributes) });
  }

  /** Also tries an op's two inputs the other way round. */
  commuted(): Pattern<V, L> {
    return new Pattern({ ...this.fields, commuted: true });
  }
}

type Binds<Parts extends Pattern[]> = NonNullable<Parts[number]["binds"]>;
type Around<Parts extends Pattern[]> = Pattern<Binds<Parts>["values"], Binds<Parts>["lists"]>;

/** The core follows patterns by recursion. */
const MAX_SIZE = 1000;

function refuse(cause: string, remedy: string): never {
  throw new GraphlatheError({ message: "cannot make the pattern", cause, remedy });
}

function textOf(name: string): string {
  if (typeof name !== "string") refuse("a name is no string", 'write names in quotes, as in op("Relu", any("x"))');
  return name;
}

/** Not by `instanceof`: a plugin's patterns come from another copy of this file than the command's. */
export function fieldsOf(pattern: Pattern): PatternFields {
  const { fields } = Object(pattern) as Partial<Pattern>;
  return fields ?? refuse("a part of it is no pattern", 'make each with a word such as op("Relu") or any("x")');
}

function word<V extends string, L extends string>(kind: PatternFields["kind"], given: Partial<PatternFields>) {
  const blank = { name: "", opName: "", ops: "", parts: [], predicates: [], attributes: [], commuted: false };
  const size = (given.parts ?? []).reduce((sum, part) => sum + part.size, 1);
  if (size > MAX_SIZE) refuse(`it has more than ${String(MAX_SIZE)} words`, "do the rest in the rewrite");
  return new Pattern<V, L>({ ...blank, kind, size, ...given });
}

/** Any value. */
export function any<Name extends string = never>(name?: Name): Pattern<NoInfer<Name>, never> {
  return word("any", { name: textOf(name ?? "") });
}

/** A value whose contents are known. */
export function constant<Name extends string = never>(name?: Name): Pattern<NoInfer<Name>, never> {
  return word("constant", { name: textOf(name ?? "") });
}

/** Any number of inputs in a row, omitted ones included, bound as a list. An op may have only one. */
export function rest<Name extends string = never>(name?: Name): Pattern<never, NoInfer<Name>> {
  return word("rest", { name: textOf(name ?? "") });
}

/** A constant of any type with one element, which is exactly this. In a target, an int64 or a double scalar. */
export function scalar(number: number): Pattern<never, never> {
  if (typeof number !== "number") refuse("`scalar` takes a number", 'write scalar(2), or constant("k") for any');
  return word("scalar", { number });
}

/**
 * An output of one of the ops, which are names such as "Add|Sub": standard ops, or `domain.Name`, or `*` for any. The
 * number of inputs must agree, but no patterns at all accept any inputs. A target builds the first op.
 */
export function op<Parts extends Pattern[]>(names: string, ...inputs: Parts): Around<Parts> {
  return word("op", { ops: textOf(names), parts: inputs.map(fieldsOf) });
}

/** Each alternative in turn, until the whole pattern matches. The names of the others stay unbound. */
export function oneOf<Parts extends Pattern[]>(...alternatives: Parts): Around<Parts> {
  return word("oneOf", { parts: alternatives.map(fieldsOf) });
}

/** A value that none of the patterns matches. */
export function noneOf(...excluded: Pattern[]): Pattern<never, never> {
  return word("noneOf", { parts: excluded.map(fieldsOf) });
}

/** For targets only: a new constant. */
export function newTensor(tensor: NewTensor): Pattern<never, never> {
  return word("newTensor", { tensor: toRawConstant(tensor) });
}

let parameterCount = 0;

/**
 * For targets only: a new weight of the main graph. One is made for each match, unless `addParameter` has made it for
 * all to share. A trainable one is never folded or merged.
 */
export function newParameter(name: string, initial: NewTensor, { trainable = false } = {}): Pattern<never, never> {
  if (!name) refuse("a parameter has no name", "give it the name that its weight is to have");
  const parameter = { id: parameterCount++, trainable };
  return word("newParameter", { name: textOf(name), tensor: toRawConstant(initial), parameter });
}
