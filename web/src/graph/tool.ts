// The icon buttons of the graph elements. ./styles.ts has their looks.
import { html, nothing } from "lit";

const ICONS = {
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0m-1.2 3.3 3.2 3.2",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6m4 0h3.5V6m0 4v3.5H10m-4 0H2.5V10",
  image: "M2.5 3h11v10h-11zm0 8 3.5-3.5L11.5 13M9.5 11l1.5-1.5 2.5 2.5M10.5 6h.01",
  close: "m4 4 8 8m0-8-8 8",
  up: "m4 10 4-4 4 4",
  down: "m4 6 4 4 4-4",
  back: "M10 3.5 5.5 8l4.5 4.5",
  forward: "m6 3.5 4.5 4.5L6 12.5",
  farBack: "M7.5 3.5 3 8l4.5 4.5m5-9L8 8l4.5 4.5",
  farForward: "M8.5 3.5 13 8l-4.5 4.5m-5-9L8 8l-4.5 4.5",
  link: "M6.5 5H5a3 3 0 0 0 0 6h1.5m3-6H11a3 3 0 0 1 0 6H9.5M5.5 8h5",
};

interface ToolState {
  /** It then keeps the focus, which a disabled button would lose. */
  disabled?: boolean;
  pressed?: boolean;
}

/** A button that shows only an icon. */
export function tool(icon: keyof typeof ICONS, label: string, act: () => void, { disabled, pressed }: ToolState = {}) {
  return html`<button
    class="tool"
    title=${label}
    aria-label=${label}
    aria-disabled=${disabled ?? nothing}
    aria-pressed=${pressed ?? nothing}
    @click=${disabled ? nothing : act}
  >
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${ICONS[icon]} /></svg>
  </button>`;
}
