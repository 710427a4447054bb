// The theme's colours and fonts, as a canvas can take them.
import { css, html } from "lit";

const COLOURS = ["bg", "surface", "text", "muted", "border", "accent", "added", "removed", "changed"] as const;

export type Palette = Record<(typeof COLOURS)[number], string> & {
  sans: string;
  mono: string;
  /** Which of a family's colours suits the surface. */
  scheme: "light" | "dark";
};

/** An element of each colour. The browser resolves the colour, and tells of any change by ending its transition. */
export const probes = (changed: () => void) =>
  html`<div class="probes unseen" @transitionend=${changed}>
    ${COLOURS.map((name) => html`<i .style=${`color: var(--_${name})`}></i>`)}
  </div>`;

export const probeStyles = css`
  .probes i {
    transition: color 1ms;
  }
`;

function isDark(colour: string): boolean {
  const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!context) return false;
  context.fillStyle = colour;
  context.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0] = context.getImageData(0, 0, 1, 1).data;
  return red + 2 * green + blue < 4 * 128;
}

export function readPalette(root: ShadowRoot): Palette {
  const values = [...root.querySelectorAll(".probes i")].map((probe) => getComputedStyle(probe).color);
  const colours = Object.fromEntries(COLOURS.map((name, index) => [name, values[index]])) as Palette;
  const style = getComputedStyle(root.host);
  return {
    ...colours,
    sans: style.getPropertyValue("--_sans"),
    mono: style.getPropertyValue("--_mono"),
    scheme: isDark(colours.surface) ? "dark" : "light",
  };
}
