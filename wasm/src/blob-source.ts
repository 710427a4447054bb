// A source over a Blob in a worker, which is never read whole.
import type { Source } from "./host.js";

/** A `FileReaderSync`. */
export interface BlobReader {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

// A read takes a millisecond however short it is. So scattered reads, as of the headers and samples of weights, take
// whole blocks, which are kept for the next pass; and reads that follow each other grow to megabytes.
const BLOCK = 1 << 15;
const MOST_BLOCKS = 512;
const LONGEST_GUESS = 1 << 22;
const LONGEST_READ = 1 << 24;

export class BlobSource implements Source {
  readonly size: number;
  readonly #reader: BlobReader;
  /** By where they start, oldest first. */
  readonly #blocks = new Map<number, Uint8Array>();
  /** The last read, and what has not been used of it. */
  #last = { start: 0, end: 0, unused: new Uint8Array() };

  constructor(
    readonly name: string,
    readonly blob: Blob,
    reader: BlobReader,
  ) {
    this.size = blob.size;
    this.#reader = reader;
  }

  read(offset: number, target: Uint8Array): void {
    for (let done = 0; done < target.length;) {
      const part = this.#from(offset + done, target.length - done);
      if (part.length === 0) throw new Error("the file ends early");
      target.set(part, done);
      done += part.length;
    }
  }

  /** Some or all of the `wanted` bytes at `position`. */
  #from(position: number, wanted: number): Uint8Array {
    const within = position % BLOCK;
    const block = wanted <= BLOCK && this.#blocks.get(position - within);
    if (block) return block.subarray(within, within + wanted);
    if (position >= this.#last.end || position < this.#last.end - this.#last.unused.length) {
      this.#fetch(position - within, within + wanted);
    }
    const { end, unused } = this.#last;
    const skipped = unused.length - (end - position);
    // A model may have a thousand files, so each lets go of what it has given.
    if (position + wanted >= end) this.#last.unused = new Uint8Array();
    return unused.subarray(skipped, skipped + wanted);
  }

  #fetch(start: number, wanted: number): void {
    const last = this.#last;
    const goesOn = start === last.end && wanted <= LONGEST_GUESS / 8;
    const guess = goesOn ? Math.min(2 * (last.end - last.start), LONGEST_GUESS) : 0;
    const size = Math.ceil(Math.min(Math.max(wanted, guess), LONGEST_READ) / BLOCK) * BLOCK;
    const bytes = new Uint8Array(this.#reader.readAsArrayBuffer(this.blob.slice(start, start + size)));
    this.#last = { start, end: start + bytes.length, unused: bytes };
    if (size > 2 * BLOCK) return;
    for (let at = 0; at < bytes.length; at += BLOCK) this.#blocks.set(start + at, bytes.subarray(at, at + BLOCK));
    for (const oldest of this.#blocks.keys()) {
      if (this.#blocks.size <= MOST_BLOCKS) break;
      this.#blocks.delete(oldest);
    }
  }
}
