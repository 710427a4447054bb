// The state of the playground, and all that a user can do to it. Views only read it and call its methods.
import type { Inspection, PassInfo } from "graphlathe";

import starterRules from "../../samples/rules.mjs?raw";
import { Engine } from "../engine/engine.js";
import { isAbort, type Problem, problemOf } from "../problem.js";
import type { Settings } from "../settings.js";
import { fromFragment, toFragment } from "../share.js";
import { type FileSet, modelsIn } from "./files.js";
import { Run } from "./run.js";
import { SAMPLES } from "./samples.js";
import { MODEL_SUFFIX, resultName, type Source, stemOf, textOf, textSource } from "./source.js";

export const TABS = ["Models", "Text", "Options", "Rules", "Report"] as const;
export type Tab = (typeof TABS)[number];

/** How long typing has to pause before the work starts again, in milliseconds. */
const TYPING_PAUSE = 250;
const EDITED = "Edited here";
/** The options that name parts of one model, and so do not carry over to the next. */
const OF_ONE_MODEL = ["inputShapes", "inputLayouts", "outputLayouts", "inputs", "outputs", "keep", "maxRewrites"];

export class Playground {
  /** The user's own models, which stay in the list for as long as the page is open. */
  sources: Source[] = [];
  source: Source = SAMPLES[0];
  /** Counts the models that have been opened. Editing a model's text does not make it another. */
  opened = 0;
  settings: Settings = {};
  rules = starterRules;
  /** Rules from a link are "offered" until the user agrees or declines. */
  rulesState: "on" | "off" | "offered" | "declined" = "off";
  tab: Tab = "Models";
  run?: Run;
  /** The last run of this model that came to a result. It stays in view until there is another. */
  previous?: Run;
  /** What went wrong outside a run. */
  notice?: Problem;

  // What the tabs show is fetched when they are first opened.
  text?: string | Problem;
  inspection?: Inspection;
  passes?: PassInfo[];

  readonly #engine = new Engine();
  readonly #onChange: () => void;
  #inspected?: Source;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  open(source: Source, settings = this.#settingsForNextModel()): void {
    this.source = source;
    this.settings = settings;
    this.opened++;
    this.text = typeof source.content === "string" ? source.content : undefined;
    this.inspection = this.#inspected = this.notice = undefined;
    this.#start({ isNewModel: true });
  }

  openFiles(files: FileSet): void {
    const models = this.#isAskingFor(files) ? [this.#withDataFiles(files)] : modelsIn(files);
    if (!models[0]) {
      this.notify({ message: "there is no file in what you gave", remedy: "give a model's file, or its folder" });
      return;
    }
    const names = new Set(models.map(({ name }) => name));
    this.sources = [...models, ...this.sources.filter(({ name, note }) => note === EDITED || !names.has(name))];
    this.open(models[0]);
  }

  /** Opens what a link's fragment holds. With no model to show yet, the first sample stands in for it. */
  async openLink(fragment: string): Promise<void> {
    let notice: Problem | undefined;
    const shared = await fromFragment(fragment).catch((error: unknown) => void (notice = problemOf(error)));
    if (shared) {
      if (shared.rules !== undefined) [this.rules, this.rulesState] = [shared.rules, "offered"];
      else if (this.rulesState === "on") this.rulesState = "off";
      const source = textSource(shared.name ?? "shared.onnxtxt", shared.model, "From a link");
      this.sources = [source, ...this.sources];
      this.tab = shared.rules === undefined ? "Text" : "Rules";
      this.open(source, shared.options);
    } else if (!this.run) this.open(this.source);
    if (notice) this.notify(notice);
  }

  async toLink(): Promise<string> {
    const { source, settings: options, run } = this;
    const rules = this.rulesState === "on" || this.rulesState === "offered" ? this.rules : undefined;
    const model = await textOf(source, run?.session);
    return new URL(await toFragment({ name: `${stemOf(source)}.onnxtxt`, model, options, rules }), location.href).href;
  }

  editText(text: string): void {
    const edited = textSource(`${stemOf(this.source)}.onnxtxt`, text, EDITED);
    this.sources = [edited, ...this.sources.filter((source) => source !== this.source || source.note !== EDITED)];
    this.source = edited;
    this.text = text;
    this.#start({ delay: TYPING_PAUSE });
  }

  /** Typing turns the rules on, but is no consent to code from a link. */
  editRules(text: string): void {
    this.rules = text;
    if (this.rulesState === "off") this.rulesState = "on";
    if (this.rulesState === "on") this.#start({ delay: TYPING_PAUSE });
  }

  useRules(isOn: boolean): void {
    const wasOn = this.rulesState === "on";
    this.rulesState = isOn ? "on" : wasOn ? "off" : "declined";
    if (isOn || wasOn) this.#start();
    else this.#onChange();
  }

  /** Options that are `undefined` or `false` in `changes` are removed. */
  changeSettings(changes: Settings): void {
    const entries: [string, unknown][] = Object.entries({ ...this.settings, ...changes });
    this.settings = Object.fromEntries(entries.filter(([, value]) => value !== undefined && value !== false));
    this.#start();
  }

  resetSettings(): void {
    this.settings = {};
    this.#start();
  }

  retry(): void {
    this.#start();
  }

  showTab(tab: Tab): void {
    this.tab = tab;
    this.#onChange();
    void this.#fetchForTab();
  }

  notify(notice: Problem | undefined): void {
    this.notice = notice;
    this.#onChange();
  }

  #start({ delay = 0, isNewModel = false } = {}): void {
    const last = this.run;
    last?.cancel();
    // A fresh worker has no work queued, and nothing that a rule left behind.
    if (this.#engine.isBusy || last?.session.job.rules !== undefined) this.#engine.stop();
    const kept = isNewModel ? undefined : last?.outcome ? last : this.previous;
    for (const old of [last, this.previous]) if (old !== kept) old?.session.close();
    this.previous = kept;

    const { source, settings } = this;
    const rules = this.rulesState === "on" ? this.rules : undefined;
    const job = { model: source.content, dataFiles: source.dataFiles, settings, rules };
    const run = (this.run = new Run(this.#engine, job, this.#onChange));
    void run.start(resultName(source), delay).then(() => (run === this.run ? this.#fetchForTab() : undefined));
    this.#onChange();
  }

  async #fetchForTab(): Promise<void> {
    const { tab, source, run } = this;
    if (!run) return;
    if (tab === "Text" && this.text === undefined) {
      const text = await textOf(source, run.session).catch((error: unknown) =>
        isAbort(error) ? undefined : problemOf(error),
      );
      if (source === this.source) this.text = text;
    }
    if (tab === "Options" && this.#inspected !== source) {
      // If these fail, so has the run, which tells why.
      this.passes ??= await run.session.passes().catch(() => undefined);
      const inspection = await run.session.inspect().catch(() => undefined);
      if (inspection && source === this.source) [this.inspection, this.#inspected] = [inspection, source];
    }
    this.#onChange();
  }

  #settingsForNextModel(): Settings {
    return Object.fromEntries(Object.entries(this.settings).filter(([key]) => !OF_ONE_MODEL.includes(key)));
  }

  /** Whether these are no models, but what the last error said was missing. */
  #isAskingFor(files: FileSet): boolean {
    const { message = "", cause = "" } = this.run?.problem ?? {};
    const paths = [...files.keys()].filter((path) => path !== this.source.name);
    return (
      !paths.some((path) => MODEL_SUFFIX.test(path)) && paths.some((path) => (message + cause).includes(`${path}"`))
    );
  }

  #withDataFiles(files: FileSet): Source {
    return { ...this.source, dataFiles: { ...this.source.dataFiles, ...Object.fromEntries(files) } };
  }
}
