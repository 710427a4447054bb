// The look of <lathe-graph>.
import { css } from "lit";

import { themeDefaults } from "../theme-defaults.js";

export const styles = css`
  ${themeDefaults}
  :host {
    --line: 1px solid var(--_border);
    display: block;
    overflow: hidden;
    border: var(--line);
    border-radius: 0.6rem;
    background: var(--_surface);
    color: var(--_text);
    font: 0.875rem/1.5 var(--_sans);
    text-align: start;
  }

  :host([hidden]) {
    display: none;
  }

  .waiting {
    display: grid;
    place-items: center;
    height: 22rem;
    margin: 0;
    color: var(--_muted);
  }

  lathe-editor {
    max-height: 24rem;
    border-top: var(--line);
  }

  .problem {
    padding: 0.6rem 0.85rem;
    background: color-mix(in srgb, var(--_removed) 7%, transparent);
    color: var(--_removed);
    overflow-wrap: anywhere;

    span {
      display: block;
      color: var(--_text);
    }
  }

  .bar {
    display: flex;
    flex-wrap: wrap;
    gap: 0.25rem;
    align-items: center;
    padding: 0.35rem 0.4rem 0.35rem 0.85rem;
    border-top: var(--line);
    background: var(--_bg);
  }

  .summary {
    flex: 1 1 14rem;
    color: var(--_muted);
    overflow-wrap: anywhere;

    strong {
      color: var(--_text);
      font-weight: 600;
    }
  }

  code {
    margin-inline-start: 0.6rem;
    font: 0.75rem var(--_mono);
  }

  button,
  a {
    padding: 0.25rem 0.6rem;
    border: none;
    border-radius: 0.4rem;
    background: none;
    color: var(--_accent);
    font: inherit;
    font-weight: 600;
    text-decoration: none;
    cursor: pointer;

    &:hover,
    &[aria-expanded="true"] {
      background: color-mix(in srgb, var(--_accent) 9%, transparent);
    }

    &:focus-visible {
      outline: 2px solid var(--_accent);
    }
  }
`;
