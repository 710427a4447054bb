// Links that hold a text model with its options and rules. docs/playground.md describes the format.
import { Refusal } from "./problem.js";
import { type Settings, toSettings } from "./settings.js";

export interface Shared {
  /** ONNX text. */
  model: string;
  /** The model's file name. */
  name?: string;
  options?: Settings;
  /** The source of a JavaScript module. Whoever opens the link has to agree before it runs. */
  rules?: string;
}

const VERSION = "1";
// Firefox takes addresses of up to a mebibyte.
const MAX_FRAGMENT = 1_000_000;
const MAX_JSON_BYTES = 4_000_000;

/** Stops at the limit, since a short link can unpack to gigabytes. */
async function inflate(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  const chunks = [];
  let size = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    size += next.value.length;
    if (size > MAX_JSON_BYTES) throw new Refusal({ message: "it holds more than 4 MB" });
    chunks.push(next.value);
  }
  return new Blob(chunks).text();
}

function toShared(json: unknown): Shared {
  const { model, name, options = {}, rules } = json as Record<string, unknown>;
  const isOptionalText = (value: unknown) => value === undefined || typeof value === "string";
  if (typeof model !== "string" || !isOptionalText(name) || !isOptionalText(rules)) {
    throw new Refusal({ message: "its model, name or rules are not text" });
  }
  return { model, name, options: toSettings(options), rules };
}

/** The fragment, with its `#`, to put after the playground's address. */
export async function toFragment(shared: Shared): Promise<string> {
  const json = new Blob([JSON.stringify(shared)]);
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const fragment = `#v${VERSION}=${new Uint8Array(packed).toBase64({ alphabet: "base64url", omitPadding: true })}`;
  if (json.size > MAX_JSON_BYTES || fragment.length > MAX_FRAGMENT) {
    throw new Refusal({ message: "this is too much for a link", remedy: "send the model as a file" });
  }
  return fragment;
}

/** What a fragment holds, or `undefined` if it is not one of these. Rejects if it cannot be read. */
export async function fromFragment(fragment: string): Promise<Shared | undefined> {
  const [, version, payload = ""] = /^#v(\d+)=(.*)/s.exec(fragment) ?? [];
  if (version === undefined) return undefined;
  const message = "cannot open this link";
  if (version !== VERSION) {
    const cause = `it has version ${version} of the link format, and this page reads version ${VERSION}`;
    throw new Refusal({
      message,
      cause,
      remedy: "close all tabs of the playground, so that it updates, and try again",
    });
  }
  try {
    return toShared(JSON.parse(await inflate(Uint8Array.fromBase64(payload, { alphabet: "base64url" }))));
  } catch (error) {
    const cause = error instanceof Refusal ? error.message : "it is damaged, or a part of it is missing";
    throw new Refusal({ message, cause, remedy: "copy the whole link, or ask for a new one" });
  }
}
