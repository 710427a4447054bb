// One call of a rule or a predicate: its values, nodes and rewriter, over the requests that ../rule_call.cpp answers.
import { attributesOf, fromRawTensor, type RawAttributes, type RawTensor } from "./data.js";
import { GraphlatheError } from "./error.js";
import { fieldsOf, type Pattern } from "./patterns.js";
import type { Match, NewAttributes, NewTensor, Node, Operands, Outcome, Rewriter, Value } from "./rewriter.js";
import { toRawAttributes, toRawConstant } from "./rule-data.js";

/** Values and nodes go by their ids. */
export type Request = [name: string, ...args: unknown[]];
export type RawMatch = [name: string, bound: number | (number | null)[]][];

type ValueFacts = Omit<Value, "producer" | "readers" | "tensor" | "numbers"> & { producer: number | null };
type NodeFacts = Pick<Node, "name" | "op"> & Record<"inputs" | "outputs", (number | null)[]>;

function misuse(message: string): never {
  throw new GraphlatheError({ message });
}

function checked<T>(kind: "string" | "number", given: T, what: string): T {
  return typeof given === kind ? given : misuse(`${what} must be a ${kind}`);
}

function integersOf(list: number[]): number[] {
  if (!Array.isArray(list) || !Array.from(list).every(Number.isInteger)) misuse("the list must hold whole numbers");
  return [...list];
}

/** The graph as one call sees it. */
export class GraphView {
  readonly #send: (request: Request) => unknown;
  readonly #values = new Map<number, Value>();
  readonly #nodes = new Map<number, Node>();
  readonly #ids = { value: new Map<unknown, number>(), node: new Map<unknown, number>() };
  #isOpen = true;

  constructor(send: (request: Request) => unknown) {
    this.#send = send;
  }

  close(): void {
    this.#isOpen = false;
  }

  ask(...request: Request): unknown {
    if (!this.#isOpen) misuse("a value, a node or the rewriter was used after the call that it was given to");
    return this.#send(request);
  }

  isNode(item: unknown): item is Node {
    return this.#ids.node.has(item);
  }

  idOf(kind: "value" | "node", item: unknown): number {
    return this.#ids[kind].get(item) ?? misuse(`the rewriter was given something that is no ${kind} of this call`);
  }

  match(raw: RawMatch): Match {
    const entries = raw.map(([name, ids]) => [name, Array.isArray(ids) ? this.#list(ids) : this.value(ids)]);
    return Object.fromEntries(entries) as Match;
  }

  value(id: number): Value {
    const known = this.#values.get(id);
    if (known) return known;
    const { producer, ...facts } = this.ask("value", id) as ValueFacts;
    const tensor = (asDoubles: boolean) => {
      const raw = this.ask("tensor", id, asDoubles) as RawTensor | undefined;
      return raw && fromRawTensor(raw);
    };
    const value = lazily(
      { ...facts, tensor: () => tensor(false), numbers: () => tensor(true)?.data as Float64Array | undefined },
      {
        producer: () => (producer === null ? null : this.node(producer)),
        readers: () => (this.ask("readers", id) as number[]).map((reader) => this.node(reader)),
      },
    );
    this.#values.set(id, value);
    this.#ids.value.set(value, id);
    return value;
  }

  node(id: number): Node {
    const known = this.#nodes.get(id);
    if (known) return known;
    const { inputs, outputs, ...facts } = this.ask("node", id) as NodeFacts;
    const node = lazily(
      { id, ...facts },
      {
        inputs: () => this.#list(inputs),
        outputs: () => this.#list(outputs),
        attributes: () => attributesOf(this.ask("attributes", id) as RawAttributes),
      },
    );
    this.#nodes.set(id, node);
    this.#ids.node.set(node, id);
    return node;
  }

  #list(ids: (number | null)[]): (Value | null)[] {
    return ids.map((id) => (id === null ? null : this.value(id)));
  }
}

/** Gives `facts` properties that are computed when they are read. Printing it does not follow them. */
function lazily<Facts extends object, Lazy>(facts: Facts, getters: { [Key in keyof Lazy]: () => Lazy[Key] }) {
  for (const [name, get] of Object.entries<() => unknown>(getters)) Object.defineProperty(facts, name, { get });
  return Object.freeze(facts) as Facts & Lazy;
}

export class CallRewriter implements Rewriter {
  readonly #view: GraphView;
  readonly #root: number;
  readonly #updates = new Map<Node, { inputs: (Value | null)[]; changes: NewAttributes }>();
  #declined: string | undefined;

  constructor(view: GraphView, root: number) {
    this.#view = view;
    this.#root = root;
  }

  /** Sends the edits that are still held here, or gives the reason for declining. */
  finish(): string | undefined {
    if (this.#declined !== undefined) return this.#declined;
    for (const [node, { inputs, changes }] of this.#updates) this.replace(node, this.remake(node, inputs, changes));
    return undefined;
  }

  get root(): Node {
    return this.#view.node(this.#root);
  }

  get opset(): number {
    return this.#view.ask("opset") as number;
  }

  supports(op: string, dtype: string | undefined): boolean {
    return typeof dtype === "string" && this.#view.ask("supports", checked("string", op, "the op"), dtype) === true;
  }

  survivesRoundTrip(dtype: string | undefined, via: string | undefined): boolean {
    return typeof dtype === "string" && typeof via === "string" && this.#view.ask("survives", dtype, via) === true;
  }

  sameShape(a: Value, b: Value): boolean {
    return this.#view.ask("sameShape", this.#view.idOf("value", a), this.#view.idOf("value", b)) === true;
  }

  decline(reason: string): Outcome {
    this.#declined = (typeof reason === "string" && reason) || "the rule gave no reason";
    return "declined";
  }

  constant(tensor: NewTensor, nameHint = "const"): Value {
    return this.#value("constant", toRawConstant(tensor), checked("string", nameHint, "the name"));
  }

  weight(tensor: NewTensor, nameHint = "weight"): Value {
    return this.#value("weight", toRawConstant(tensor), checked("string", nameHint, "the name"));
  }

  scalar(number: number, dtype: string | undefined): Value {
    const type = checked("string", dtype, "the element type");
    return this.constant({ type, dims: [], data: [checked("number", number, "the scalar")] });
  }

  list(integers: number[]): Value {
    return this.#value("list", integersOf(integers));
  }

  make(op: string, inputs: Operands, attributes?: NewAttributes): Value {
    return this.makeNode(op, inputs, 1, attributes).outputs[0] as Value;
  }

  makeWithList(op: string, inputs: Operands, name: string, list: number[], attributes?: NewAttributes): Value {
    const named = [checked("string", name, "the name of the list"), integersOf(list)];
    return this.#value("makeWithList", ...this.#operation(op, inputs, attributes), ...named);
  }

  makeNode(op: string, inputs: Operands, outputCount: number, attributes?: NewAttributes): Node {
    const count = checked("number", outputCount, "the number of outputs");
    return this.#view.node(this.#view.ask("make", ...this.#operation(op, inputs, attributes), count) as number);
  }

  remake(like: Node, inputs: Operands, changes?: NewAttributes): Node {
    const args = [this.#view.idOf("node", like), this.#operands(inputs), toRawAttributes(changes)];
    return this.#view.node(this.#view.ask("remake", ...args) as number);
  }

  build(target: Pattern): Value {
    return this.#value("build", fieldsOf(target));
  }

  replace(old: Value | Node, equal: Value | Node | Operands): Outcome {
    const view = this.#view;
    if (view.isNode(old)) {
      const values = view.isNode(equal) ? equal.outputs : (equal as Operands);
      for (const [index, output] of old.outputs.entries()) {
        if (output) this.replace(output, values[index] ?? misuse(`output ${String(index)} has no replacement`));
      }
    } else {
      view.ask("replace", view.idOf("value", old), view.idOf("value", equal));
    }
    return "rewritten";
  }

  setInputs(node: Node, inputs: Operands): Outcome {
    this.#operands(inputs);
    this.#updateOf(node).inputs = [...inputs];
    return "rewritten";
  }

  setInput(node: Node, index: number, input: Value | null): Outcome {
    if (!Number.isInteger(index) || index < 0 || index > 0xffff) misuse(`a node has no input ${String(index)}`);
    const { inputs } = this.#updateOf(node);
    while (inputs.length < index) inputs.push(null);
    inputs[index] = input;
    return "rewritten";
  }

  setAttributes(node: Node, changes: NewAttributes): Outcome {
    Object.assign(this.#updateOf(node).changes, changes);
    return "rewritten";
  }

  erase(node: Node): Outcome {
    this.#view.ask("erase", this.#view.idOf("node", node));
    return "rewritten";
  }

  #value(...request: Request): Value {
    return this.#view.value(this.#view.ask(...request) as number);
  }

  #operands(inputs: Operands): (number | null)[] {
    const given: unknown = inputs;
    if (!Array.isArray(given)) misuse("the inputs must be an array of values");
    return Array.from(inputs, (input) => (input === null ? null : this.#view.idOf("value", input)));
  }

  #operation(op: string, inputs: Operands, attributes?: NewAttributes): unknown[] {
    return [checked("string", op, "the op"), this.#operands(inputs), toRawAttributes(attributes)];
  }

  #updateOf(node: Node) {
    this.#view.idOf("node", node);
    const update = this.#updates.get(node) ?? { inputs: [...node.inputs], changes: {} };
    this.#updates.set(node, update);
    return update;
  }
}
