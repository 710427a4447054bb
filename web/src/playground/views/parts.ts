// Small pieces that several views use.
import { html, nothing, type TemplateResult } from "lit";

import type { Problem } from "../../problem.js";
import { icon } from "../icons.js";

/** The words are those of the command: what went wrong, where, why, and what to do. */
export function problemView({ message, node, cause, remedy }: Problem): TemplateResult {
  const fields = Object.entries({ Where: node, Cause: cause, Remedy: remedy }).filter(([, text]) => text);
  const rows = fields.map(
    ([label, text]) =>
      html`<dt>${label}</dt>
        <dd>${text}</dd>`,
  );
  return html`<div class="problem">
    <p>${message}</p>
    ${rows.length > 0 ? html`<dl>${rows}</dl>` : nothing}
  </div>`;
}

export function button(label: string, onClick: () => unknown, kind = ""): TemplateResult {
  return html`<button class="button ${kind}" @click=${onClick}>${label}</button>`;
}

/** Copies `text`. Where the browser does not allow that, it selects the element before the button. */
export function copyButton(label: string, text: string, caption = ""): TemplateResult {
  const copy = async (event: Event) => {
    const target = event.currentTarget as HTMLElement;
    try {
      await navigator.clipboard.writeText(text);
      target.dataset.copied = "";
      setTimeout(() => delete target.dataset.copied, 1500);
    } catch {
      getSelection()?.selectAllChildren(target.previousElementSibling ?? target);
    }
  };
  return html`<button class="button plain copy" aria-label=${label} title=${label} @click=${copy}>
    ${icon("copy")}${icon("check")}${caption}
  </button>`;
}

export function checkbox(label: string, isChecked: boolean, onChange: (isChecked: boolean) => void): TemplateResult {
  const change = (event: Event) => {
    onChange((event.target as HTMLInputElement).checked);
  };
  return html`<label class="tick"><input type="checkbox" .checked=${isChecked} @change=${change} />${label}</label>`;
}
