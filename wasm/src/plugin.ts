// Modules of rules, as the command's --plugin and the playground's editor take them.
import * as patterns from "./patterns.js";
import { addParameter, type Extension, isExtension, pass, PassGroup, replaceWith, rule } from "./rules.js";

const { any, constant, newParameter, newTensor, noneOf, oneOf, op, rest, scalar } = patterns;

/** Every word that rules are written with, for code that cannot import them. */
export const vocabulary = Object.freeze({
  ...{ any, constant, newParameter, newTensor, noneOf, oneOf, op, rest, scalar },
  ...{ addParameter, pass, PassGroup, replaceWith, rule },
});

function partsOf(item: Extension | string): (Extension | string)[] {
  if (typeof item === "string" || item.kind === "rule") return [];
  return (item.kind === "pass" ? item.rules : item.passes).flatMap((part) => [part, ...partsOf(part)]);
}

/**
 * The rules, passes and groups that a module exports, by themselves or in arrays, but for those that are part of
 * another. A default export comes first. If it is a function, it is called with {@link vocabulary} to give them.
 */
export function rulesOf(module: object): Extension[] {
  const { default: first, ...others } = module as Record<string, unknown>;
  const given = typeof first === "function" ? (first as (words: typeof vocabulary) => unknown)(vocabulary) : first;
  const found = [given, ...Object.values(others)].flat().filter(isExtension);
  const parts = new Set(found.flatMap(partsOf));
  return [...new Set(found)].filter((item) => !parts.has(item));
}
