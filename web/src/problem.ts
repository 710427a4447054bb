// An error as plain data, which can pass between threads and be shown.
import type { ErrorFields } from "graphlathe";

export type Problem = Partial<ErrorFields>;

/** An error with a cause and a remedy, like the package's own. */
export class Refusal extends Error {
  readonly node?: string;
  override readonly cause?: string;
  readonly remedy?: string;

  constructor({ message, node, cause, remedy }: Problem) {
    super(message);
    this.node = node;
    this.cause = cause;
    this.remedy = remedy;
  }
}

export function problemOf(error: unknown): Problem {
  if (error instanceof Error && "remedy" in error) {
    const { message, node, cause, remedy } = error as Problem;
    return { message, node, cause, remedy };
  }
  return {
    message: "the work stopped in this browser",
    cause: String(error),
    remedy: "use the command line, which a browser's limits on memory and files do not bind",
  };
}

/** What went wrong and why, in one line. */
export function reasonOf({ message, cause }: Problem): string {
  return [message, cause].filter(Boolean).join(": ");
}

/** Whether work ended because it was cancelled. */
export function isAbort(error: unknown): boolean {
  return error instanceof DOMException && error.name === "AbortError";
}
