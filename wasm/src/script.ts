// The caller's rules as ../script.cpp runs them.
//
// A model that is built again, as for an earlier step or a bisection, must come out the same whatever its rules would
// say by then. So their answers are recorded the first time, and played back after that.
import { GraphlatheError, type Outcome, valueOf } from "./error.js";
import type { Predicate } from "./patterns.js";
import { CallRewriter, GraphView, type RawMatch, type Request } from "./rule-call.js";
import { type Extension, isExtension, type Member, type Pass, type Rewrite } from "./rules.js";

/** Answers a request of the rule that is being called. */
export type Answer = (request: Request) => Outcome<unknown>;

/** Empty for a rewrite, or a predicate that holds. */
interface Verdict {
  declined?: string;
  failed?: string;
}

/** One run of the passes. */
interface Run {
  test(predicate: Predicate, value: number, match: RawMatch): Verdict;
  rewrite(rewrite: Rewrite, root: number, match: RawMatch): Verdict;
}

interface RawGroup {
  name: string;
  once: boolean;
  neighbour: string;
  isAfter: boolean;
  passes: (Pass | string)[];
}

const HOLDS: Verdict = {};
const DOES_NOT_HOLD: Verdict = { declined: "" };
/** The requests after which a rewrite has left a trace, even if it declines. */
const EDITS = new Set(["constant", "weight", "list", "make", "makeWithList", "remake", "build", "replace", "erase"]);

function reasonOf(thrown: unknown): string {
  try {
    const { name, message, cause } = Object(thrown) as Partial<GraphlatheError>;
    return name === "GraphlatheError" ? [message, cause].filter(Boolean).join(": ") : `it threw ${String(thrown)}`;
  } catch {
    return "it threw";
  }
}

function refuseAsync(result: unknown): void {
  if (!(result instanceof Promise)) return;
  result.catch(() => undefined);
  throw new GraphlatheError({ message: "it is async, which rules and predicates cannot be" });
}

/** Runs the caller's code. What it throws is a failure of the rule, but a trap of the core goes on. */
function call(answer: Answer, requests: Request[], job: (view: GraphView) => Verdict): Verdict {
  const traps: unknown[] = [];
  const view = new GraphView((request) => {
    let outcome;
    try {
      if (traps.length === 0) outcome = answer(request);
    } catch (trap) {
      traps.push(trap);
    }
    if (!outcome) throw traps[0];
    if (request[0] !== "tensor") requests.push(request);
    return valueOf(outcome);
  });
  let verdict: Verdict;
  try {
    verdict = job(view);
  } catch (thrown) {
    verdict = { failed: reasonOf(thrown) };
  }
  view.close();
  if (traps.length > 0) throw traps[0];
  return verdict;
}

function asPass<Given extends Member>(member: Given): Pass | Extract<Given, string>;
function asPass(member: Member): Pass | string {
  if (typeof member === "string") return member;
  const { name, summary } = member;
  return member.kind === "rule" ? { kind: "pass", name, summary, rules: [member] } : member;
}

export class Script {
  readonly passes: Pass[] = [];
  readonly groups: RawGroup[] = [];
  #tests: Verdict[] = [];
  #rewrites: { requests: Request[]; verdict: Verdict }[] = [];
  #isRecorded = false;

  constructor(extensions: Extension[] = []) {
    if (!Array.isArray(extensions) || !Array.from(extensions).every(isExtension)) {
      throw new GraphlatheError({
        message: 'the option "rules" must be an array of rules, passes and groups',
        remedy: "make each with rule(), pass() or new PassGroup()",
      });
    }
    for (const item of extensions) {
      if (item.kind === "group") {
        const { name, once, before = "simplify", after } = item;
        const place = { neighbour: after ?? before, isAfter: after !== undefined };
        if (typeof place.neighbour !== "string") {
          throw new GraphlatheError({
            message: `cannot place the group "${name}"`,
            remedy: 'give "before" or "after" the name of a group, such as "simplify"',
          });
        }
        this.groups.push({ name, once, ...place, passes: item.passes.map(asPass) });
      } else {
        this.passes.push(asPass(item));
      }
    }
  }

  start(answer: Answer): Run {
    return this.#isRecorded ? this.#player(answer) : this.#recorder(answer);
  }

  /** The last run was a whole one. */
  end(): void {
    this.#isRecorded = true;
  }

  #recorder(answer: Answer): Run {
    this.#tests = [];
    this.#rewrites = [];
    return {
      test: (predicate, value, match) => {
        const verdict = call(answer, [], (view) => {
          const holds = predicate(view.value(value), view.match(match));
          refuseAsync(holds);
          return holds ? HOLDS : DOES_NOT_HOLD;
        });
        this.#tests.push(verdict);
        return verdict;
      },
      rewrite: (rewrite, root, match) => {
        const requests: Request[] = [];
        const verdict = call(answer, requests, (view) => {
          const rw = new CallRewriter(view, root);
          refuseAsync(rewrite(view.match(match), rw));
          return { declined: rw.finish() };
        });
        this.#rewrites.push({ requests: requests.some(([name]) => EDITS.has(name)) ? requests : [], verdict });
        return verdict;
      },
    };
  }

  // A run that stops early goes on matching, but nothing comes of that, so any answer will do there.
  #player(answer: Answer): Run {
    const tests = this.#tests.values();
    const rewrites = this.#rewrites.values();
    return {
      test: () => tests.next().value ?? DOES_NOT_HOLD,
      rewrite: () => {
        const { requests, verdict } = rewrites.next().value ?? { requests: [], verdict: DOES_NOT_HOLD };
        for (const request of requests) answer(request);
        return verdict;
      },
    };
  }
}
