// The command that does what the page has done, for a POSIX shell.
import { SETTINGS, type Settings } from "../settings.js";

export const RULES_FILE = "rules.mjs";
export const TARGET_FILE = "target.json";

function escapeBytes(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("");
}

/** Names come from files and links. None may end its word, or reach the terminal as a control character. */
function quote(word: string): string {
  if (/^[\w@%+:,./-][\w@%+:,./=-]*$/.test(word)) return word;
  const inner = word.replace(/['\\]/g, "'\\$&'").replace(/\p{C}+/gu, (controls) => `'$'${escapeBytes(controls)}''`);
  return `'${inner}'`;
}

/** A path that cannot be taken for an option or a command. */
function pathWord(path: string): string {
  return quote(path.startsWith("-") || !path.includes(".") ? `./${path}` : path);
}

function valuesOf(key: keyof Settings, value: NonNullable<Settings[keyof Settings]>): string[] {
  const { kind } = SETTINGS[key];
  if (typeof value !== "object") return [String(value)];
  if (Array.isArray(value)) return kind === "list" ? [value.join()] : value;
  if (kind === "target") return [TARGET_FILE];
  return Object.entries(value).map(([name, words]) => `${name}:${String(words)}`);
}

function optionWords(key: keyof Settings, settings: Settings): string[] {
  const [{ flag }, value] = [SETTINGS[key], settings[key]];
  if (value === undefined || value === false) return [];
  if (value === true) return [flag];
  // A flag cannot take an empty list.
  if (Array.isArray(value) && value.length === 0) return key === "passes" ? ["--max-rewrites 0"] : [];
  return valuesOf(key, value).map((word) => `${flag}${word.startsWith("-") ? "=" : " "}${quote(word)}`);
}

/** The parts of the command, to be joined by spaces. An option and its value are one part. */
export function commandLine(input: string, output: string, settings: Settings, hasRules: boolean): string[] {
  const options = (Object.keys(SETTINGS) as (keyof Settings)[]).flatMap((key) => optionWords(key, settings));
  return ["graphlathe", pathWord(input), pathWord(output), ...options, ...(hasRules ? [`--plugin ${RULES_FILE}`] : [])];
}
