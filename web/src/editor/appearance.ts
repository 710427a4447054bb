// The editor's colours, which follow the theme's custom properties.
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const MUTED = "var(--_muted)";
const ACCENT = "var(--_accent)";
const DANGER = "var(--_removed)";

const tint = (colour: string, percent: number) => `color-mix(in srgb, ${colour} ${String(percent)}%, transparent)`;

const highlighting = HighlightStyle.define([
  { tag: tags.comment, color: MUTED, fontStyle: "italic" },
  { tag: tags.punctuation, color: MUTED },
  { tag: tags.keyword, color: "var(--_code-keyword)" },
  { tag: tags.typeName, color: "var(--_code-type)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--_code-number)" },
  { tag: tags.string, color: "var(--_code-string)" },
  {
    tag: [tags.function(tags.variableName), tags.function(tags.propertyName)],
    color: "var(--_code-op)",
    fontWeight: "600",
  },
]);

const theme = EditorView.theme({
  "&": { flex: "1", minWidth: "0", color: "var(--_text)", background: "var(--_surface)" },
  "&.cm-focused": { outline: `2px solid ${tint(ACCENT, 60)}`, outlineOffset: "-2px" },
  ".cm-scroller": { font: "0.8125rem/1.6 var(--_mono)", scrollbarWidth: "thin" },
  ".cm-content": { padding: "0.6rem 0", caretColor: "currentColor" },
  ".cm-gutters": { border: "none", paddingLeft: "0.25rem", color: MUTED, background: "transparent" },
  "&.cm-focused .cm-matchingBracket": { background: tint(ACCENT, 20) },
  ".cm-problem": { textDecoration: `underline wavy ${DANGER}`, textDecorationSkipInk: "none" },
  ".cm-problem-message": {
    margin: "0 0.5rem 0 6px",
    padding: "0.2rem 0.5rem",
    borderLeft: `2px solid ${DANGER}`,
    background: tint(DANGER, 8),
    color: DANGER,
    fontFamily: "var(--_sans)",
  },
});

export const appearance: Extension = [theme, syntaxHighlighting(highlighting)];
