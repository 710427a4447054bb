/** What an error says. A field that does not apply is empty. */
export interface ErrorFields {
  message: string;
  node: string;
  cause: string;
  remedy: string;
  /** Both from 1, and only for a fault in ONNX text. The column counts Unicode characters. */
  line?: number;
  column?: number;
}

/** A model or an option that Graphlathe refuses. */
export class GraphlatheError extends Error implements ErrorFields {
  override readonly name = "GraphlatheError";
  /** Where it happened, such as `node "proj" (MatMul)` or `line 3`. */
  readonly node: string;
  /** Why it happened. */
  override readonly cause: string;
  /** What to do about it. */
  readonly remedy: string;
  declare readonly line?: number;
  declare readonly column?: number;

  constructor({ message, node = "", cause = "", remedy = "", line, column }: Partial<ErrorFields>) {
    super(message);
    this.node = node;
    this.cause = cause;
    this.remedy = remedy;
    if (line !== undefined) Object.assign(this, { line, column });
  }
}

/** What a function of the core gives. */
export type Outcome<T> = { value: T } | { error: ErrorFields };

export function valueOf<T>(outcome: Outcome<T>): T {
  if ("error" in outcome) throw new GraphlatheError(outcome.error);
  return outcome.value;
}
