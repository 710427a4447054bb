// Sources and a sink over JavaScript's own memory, which keep weights out of the module's heap.
import { type BlobReader, BlobSource } from "./blob-source.js";
import { GraphlatheError } from "./error.js";
import type { Sink, Source } from "./host.js";

/** Exists in workers only. */
declare const FileReaderSync: (new () => BlobReader) | undefined;

function arraySource(name: string, bytes: Uint8Array): Source {
  return {
    name,
    size: bytes.length,
    read(offset, target) {
      if (offset + target.length > bytes.length) throw new Error("its buffer has been transferred or has shrunk");
      target.set(bytes.subarray(offset, offset + target.length));
    },
  };
}

async function readWhole(name: string, blob: Blob): Promise<Uint8Array> {
  try {
    return new Uint8Array(await blob.arrayBuffer());
  } catch (error) {
    throw new GraphlatheError({
      message: `cannot read ${JSON.stringify(name)}`,
      cause: String(error),
      remedy: "if it is too large to read whole, load it in a worker or, in Node.js, by its path",
    });
  }
}

/** A source over what the caller gave as `Bytes`. Outside a worker, a Blob has to be read whole first. */
export async function sourceOf(name: string, bytes: unknown): Promise<Source> {
  if (ArrayBuffer.isView(bytes)) {
    return arraySource(name, new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength));
  }
  if (bytes instanceof ArrayBuffer) return arraySource(name, new Uint8Array(bytes));
  if (bytes instanceof Blob) {
    if (typeof FileReaderSync !== "undefined") return new BlobSource(name, bytes, new FileReaderSync());
    return { ...arraySource(name, await readWhole(name, bytes)), blob: bytes };
  }
  throw new GraphlatheError({
    message: `cannot read ${JSON.stringify(name)}`,
    cause: "it is not a Uint8Array, an ArrayBuffer or a Blob",
    remedy: "pass the contents of the file; `load` also takes `{ text }` and, in Node.js, a path",
  });
}

export class ArraySink implements Sink {
  readonly name = "result";
  #buffer = new Uint8Array();
  #size = 0;

  expect(size: number): void {
    this.#buffer = new Uint8Array(size);
  }

  write(bytes: Uint8Array): void {
    this.#append(bytes.length).set(bytes);
  }

  copy(source: Source, offset: number, size: number): void {
    source.read(offset, this.#append(size));
  }

  /** What was written, in a buffer of just that size, so that `.buffer` can be used too. */
  take(): Uint8Array<ArrayBuffer> {
    return this.#size === this.#buffer.length ? this.#buffer : this.#buffer.slice(0, this.#size);
  }

  #append(size: number): Uint8Array {
    const start = this.#size;
    this.#size += size;
    if (this.#size > this.#buffer.length) {
      const larger = new Uint8Array(Math.max(this.#size, 2 * start));
      larger.set(this.#buffer);
      this.#buffer = larger;
    }
    return this.#buffer.subarray(start, this.#size);
  }
}
