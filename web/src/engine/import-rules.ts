// Runs the user's JavaScript as a module within the worker, where the page's content security policy binds it.
import * as graphlathe from "graphlathe";

import { reasonOf, Refusal } from "../problem.js";

function moduleUrl(source: string): string {
  return URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
}

/** Workers have no import maps, so the package's name is replaced by the address of a module that stands for it. */
function packageUrl(): string {
  Object.assign(globalThis, { graphlathe });
  return moduleUrl(`export const { ${Object.keys(graphlathe).join()} } = globalThis.graphlathe;`);
}

/** Through these, code could replace the offline copy of the page with one that has no policy. */
function hideCaches(): void {
  for (let scope: object | null = globalThis; scope; scope = Reflect.getPrototypeOf(scope)) {
    for (const name of ["caches", "Worker", "navigator"]) Reflect.deleteProperty(scope, name);
  }
}

function placeOf(error: unknown, url: string): string {
  const [, frame = ""] = error instanceof Error ? (error.stack ?? "").split(url) : [];
  const [, line] = /^:(\d+)/.exec(frame) ?? [];
  return line ? `line ${line} of the rules` : "the rules";
}

export async function importRules(source: string): Promise<graphlathe.Extension[]> {
  hideCaches();
  const url = moduleUrl(source.replace(/(?<=\bfrom\s*)(["'])graphlathe\1/g, JSON.stringify(packageUrl())));
  try {
    return graphlathe.rulesOf((await import(/* @vite-ignore */ url)) as Record<string, unknown>);
  } catch (error) {
    throw new Refusal({
      message: "cannot load the rules",
      node: placeOf(error, url),
      cause: error instanceof graphlathe.GraphlatheError ? reasonOf(error) : String(error),
      remedy: "correct them, or turn them off",
    });
  }
}
