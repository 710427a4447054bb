// <lathe-editor>: CodeMirror for ONNX text or JavaScript. It is large, so import this module when it is first needed.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascriptLanguage } from "@codemirror/lang-javascript";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { css, type PropertyValues, ReactiveElement } from "lit";

import type { Problem } from "../problem.js";
import { themeDefaults } from "../theme-defaults.js";
import { appearance } from "./appearance.js";
import { onnxLanguage } from "./onnx-language.js";
import { problems, setProblem } from "./problem.js";

/** Fires `edit`, whose `detail` is the new text, each time the user changes it. */
export class LatheEditor extends ReactiveElement {
  static override properties = { value: { attribute: false }, problem: { attribute: false }, language: {}, label: {} };

  static override styles = css`
    ${themeDefaults}
    :host {
      display: flex;
      min-height: 0;
    }
  `;

  declare value?: string;
  /** An error to show in the text, if its `node` names a place there. */
  declare problem?: Problem;
  /** "onnx" unless it is given. */
  declare language?: "onnx" | "javascript";
  /** What a screen reader calls the text. */
  declare label?: string;

  #view?: EditorView;
  #typed?: string;

  protected override updated(changed: PropertyValues<this>): void {
    const view = (this.#view ??= new EditorView({ parent: this.renderRoot, state: this.#newState() }));
    // Another text from outside starts another history, so that undoing cannot mix the two.
    const isReplaced = changed.has("value") && this.value !== this.#typed;
    if (isReplaced) view.setState(this.#newState());
    if (isReplaced || changed.has("problem")) view.dispatch({ effects: setProblem.of(this.problem) });
  }

  override focus(): void {
    this.#view?.focus();
  }

  #newState(): EditorState {
    this.#typed = this.value;
    const extensions: Extension = [
      this.language === "javascript" ? javascriptLanguage : onnxLanguage,
      lineNumbers(),
      history(),
      bracketMatching(),
      indentOnInput(),
      // Tab is left alone, so that it moves the focus on.
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": this.label ?? "Model as ONNX text", tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged) this.#announce(state.doc.toString());
      }),
      appearance,
      problems,
    ];
    return EditorState.create({ doc: this.value, extensions });
  }

  #announce(text: string): void {
    this.value = this.#typed = text;
    this.dispatchEvent(new CustomEvent("edit", { detail: text }));
  }
}

customElements.define("lathe-editor", LatheEditor);

declare global {
  interface HTMLElementTagNameMap {
    "lathe-editor": LatheEditor;
  }
}
