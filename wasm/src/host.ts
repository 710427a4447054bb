// What the core asks of JavaScript. ../host.cpp calls these methods, and turns what they throw into its own errors.
// An array that a method is given is a view of the module's heap, valid during the call only.

export interface Source {
  readonly name: string;
  readonly size: number;
  /** The same bytes, if they came as a Blob. */
  readonly blob?: Blob;
  /** Fills `target` with the bytes from `offset` on. */
  read(offset: number, target: Uint8Array): void;
  close?(): void;
}

export interface Sink {
  readonly name: string;
  /** Called at most once, before any write, with the number of bytes that will follow. */
  expect?(size: number): void;
  write(bytes: Uint8Array): void;
  /** Appends a range of `source`, which so never enters the module's heap. */
  copy(source: Source, offset: number, size: number): void;
  /** May be called twice. */
  close?(): void;
}

export interface DataFiles {
  find(location: string): Source | undefined;
}

/** The counterpart of `lathe::System`. Where that returns nothing or false for a failure, these may throw. */
export interface System {
  isStderrTerminal(): boolean;
  open(path: string): Source;
  openSpecial(path: string): Sink;
  createTemporary(path: string, like: string): Sink | undefined;
  rename(from: string, to: string): void;
  link(from: string, to: string): void;
  remove(path: string): void;
  makeFolders(path: string): void;

  getStatus(path: string): { isFile: boolean; isDirectory: boolean; id: string } | undefined;
  requireWritable(path: string): void;
  realPath(path: string): string;
  readLink(path: string): string | undefined;

  /** These four must not throw. */
  getParentPath(path: string): string;
  getFileName(path: string): string;
  joinPath(directory: string, relativePath: string): string;
  isAbsolute(path: string): boolean;

  writeStream(descriptor: number, bytes: Uint8Array): void;
}

type Methods = Partial<Record<string, (...args: unknown[]) => unknown>>;

/** The text of an error, in the words of `strerror` for Node's "ENOENT: no such file or directory, open 'x'". */
function reasonOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  const reason = /^E[A-Z]+: ([^,]+),/.exec(message)?.[1];
  return reason ? reason.charAt(0).toUpperCase() + reason.slice(1) : message;
}

/** Calls a method, if the object has it, and throws nothing. */
export function attempt(object: Methods, method: string, ...args: unknown[]): { value: unknown } | { failure: string } {
  try {
    return { value: object[method]?.(...args) };
  } catch (error) {
    return { failure: reasonOf(error) };
  }
}
