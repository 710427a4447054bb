import { css } from "lit";

export const viewStyles = css`
  :host {
    position: relative;
    display: flex;
    flex-direction: column;
    min-width: 0;
    min-height: 0;
    background: var(--_bg);
    container-type: inline-size;
  }
  .bar {
    display: flex;
    flex: none;
    gap: 2px;
    align-items: center;
    height: 38px;
    padding: 0 6px 0 12px;
    border-bottom: 1px solid var(--_border);
    background: var(--_surface);
    white-space: nowrap;
  }
  .legend {
    display: flex;
    flex: 1;
    gap: 4px;
    min-width: 0;
    margin-left: 8px;
    overflow: hidden;
  }
  .legend button {
    height: 24px;
    padding: 0 6px;
    border-radius: 6px;
    font-size: 12px;
    font-variant-numeric: tabular-nums;
  }
  .legend button:hover {
    background: var(--_hover);
  }
  @container (width < 400px) {
    .legend .word {
      display: none;
    }
  }
  .stage {
    position: relative;
    flex: 1;
    min-height: 0;
    overflow: hidden;
  }
  .graph {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    cursor: grab;
    touch-action: none;
    user-select: none;
    -webkit-tap-highlight-color: transparent;
  }
  /* Until it is tapped, a finger scrolls the page. */
  :host([compact]) .graph:not(:focus) {
    touch-action: pan-y;
  }
  :host([stale]) .stage canvas {
    opacity: 0.4;
    transition: opacity 0.2s 0.3s;
  }
  .graph.pointed {
    cursor: pointer;
  }
  .graph.dragged {
    cursor: grabbing;
  }
  .minimap,
  .zoom,
  .search {
    position: absolute;
    border-radius: 8px;
    background: var(--_surface);
    box-shadow:
      0 0 0 1px var(--_border),
      0 2px 6px #0000000d;
  }
  .minimap {
    top: 8px;
    right: 8px;
    width: 44px;
    cursor: pointer;
    touch-action: none;
  }
  :host([compact]) .minimap {
    touch-action: pan-y;
  }
  .zoom {
    bottom: 8px;
    left: 8px;
    display: flex;
    padding: 1px;
  }
  @media (hover: hover) {
    :host([compact]:not(:hover, :focus-within)) .zoom {
      opacity: 0;
    }
  }
  .search {
    top: 8px;
    left: 8px;
    display: flex;
    align-items: center;
    width: min(330px, 100% - 68px);
    padding: 2px;
  }
  .search:focus-within {
    box-shadow: 0 0 0 1.5px var(--_accent);
  }
  .search input {
    flex: 1;
    min-width: 0;
    padding: 4px 8px;
    border: 0;
    outline: 0;
    background: none;
    appearance: none;
  }
  .search input::-webkit-search-cancel-button {
    display: none;
  }
  .search span {
    padding: 0 4px;
    font-size: 12px;
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
  .notice {
    position: absolute;
    inset: 0;
    display: grid;
    place-content: center;
    padding: 24px;
    color: var(--_muted);
    text-align: center;
    overflow-wrap: anywhere;
  }
`;
