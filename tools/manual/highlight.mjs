// Colours code when the site is built, so that the pages need no script for it.
import hljs from "highlight.js";

hljs.registerLanguage("onnxtxt", () => ({
  contains: [
    hljs.HASH_COMMENT_MODE,
    hljs.QUOTE_STRING_MODE,
    { scope: "type", match: /\b(b?float\w*|double|u?int\d+|bool|string|seq|optional|map)\b/ },
    { scope: "title", match: /\b[A-Z]\w*(?= [(<])/ },
    { scope: "number", match: /\b\d+(\.\d*)?(e[-+]?\d+)?/ },
  ],
}));

// The grammar for bash takes arguments such as `in` for keywords.
hljs.registerLanguage("sh", () => ({
  contains: [hljs.HASH_COMMENT_MODE, { scope: "attr", match: /(?<= )--?[a-z][\w-]*/ }],
}));

/**
 * @param {string} code
 * @param {string} language A name or a file's extension. Code in any other language is only escaped.
 */
export function highlight(code, language) {
  const html = hljs.highlight(code, { language: hljs.getLanguage(language) ? language : "text" }).value;
  // A block that scrolls must be within reach of the keyboard.
  return `<pre tabindex="0"><code>${html}</code></pre>\n`;
}
