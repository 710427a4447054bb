// Rules, the passes that apply them, and groups of passes.
import { GraphlatheError } from "./error.js";
import { fieldsOf, type Pattern, type PatternFields } from "./patterns.js";
import type { Match, Outcome, Rewriter } from "./rewriter.js";

/** It cannot be async. If it declines, it is offered the next way in which the pattern matches. */
export type Rewrite<V extends string = string, L extends string = never> = (
  match: Match<V, L>,
  rw: Rewriter,
) => Outcome | undefined;

export interface RuleDefinition<V extends string, L extends string> {
  /** For the log, and for the options `passes`, `skip` and `order`. */
  name: string;
  summary?: string;
  pattern: Pattern<V, L>;
  rewrite: Rewrite<NoInfer<V>, NoInfer<L>>;
}

export interface Rule {
  readonly kind: "rule";
  readonly name: string;
  readonly summary: string;
  readonly pattern: PatternFields;
  readonly rewrite: Rewrite;
}

export interface Pass {
  readonly kind: "pass";
  readonly name: string;
  readonly summary: string;
  /** Tried in order at each node, and again wherever a rewrite has changed something. */
  readonly rules: readonly Rule[];
  /** In place of rules: the weight that {@link addParameter} adds. */
  readonly parameter?: PatternFields;
}

/** Rules and passes join the group `simplify`, ahead of its own passes. A rule by itself is a pass of its name. */
export type Extension = Rule | Pass | PassGroup;

function refuse(message: string, remedy: string): never {
  throw new GraphlatheError({ message, remedy });
}

function nameOf(kind: string, name: unknown): string {
  if (typeof name === "string" && /^[\p{L}\p{N}_.-]+$/u.test(name)) return name;
  refuse(`a ${kind} needs a name without spaces or commas`, 'name it for what it does, such as "drop-double-neg"');
}

/** Not by `instanceof`: a plugin's rules come from another copy of this file than the command's. */
export function isExtension(item: unknown): item is Extension {
  return ["rule", "pass", "group"].includes((Object(item) as Extension).kind);
}

export function rule<V extends string, L extends string>(definition: RuleDefinition<V, L>): Rule {
  const { name, summary = "", pattern, rewrite } = definition;
  nameOf("rule", name);
  if (typeof rewrite !== "function") {
    refuse(`the rule "${name}" has no rewrite`, "give it a function (match, rw) => ..., or replaceWith(target)");
  }
  return { kind: "rule", name, summary, pattern: fieldsOf(pattern), rewrite: rewrite as Rewrite };
}

/** A rewrite that builds `target` and replaces the matched value with it. */
export function replaceWith(target: Pattern): Rewrite<never> {
  fieldsOf(target);
  return (_, rw) => {
    const matched = rw.root.outputs.find((output) => output !== null);
    return matched && rw.replace(matched, rw.build(target));
  };
}

export function pass({ name, summary = "", rules }: { name: string; summary?: string; rules: Rule[] }): Pass {
  nameOf("pass", name);
  if (!Array.isArray(rules) || !rules.every((item: unknown) => isExtension(item) && item.kind === "rule")) {
    refuse(`the pass "${name}" has no list of rules`, "make each with rule({ name, pattern, rewrite })");
  }
  return { kind: "pass", name, summary, rules: [...rules] };
}

/** The pass `add-NAME`, which makes the weight of a `newParameter` pattern once, for later targets to share. */
export function addParameter(parameter: Pattern): Pass {
  const fields = fieldsOf(parameter);
  if (!fields.parameter) refuse("addParameter takes a parameter", "make one with newParameter(name, tensor)");
  return { kind: "pass", name: `add-${fields.name}`, summary: "", rules: [], parameter: fields };
}

export interface GroupOptions {
  /** Run one round, and not rounds until one changes nothing. */
  once?: boolean;
  /** The group before which it runs; by default "simplify". */
  before?: string;
  /** In place of `before`. */
  after?: string;
}

/** A string is the name of a built-in pass. */
export type Member = Rule | Pass | string;

const memberName = (member: Member) => (typeof member === "string" ? member : member.name);

/** Passes that run in order, once or to a fixed point. */
export class PassGroup {
  readonly kind = "group";
  readonly name: string;
  once: boolean;
  before: string | undefined;
  after: string | undefined;
  #passes: Member[] = [];

  constructor(name: string, passes: Member[] = [], { once = false, before, after }: GroupOptions = {}) {
    this.name = nameOf("group", name);
    this.once = once;
    this.before = before;
    this.after = after;
    for (const member of passes) this.add(member);
  }

  get passes(): readonly Member[] {
    return this.#passes;
  }

  get size(): number {
    return this.#passes.length;
  }

  /** Throws if the group has a pass of that name. */
  add(member: Member): this {
    const given: unknown = member;
    if (typeof given !== "string" && (!isExtension(given) || given.kind === "group")) {
      refuse(`cannot add that to the group "${this.name}"`, "add a rule, a pass, or the name of a built-in pass");
    }
    if (this.#passes.map(memberName).includes(memberName(member))) {
      refuse(`the group "${this.name}" already has a pass "${memberName(member)}"`, "add it once, or rename it");
    }
    this.#passes.push(member);
    return this;
  }

  /** Whether there was a pass of that name. */
  remove(name: string): boolean {
    const before = this.size;
    this.#passes = this.#passes.filter((member) => memberName(member) !== name);
    return this.size < before;
  }
}
