// Shows an error where it happened: the word is underlined, and the message stands below its line.
import { type EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";

import { type Problem, reasonOf } from "../problem.js";
import { firstSyntaxError, locate } from "./locate.js";

/** For a transaction that leaves the text as it is. */
export const setProblem = StateEffect.define<Problem | undefined>();

class Message extends WidgetType {
  constructor(readonly text: string) {
    super();
  }

  override toDOM(): HTMLElement {
    return Object.assign(document.createElement("div"), { className: "cm-problem-message", textContent: this.text });
  }
}

function decorate(state: EditorState, problem: Problem | undefined): DecorationSet {
  if (!problem) return Decoration.none;
  const range = locate(state.doc, problem) ?? firstSyntaxError(state);
  if (!range) return Decoration.none;
  const widget = new Message(reasonOf(problem));
  const message = Decoration.widget({ widget, block: true, side: 1 }).range(state.doc.lineAt(range.to).to);
  if (range.from === range.to) return Decoration.set(message);
  return Decoration.set([Decoration.mark({ class: "cm-problem" }).range(range.from, range.to), message], true);
}

export const problems: Extension = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(decorations, { effects, changes, startState }) {
    const effect = effects.find((each) => each.is(setProblem));
    return effect ? decorate(startState, effect.value) : decorations.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
