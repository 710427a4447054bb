// Where a live graph's model and options come from: the element's text and attributes.
import { Refusal } from "../problem.js";
import { type Settings, toSettings } from "../settings.js";

/** Without the indentation that the page's markup gave to all of its lines. */
export function dedent(text: string): string {
  const lines = text.split("\n");
  const indents = lines.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
  const shared = indents.reduce((least, indent) => Math.min(least, indent), Infinity);
  const body = lines.map((line) => line.slice(shared)).join("\n");
  return `${body.trim()}\n`;
}

export function fileNameOf(address: string): string {
  return address.replace(/[?#].*/, "").replace(/.*\//, "");
}

/** Text stays text, so that it can be edited with its comments. */
export async function fetchModel(address: string): Promise<string | File> {
  const message = `cannot fetch ${JSON.stringify(address)}`;
  const response = await fetch(address).catch(() => {
    const remedy = "check the address, and that its server allows requests from this page";
    throw new Refusal({ message, cause: "the request failed", remedy });
  });
  if (!response.ok) {
    const cause = `the server answered with status ${String(response.status)}`;
    throw new Refusal({ message, cause, remedy: "check the address" });
  }
  const name = fileNameOf(address);
  return /\.onnxtxt$/i.test(name) ? response.text() : new File([await response.blob()], name);
}

function parseOptions(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    throw new Refusal({ message: 'the attribute "options" is not valid JSON', remedy: 'write it as {"opset": 21}' });
  }
}

export function settingsOf(passes: string | null, options: string | null): Settings {
  const settings = toSettings(parseOptions(options ?? "{}"));
  return passes === null ? settings : { ...settings, passes: passes.split(/[\s,]+/).filter(Boolean) };
}
