// What the graph elements share of their looks.
import { css } from "lit";

import { themeDefaults } from "../theme-defaults.js";

export const base = css`
  ${themeDefaults}
  :host {
    --_hover: color-mix(in srgb, var(--_text) 7%, transparent);
    color: var(--_text);
    font: 13px/1.4 var(--_sans);
    text-align: start;
  }
  * {
    box-sizing: border-box;
    margin: 0;
  }
  [hidden] {
    display: none !important;
  }
  button,
  input,
  select {
    color: inherit;
    font: inherit;
  }
  button {
    padding: 0;
    border: 0;
    background: none;
    cursor: pointer;
  }
  :focus-visible {
    outline: 2px solid var(--_accent);
    outline-offset: -2px;
  }
  code {
    font: 11.5px/1.5 var(--_mono);
    overflow-wrap: anywhere;
  }
  .tool {
    display: inline-grid;
    flex: none;
    place-items: center;
    width: 28px;
    height: 28px;
    border-radius: 6px;
    color: var(--_muted);
  }
  .tool:hover {
    background: var(--_hover);
    color: var(--_text);
  }
  .tool[aria-pressed="true"] {
    color: var(--_accent);
  }
  .tool[aria-disabled="true"] {
    background: none;
    color: var(--_muted);
    opacity: 0.35;
    cursor: default;
  }
  .icon {
    width: 16px;
    height: 16px;
    fill: none;
    stroke: currentColor;
    stroke-width: 1.5;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  .muted {
    color: var(--_muted);
  }
  .added {
    color: var(--_added);
  }
  .removed {
    color: var(--_removed);
  }
  .changed {
    color: var(--_changed);
  }
  .unseen {
    position: absolute;
    width: 1px;
    height: 1px;
    overflow: hidden;
    clip-path: inset(50%);
    white-space: nowrap;
  }
  @media (pointer: coarse) {
    .tool {
      width: 34px;
      height: 34px;
    }
  }
`;

export const SIGNS = { added: "+", removed: "−", changed: "~" };
