// What the elements look like in a page without theme.css. They read each of its properties with an underscore.
import { css } from "lit";

export const themeDefaults = css`
  :host {
    --_bg: var(--bg, light-dark(#f6f7f6, #0e1313));
    --_surface: var(--surface, light-dark(#ffffff, #161d1d));
    --_text: var(--text, light-dark(#18201f, #e5ecea));
    --_muted: var(--muted, light-dark(#586462, #9aa9a6));
    --_border: var(--border, light-dark(#dde2e0, #2a3534));
    --_accent: var(--accent, light-dark(#0b6e66, #4fd1bd));
    --_added: var(--added, light-dark(#17733a, #6fd68f));
    --_removed: var(--removed, light-dark(#b9281f, #ff978d));
    --_changed: var(--changed, light-dark(#8a5300, #f0bd6b));
    --_code-keyword: var(--code-keyword, light-dark(#7a3bb8, #cfa6ff));
    --_code-op: var(--code-op, light-dark(#0b6e66, #4fd1bd));
    --_code-type: var(--code-type, light-dark(#1c5bb8, #8dbaff));
    --_code-number: var(--code-number, light-dark(#9a4a00, #f0b27a));
    --_code-string: var(--code-string, light-dark(#17733a, #8fd9a3));
    --_sans: var(--sans, system-ui, sans-serif);
    --_mono: var(--mono, ui-monospace, Menlo, Consolas, monospace);
  }
`;
