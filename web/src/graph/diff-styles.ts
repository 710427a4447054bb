import { css } from "lit";

export const diffStyles = css`
  :host {
    display: block;
    height: 100%;
    min-height: 320px;
    background: var(--_bg);
    container: diff / inline-size;
  }
  :host([compact]) {
    height: auto;
    min-height: 0;
  }
  .frame {
    display: grid;
    grid-template: "panes details" minmax(0, 1fr) "timeline timeline" auto / minmax(0, 1fr) auto;
    height: 100%;
  }
  .panes {
    position: relative;
    display: grid;
    grid-area: panes;
    grid-template: minmax(0, 1fr) / 1fr 1fr;
  }
  :host([compact]) .panes {
    height: var(--height);
  }
  .after {
    border-left: 1px solid var(--_border);
  }
  .heading {
    font-weight: 600;
  }
  .tabs {
    display: none;
  }
  .failure {
    position: absolute;
    inset: auto 12px 48px;
    padding: 8px 12px;
    border: 1px solid;
    border-radius: 8px;
    background: var(--_surface);
    overflow-wrap: anywhere;
  }
  lathe-details {
    grid-area: details;
    width: 300px;
    border-left: 1px solid var(--_border);
  }
  lathe-timeline {
    grid-area: timeline;
    border-top: 1px solid var(--_border);
  }

  @container diff (width < 900px) {
    .frame {
      grid-template: "panes" minmax(0, 1fr) "details" fit-content(42%) "timeline" auto / minmax(0, 1fr);
    }
    /* Below the timeline, the details move nothing when they open. */
    :host([compact]) .frame {
      grid-template: "panes" "timeline" "details" / minmax(0, 1fr);
    }
    lathe-details {
      width: auto;
      border-top: 1px solid var(--_border);
      border-left: 0;
    }
    :host([compact]) lathe-details {
      max-height: 340px;
    }
  }

  /* The panes lie on top of each other, so that the hidden one keeps its size and follows the other. */
  @container diff (width < 560px) {
    .panes {
      grid-template-columns: 1fr;
    }
    lathe-view {
      grid-area: 1 / 1;
    }
    lathe-view:not(.front) {
      visibility: hidden;
    }
    .after {
      border-left: 0;
    }
    .heading {
      flex: none;
      width: 118px;
      visibility: hidden;
    }
    .linking {
      display: none;
    }
    .tabs {
      position: absolute;
      top: 4px;
      left: 6px;
      z-index: 1;
      display: flex;
      width: 126px;
      padding: 2px;
      border-radius: 8px;
      background: var(--_hover);
    }
    .tabs button {
      flex: 1;
      height: 25px;
      border-radius: 6px;
      font-weight: 550;
    }
    .tabs [aria-pressed="true"] {
      background: var(--_surface);
      box-shadow: 0 0 0 1px var(--_border);
    }
  }
`;
