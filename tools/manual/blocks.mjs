// What the words on a fenced block mean. docs/writing-docs.md describes them.

/**
 * @typedef {object} Block
 * @property {string} language
 * @property {Map<string, string>} marks The words after the language. One without `=` has an empty value.
 * @property {string} code
 * @property {number} line
 */

/**
 * @param {import("markdown-it").Token} fence
 * @returns {Block}
 */
export function blockOf(fence) {
  const [language = "", ...words] = fence.info.trim().split(/\s+/);
  const marks = new Map(words.map((word) => word.split("=")).map(([key = "", value = ""]) => [key, value]));
  return { language, marks, code: fence.content, line: (fence.map?.[0] ?? 0) + 1 };
}

const DIRECTIVE = /^# (run|options|leaves): (.*)\n/gm;

/**
 * Parts a live block into the model and the lines that say what to do with it.
 * @param {string} code
 * @returns {{ text: string, run?: string, options?: string, leaves?: string }}
 */
export function liveGraphOf(code) {
  const directives = [...code.matchAll(DIRECTIVE)].map(
    ([, key = "", value = ""]) => /** @type {const} */ ([key, value]),
  );
  return { ...Object.fromEntries(directives), text: code.replace(DIRECTIVE, "") };
}
