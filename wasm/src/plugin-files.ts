// The modules that --plugin names. The command cannot wait for an import, so they are imported before it starts.
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

import { rulesOf } from "./plugin.js";
import type { Extension } from "./rules.js";
import { Script } from "./script.js";

async function importRules(path: string): Promise<Extension[] | Error> {
  try {
    const rules = rulesOf((await import(pathToFileURL(path).href)) as object);
    return rules.length > 0 ? rules : new Error(`${JSON.stringify(path)} exports no rule, pass or group`);
  } catch (thrown) {
    const { message = String(thrown), cause, remedy } = Object(thrown) as Partial<Record<string, string>>;
    const parts = [JSON.stringify(path), message, cause, remedy];
    return new Error(parts.filter((part) => part && typeof part === "string").join(": "));
  }
}

function pluginPaths(args: string[]): string[] {
  // Node.js takes two milliseconds to load its parser.
  if (!args.some((word) => word.startsWith("--plugin"))) return [];
  const { values } = parseArgs({ args, options: { plugin: { type: "string", multiple: true } }, strict: false });
  return (values.plugin ?? []).filter((path) => typeof path === "string");
}

export async function importPlugins(args: string[]): Promise<{ load(paths: string[]): Script }> {
  const imported = new Map<string, Extension[] | Error>();
  for (const path of pluginPaths(args)) imported.set(path, await importRules(path));
  const rulesIn = (path: string) => {
    const rules = imported.get(path) ?? new Error(`${JSON.stringify(path)} was not imported`);
    if (rules instanceof Error) throw rules;
    return rules;
  };
  return { load: (paths) => new Script(paths.flatMap(rulesIn)) };
}
