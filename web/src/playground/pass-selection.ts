// Translates between a list of passes that the user ticks and moves, and the options `passes`, `skip` and `order`.
import type { PassInfo } from "graphlathe";

import type { Settings } from "../settings.js";

/** The names by which the parts of a pass are turned on and off. */
export function partsOf(pass: PassInfo): string[] {
  return pass.rules.length > 0 ? pass.rules.map(({ name }) => name) : [pass.name];
}

export function isOn({ passes, skip }: Settings, pass: PassInfo, part: string): boolean {
  const isNamed = (names: string[]) => names.includes(pass.name) || names.includes(part);
  return isNamed(passes ?? [part]) && !isNamed(skip ?? []);
}

/** Changes `passes` if that is in use, and otherwise `skip`. */
export function turned(settings: Settings, all: PassInfo[], parts: string[], on: boolean): Settings {
  const listsOn = settings.passes !== undefined;
  const names = all.flatMap((pass) => {
    const willBeOn = (part: string) => (parts.includes(part) ? on : isOn(settings, pass, part));
    const listed = partsOf(pass).filter((part) => willBeOn(part) === listsOn);
    return listed.length === partsOf(pass).length ? [pass.name] : listed;
  });
  const unique = [...new Set(names)];
  return listsOn ? { passes: unique, skip: undefined } : { skip: unique.length > 0 ? unique : undefined };
}

/** The passes in the order in which they run: those in `order` take each other's places. */
export function ordered({ order = [] }: Settings, all: PassInfo[]): PassInfo[] {
  const named = [...new Set(order)].flatMap((name) => all.filter((pass) => pass.name === name));
  let next = 0;
  return all.map((pass) => (named.includes(pass) ? (named[next++] ?? pass) : pass));
}

/** Puts `pass` where `target` is now, and names only the passes that are then out of their places. */
export function moved(settings: Settings, all: PassInfo[], pass: PassInfo, target: PassInfo): Settings {
  const now = ordered(settings, all);
  const next = now.filter((other) => other !== pass).toSpliced(now.indexOf(target), 0, pass);
  const order = next.filter((other, index) => other !== all[index]).map(({ name }) => name);
  return { order: order.length > 0 ? order : undefined };
}
