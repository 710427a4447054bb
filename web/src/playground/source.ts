// A model that the playground can open: a file with its data files, or ONNX text.
import type { Session } from "../engine/session.js";
import { formatBytes } from "../format.js";
import { Refusal } from "../problem.js";

export interface Source {
  /** The file's name. */
  name: string;
  /** Shown beside the name in the list of models. */
  note: string;
  content: File | string;
  /** By their paths from the model's folder. */
  dataFiles: Record<string, File>;
}

export const MODEL_SUFFIX = /\.(onnx|onnxtxt|tflite|mindir)$/i;

export function stemOf({ name }: Source): string {
  return name.replace(MODEL_SUFFIX, "");
}

export function resultName(source: Source): string {
  return `${stemOf(source)}.optimized.onnx`;
}

export function textSource(name: string, text: string, note: string): Source {
  return { name, note, content: text, dataFiles: {} };
}

/** As text, a binary model is about three times as large. */
const LARGEST_AS_TEXT = 500_000;

/** The model as ONNX text. One that is not text already is printed by `session`, which must be of this source. */
export async function textOf({ name, content }: Source, session: Session | undefined): Promise<string> {
  if (typeof content === "string") return content;
  const refuseLarge = (bytes: number) => {
    if (bytes <= LARGEST_AS_TEXT) return;
    throw new Refusal({
      message: "this model is too large to handle as text",
      cause: `it has ${formatBytes(bytes)}, and the editor and links take ${formatBytes(LARGEST_AS_TEXT)}`,
    });
  };
  refuseLarge(content.size);
  if (!session || /\.onnxtxt$/i.test(name)) return content.text();
  // Its data files count too.
  refuseLarge((await session.inspect()).bytes);
  return session.text();
}
