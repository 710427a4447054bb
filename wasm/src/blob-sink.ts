// A sink that makes a Blob, of slices of the Blobs that the model was read from wherever it can.
import { GraphlatheError } from "./error.js";
import type { Sink, Source } from "./host.js";

/** New bytes are handed to the browser in pieces of this size, which it can keep on disk. */
const PIECE = 1 << 24;

export class BlobSink implements Sink {
  readonly #parts: Blob[] = [];
  #buffer = new Uint8Array();
  #used = 0;
  #size = 0;

  constructor(readonly name: string) {}

  expect(size: number): void {
    this.#size = size;
  }

  write(bytes: Uint8Array): void {
    this.#append(bytes.length, (part, done) => {
      part.set(bytes.subarray(done, done + part.length));
    });
  }

  copy(source: Source, offset: number, size: number): void {
    if (source.blob) {
      this.#flush();
      this.#parts.push(source.blob.slice(offset, offset + size));
    } else {
      this.#append(size, (part, done) => {
        source.read(offset + done, part);
      });
    }
  }

  /** A browser that is short of space, or whose file has changed, makes a Blob all the same, but cannot read it. */
  async take(): Promise<Blob> {
    this.#flush();
    const largest = this.#parts.reduce((a, b) => (b.size > a.size ? b : a), new Blob());
    try {
      const blob = new Blob(this.#parts, { type: "application/octet-stream" });
      if (blob.size !== this.#size) throw new Error(`it has ${String(blob.size)} of ${String(this.#size)} bytes`);
      for (const end of [blob.slice(-1), largest.slice(-1)].filter(({ size }) => size > 0)) {
        if ((await end.arrayBuffer()).byteLength === 0) throw new Error("it ends early");
      }
      return blob;
    } catch (error) {
      throw new GraphlatheError({
        message: `cannot make the file ${JSON.stringify(this.name)}`,
        cause: `the input has changed, or there is no room for so large a Blob (${String(error)})`,
        remedy: "load the model again, outside a private window, or use the command",
      });
    }
  }

  #append(size: number, fill: (part: Uint8Array, done: number) => void): void {
    if (this.#buffer.length === 0) this.#buffer = new Uint8Array(Math.min(this.#size || PIECE, PIECE));
    for (let done = 0; done < size;) {
      const part = this.#buffer.subarray(this.#used, this.#used + size - done);
      fill(part, done);
      done += part.length;
      this.#used += part.length;
      if (this.#used === this.#buffer.length) this.#flush();
    }
  }

  #flush(): void {
    if (this.#used > 0) this.#parts.push(new Blob([this.#buffer.subarray(0, this.#used)]));
    this.#used = 0;
  }
}
