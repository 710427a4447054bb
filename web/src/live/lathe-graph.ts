// <lathe-graph>: a model before and after optimizing, for any page. docs/live-graphs.md describes it.
import { html, LitElement, nothing, type PropertyValues } from "lit";

import { formatCount, plural } from "../format.js";
import { type Problem, problemOf } from "../problem.js";
import type { Run } from "./runner.js";
import { dedent, fetchModel, fileNameOf, settingsOf } from "./source.js";
import { styles } from "./styles.js";

const TYPING_PAUSE_MS = 250;
const INPUTS = ["src", "passes", "options"] as const;

export class LatheGraph extends LitElement {
  static override properties = {
    src: {},
    passes: {},
    options: {},
    name: {},
    playground: {},
    editing: { type: Boolean, reflect: true },
    state: { reflect: true },
  };

  static override styles = styles;

  declare src?: string | null;
  declare passes?: string | null;
  declare options?: string | null;
  declare name?: string | null;
  declare playground?: string | null;
  declare editing?: boolean;
  declare state: "waiting" | "working" | "ready" | "error";

  #given?: string | File;
  /** What the reader has made of the given model. */
  #edited?: string;
  /** The last run that succeeded. It stays on view while the text has a mistake. */
  #shown?: Run;
  #problem?: Problem;
  #runCount = 0;
  #typingTimer?: ReturnType<typeof setTimeout>;

  readonly #nearness = new IntersectionObserver(
    (entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      this.#nearness.disconnect();
      void this.#run();
    },
    { rootMargin: "50% 0px" },
  );

  /** The work ends when <lathe-diff> has drawn its result, or has failed to. */
  readonly #drawing = new MutationObserver(() => {
    const state = this.renderRoot.querySelector("lathe-diff")?.getAttribute("state");
    if (!this.#problem && state !== "drawing") this.state = state === "drawn" ? "ready" : "error";
  });

  override connectedCallback(): void {
    super.connectedCallback();
    this.state = "waiting";
    this.#nearness.observe(this);
    this.#drawing.observe(this.renderRoot, { subtree: true, attributeFilter: ["state"] });
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#nearness.disconnect();
    this.#drawing.disconnect();
    clearTimeout(this.#typingTimer);
    this.#runCount++;
    this.#show(undefined);
  }

  protected override willUpdate(changed: PropertyValues<this>): void {
    if (changed.has("editing") && this.editing) void import("../editor/editor.js");
    if (changed.has("src")) this.#given = this.#edited = undefined;
    if (this.state !== "waiting" && INPUTS.some((input) => changed.has(input))) void this.#run();
  }

  get #fileName(): string | undefined {
    return this.name ?? (this.src ? fileNameOf(this.src) : undefined);
  }

  get #text(): string | undefined {
    return this.#edited ?? (typeof this.#given === "string" ? this.#given : undefined);
  }

  async #run(): Promise<void> {
    const number = ++this.#runCount;
    const isLatest = () => number === this.#runCount;
    this.state = "working";
    try {
      const reading = this.#given ?? (this.src ? fetchModel(this.src) : dedent(this.textContent));
      const [given, { run }] = await Promise.all([reading, import("./runner.js")]);
      if (!isLatest()) return;
      this.#given = given;
      const settings = settingsOf(this.passes ?? null, this.options ?? null);
      const result = await run(this.#edited ?? given, settings, this.#fileName);
      if (isLatest()) this.#show(result);
      else result.session.close();
    } catch (error) {
      if (!isLatest()) return;
      this.#problem = problemOf(error);
      this.state = "error";
    }
  }

  #show(run: Run | undefined): void {
    this.#shown?.session.close();
    this.#shown = run;
    this.#problem = undefined;
    this.requestUpdate();
  }

  #onEdit({ detail }: CustomEvent<string>): void {
    this.#edited = detail;
    clearTimeout(this.#typingTimer);
    this.#typingTimer = setTimeout(() => void this.#run(), TYPING_PAUSE_MS);
  }

  #reset(): void {
    this.#edited = undefined;
    void this.#run();
  }

  #graph() {
    if (!this.#shown) return this.#problem ? nothing : html`<p class="waiting">Optimizing…</p>`;
    const { session, report } = this.#shown;
    return html`<lathe-diff
      compact
      name=${this.#fileName ?? "model"}
      .steps=${session}
      .log=${report.log}
    ></lathe-diff>`;
  }

  #problemNote() {
    if (!this.#problem) return nothing;
    const { node, message, cause, remedy } = this.#problem;
    return html`<div class="problem" role="alert">
      <strong>${[node, message].filter(Boolean).join(": ")}</strong>
      ${cause ? html`<span>Cause: ${cause}</span>` : nothing} ${remedy ? html`<span>Remedy: ${remedy}</span>` : nothing}
    </div>`;
  }

  #summary() {
    if (!this.#shown) return html`<span class="summary"></span>`;
    const { before, after } = this.#shown.report;
    const nodes = `${formatCount(before.nodes)} → ${plural(after.nodes, "node")}`;
    const notes = [this.#fileName, this.passes, this.options].filter(Boolean);
    return html`<span class="summary" aria-live="polite">
      <strong>${nodes}</strong> ${notes.map((note) => html`<code>${note}</code> `)}
    </span>`;
  }

  #playgroundLink() {
    if (!this.#shown?.link) return nothing;
    const { href, hash } = this.#shown.link;
    return html`<a href=${this.playground ? this.playground + hash : href} target="_blank">Open in the playground</a>`;
  }

  protected override render() {
    const text = this.#text ?? this.#shown?.text;
    const toggle = () => (this.editing = !this.editing);
    const reset = () => {
      this.#reset();
    };
    const edit = (event: CustomEvent<string>) => {
      this.#onEdit(event);
    };
    return html`
      ${this.#graph()} ${this.#problemNote()}
      <div class="bar">
        ${this.#summary()} ${this.#edited === undefined ? nothing : html`<button @click=${reset}>Reset</button>`}
        ${
          text === undefined
            ? nothing
            : html`<button aria-expanded=${Boolean(this.editing)} @click=${toggle}>Edit the text</button>`
        }
        ${this.#playgroundLink()}
      </div>
      ${
        this.editing && text !== undefined
          ? html`<lathe-editor .value=${text} .problem=${this.#problem} @edit=${edit}></lathe-editor>`
          : nothing
      }
    `;
  }
}

customElements.define("lathe-graph", LatheGraph);

declare global {
  interface HTMLElementTagNameMap {
    "lathe-graph": LatheGraph;
  }
}
