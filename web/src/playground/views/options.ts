// The controls for the interface, precision, target and opset.
import type { TypedValue } from "graphlathe";
import { html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";

import type { Settings } from "../../settings.js";
import type { Playground } from "../playground.js";
import { button, checkbox } from "./parts.js";
import { passesView } from "./passes.js";

const NEWEST_OPSET = 29;
/** Channels first and channels last, by rank. */
const LAYOUTS: Partial<Record<number, string[]>> = { 3: ["ncw", "nwc"], 4: ["nchw", "nhwc"], 5: ["ncdhw", "ndhwc"] };

/** `choices` are pairs of a value and its text. The empty value stands for leaving the option out. */
function select(label: string, value = "", choices: string[][], onChange: (value?: string) => void): TemplateResult {
  // A link may bring a value that is not among the choices.
  const all = choices.some(([choice]) => choice === value) ? choices : [...choices, [value]];
  const change = (event: Event) => {
    onChange((event.target as HTMLSelectElement).value || undefined);
  };
  return html`<select aria-label=${label} @change=${change}>
    ${all.map(([choice, text = choice]) => html`<option value=${choice} .selected=${live(choice === value)}>${text}</option>`)}
  </select>`;
}

type ByName = "inputShapes" | "inputLayouts" | "outputLayouts";

/** The value of a by-name option for one input or output, and a function that changes it. */
function entry(playground: Playground, key: ByName, name: string): [string, (value?: string) => void] {
  const entries = new Map(Object.entries(playground.settings[key] ?? {}));
  const change = (value?: string) => {
    if (value) entries.set(name, value);
    else entries.delete(name);
    playground.changeSettings({ [key]: entries.size > 0 ? Object.fromEntries(entries) : undefined });
  };
  return [String(entries.get(name) ?? ""), change];
}

function layoutSelect(playground: Playground, key: ByName, { name, shape }: TypedValue): unknown {
  const layouts = LAYOUTS[shape?.length ?? 0];
  if (!layouts) return nothing;
  const [value, change] = entry(playground, key, name);
  const choices = [["", "Same layout"], ...layouts.map((layout) => [layout, `To ${layout.toUpperCase()}`])];
  return select(`Layout of ${name}`, value, choices, change);
}

function shapeOf({ shape }: TypedValue): string {
  return shape?.map((size) => size ?? "?").join() ?? "";
}

function inputRow(playground: Playground, input: TypedValue): TemplateResult {
  const [value, change] = entry(playground, "inputShapes", input.name);
  const changeShape = (event: Event) => {
    change((event.target as HTMLInputElement).value.replace(/[\s[\]]/g, ""));
  };
  return html`<div class="field">
    <code title="${input.name}: ${input.type}">${input.name}</code>
    <input
      aria-label="Shape of ${input.name}"
      placeholder=${shapeOf(input)}
      spellcheck="false"
      autocapitalize="off"
      .value=${value}
      @change=${changeShape}
    />
    ${layoutSelect(playground, "inputLayouts", input)}
  </div>`;
}

function outputRow(playground: Playground, output: TypedValue): TemplateResult {
  return html`<div class="field">
    <code title=${output.name}>${output.name}</code><span class="type" title=${output.type}>${shapeOf(output)}</span>
    ${layoutSelect(playground, "outputLayouts", output)}
  </div>`;
}

function flagCheckbox(
  playground: Playground,
  label: string,
  key: "assumeEqualDims" | "precisionIo" | "narrow" | "train",
) {
  return checkbox(label, playground.settings[key] ?? false, (isOn) => {
    playground.changeSettings({ [key]: isOn });
  });
}

function interfaceView(playground: Playground): unknown {
  const { inspection } = playground;
  if (!inspection) return nothing;
  return html`<h2>Input shapes and layouts</h2>
    ${inspection.inputs.filter(({ hasDefault }) => !hasDefault).map((input) => inputRow(playground, input))}
    ${flagCheckbox(playground, "Trust dimension names", "assumeEqualDims")}
    <h2>Outputs</h2>
    ${inspection.outputs.map((output) => outputRow(playground, output))}`;
}

function choice(label: string, ...rest: [string | undefined, string[][], (value?: string) => void]): TemplateResult {
  return html`<label class="field"><span>${label}</span>${select(label, ...rest)}</label>`;
}

const PRECISIONS = [
  ["", "As it is"],
  ["fp16", "float16 where safe"],
  ["bf16", "bfloat16 where safe"],
];
const TARGETS = [
  ["", "Any runtime"],
  ["ort-cpu", "ONNX Runtime, CPU"],
  ["ort-webgpu", "ONNX Runtime, WebGPU"],
];

function resultView(playground: Playground): TemplateResult {
  const { settings, inspection } = playground;
  const change = playground.changeSettings.bind(playground);
  const flag = flagCheckbox.bind(undefined, playground);
  // An option that depends on another goes with it.
  const setPrecision = (precision?: string) => {
    change({ precision: precision as Settings["precision"], ...(!precision && { precisionIo: false }) });
  };
  const setTarget = (target?: string) => {
    change({ target: target as Settings["target"], ...(!target && { narrow: false }) });
  };
  const setOpset = (opset?: string) => {
    change({ opset: opset === undefined ? undefined : Number(opset) });
  };
  const present = inspection?.opsets[""];
  const newer = Array.from({ length: NEWEST_OPSET }, (_, i) => i + 1).filter((opset) => opset > (present ?? 12));
  const opsets = [
    ["", present ? `As it is (${String(present)})` : "As it is"],
    ...newer.map((opset) => [String(opset)]),
  ];
  const target = typeof settings.target === "object" ? "The link's table" : settings.target;
  return html`${choice("Precision", settings.precision, PRECISIONS, setPrecision)}
  ${settings.precision ? flag("Inputs and outputs too", "precisionIo") : nothing}
  ${choice("Target", target, TARGETS, setTarget)} ${settings.target ? flag("Narrow 64 bits to 32", "narrow") : nothing}
  ${choice("Opset", settings.opset?.toString(), opsets, setOpset)} ${flag("Keep what training needs", "train")}`;
}

export function optionsView(playground: Playground): TemplateResult {
  const reset = button("Reset all", playground.resetSettings.bind(playground), "link");
  return html`<div class="heading">
      <h2>Result</h2>
      ${Object.keys(playground.settings).length > 0 ? reset : nothing}
    </div>
    ${resultView(playground)} ${interfaceView(playground)} ${passesView(playground)}`;
}
