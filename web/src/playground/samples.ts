// The gallery.
import attention from "../../samples/attention.onnxtxt?raw";
import casts from "../../samples/casts.onnxtxt?raw";
import convolutions from "../../samples/convolutions.onnxtxt?raw";
import loop from "../../samples/loop.onnxtxt?raw";
import { type Source, textSource } from "./source.js";

export interface Sample extends Source {
  title: string;
  icon: "layers" | "branch" | "chain" | "loop";
}

function sample(title: string, icon: Sample["icon"], stem: string, text: string, note: string): Sample {
  return { ...textSource(`${stem}.onnxtxt`, text, note), title, icon };
}

export const SAMPLES = [
  sample("NHWC convolutions", "layers", "convolutions", convolutions, "Transposes cancel, weights merge"),
  sample("Dynamic attention", "branch", "attention", attention, "Shape arithmetic folds away"),
  sample("Cast chain", "chain", "casts", casts, "Only exact round trips go"),
  sample("Loop", "loop", "loop", loop, "Rewrites within a subgraph"),
] as const;
