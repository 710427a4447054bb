// Highlighting for ONNX's text syntax. It only colours tokens: the core's parser decides what is valid.
import { StreamLanguage, type StringStream } from "@codemirror/language";

const TYPE =
  /^(?:u?int(?:2|4|8|16|32|64)|b?float(?:16)?|float[48]e\w+|double|complex(?:64|128)|bool|string|seq|map|optional|sparse_tensor)\b/;

function token(stream: StringStream): string | null {
  if (stream.eatSpace()) return null;
  if (stream.match(/^#.*/)) return "comment";
  if (stream.match(/^"(?:[^"\\]|\\.)*"?/)) return "string";
  if (stream.match(/^-?(?:\d+\.?\d*(?:e[-+]?\d+)?|(?:inf|nan)\b)/i)) return "number";
  if (stream.match(TYPE)) return "typeName";
  if (stream.match(/^@\w+/) || stream.match(/^\w+(?=\s*:)/)) return "keyword";
  // An op, with its domain, stands before its attributes or inputs.
  if (stream.match(/^[a-z_][\w.]*(?=\s*[(<])/i)) return "variableName.function";
  if (stream.match(/^\w+/)) return "variableName";
  stream.next();
  return "punctuation";
}

export const onnxLanguage = StreamLanguage.define({
  name: "onnx",
  token,
  languageData: { commentTokens: { line: "#" } },
});
