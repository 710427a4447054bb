// Finds the place in a text that an error speaks of.
import { ensureSyntaxTree } from "@codemirror/language";
import type { EditorState, Text } from "@codemirror/state";

import type { Problem } from "../problem.js";

export interface Range {
  from: number;
  to: number;
}

/** The word that starts at a line and column, or the whole line if there is no column. */
function atPosition(text: Text, lineNumber: number, column: number | undefined): Range {
  const line = text.line(Math.max(1, Math.min(lineNumber, text.lines)));
  if (column === undefined) return { from: line.to - line.text.trimStart().length, to: line.to };
  // Columns count characters, of which some take two code units.
  const offset = Array.from(line.text)
    .slice(0, column - 1)
    .join("").length;
  const [word = ""] = /^(?:"[^"]*"|[\w.]+|.)/.exec(line.text.slice(offset)) ?? [];
  return { from: line.from + offset, to: line.from + offset + word.length };
}

/** Where `name` is defined, which is before an equals sign, or else where it first stands outside a comment. */
function atName(text: Text, name: string): Range | undefined {
  const word = new RegExp(`(?<![\\w-])${name.replace(/[^\w]/g, "\\$&")}(?![\\w-])`);
  let first: Range | undefined;
  for (let number = 1; number <= text.lines; number++) {
    const line = text.line(number);
    const match = /^\s*(?:#|\/\/)/.test(line.text) ? null : word.exec(line.text);
    if (!match) continue;
    const range = { from: line.from + match.index, to: line.from + match.index + name.length };
    if (line.text.includes("=", match.index) && !line.text.slice(0, match.index).includes("(")) return range;
    first ??= range;
  }
  return first;
}

function quotedIn(words: string): string | undefined {
  return /"([^"]+)"/.exec(words)?.[1];
}

/** An error's `node` is such as `line 3, column 7` or `node "proj" (MatMul)`. Without one, its message may give a name. */
export function locate(text: Text, { node = "", message = "" }: Problem): Range | undefined {
  const [, line, column] = /\bline (\d+)(?:, column (\d+))?/.exec(node) ?? [];
  if (line) return atPosition(text, Number(line), column ? Number(column) : undefined);
  const [place, culprit] = [quotedIn(node), quotedIn(message)].map((name) => (name ? atName(text, name) : undefined));
  // The name that the message is about is the better mark, if it is on the node's line.
  return place && culprit && isOneLine(text, place, culprit) ? culprit : (place ?? culprit);
}

function isOneLine(text: Text, a: Range, b: Range): boolean {
  return text.lineAt(a.from).number === text.lineAt(b.from).number;
}

/** The line at which the editor's own parser stumbles. Browsers do not tell where a module's syntax is wrong. */
export function firstSyntaxError(state: EditorState): Range | undefined {
  const cursor = ensureSyntaxTree(state, state.doc.length)?.cursor();
  while (cursor?.next()) {
    if (cursor.type.isError) return atPosition(state.doc, state.doc.lineAt(cursor.from).number, undefined);
  }
  return undefined;
}
