// The command's files and terminal in Node.js. Offsets are plain numbers, exact far beyond 4 GiB.
import fs from "node:fs";
import { basename, dirname, format, isAbsolute, parse } from "node:path";

import type { Sink, Source, System } from "./host.js";

// Node.js takes at most 2 GiB in one call.
const LARGEST_TRANSFER = 1 << 30;
// Small enough to stay in the CPU's cache between the read and the write.
const BUFFER_SIZE = 1 << 19;

function hasCode(error: unknown, code: string): boolean {
  return (error as NodeJS.ErrnoException).code === code;
}

function writeAll(file: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) {
    try {
      done += fs.writeSync(file, bytes, done, Math.min(bytes.length - done, LARGEST_TRANSFER));
    } catch (error) {
      // Standard output may be a pipe that does not block and is full for now.
      if (!hasCode(error, "EAGAIN")) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/** `stamp` changes when the file does. */
export function openFile(name: string): Source & { stamp: string } {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const file = fs.openSync(name, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  const status = fs.fstatSync(file);
  if (!status.isFile()) {
    fs.closeSync(file);
    throw new Error(status.isDirectory() ? "Is a directory" : "Not a regular file");
  }
  return {
    name,
    size: status.size,
    stamp: [status.ino, status.size, status.mtimeMs].join(),
    read(offset, target) {
      for (let done = 0; done < target.length;) {
        const count = fs.readSync(file, target, done, Math.min(target.length - done, LARGEST_TRANSFER), offset + done);
        if (count === 0) throw new Error("the file became shorter while it was being read");
        done += count;
      }
    },
    close() {
      fs.closeSync(file);
    },
  };
}

/** Writes whole buffers, so at offsets that are aligned to pages, which the operating system takes fastest. */
function fileSink(name: string, file: number): Sink {
  const buffer = new Uint8Array(BUFFER_SIZE);
  let used = 0;
  let closed = false;
  const append = (size: number, fill: (part: Uint8Array, done: number) => void) => {
    for (let done = 0; done < size;) {
      const part = buffer.subarray(used, Math.min(used + size - done, BUFFER_SIZE));
      fill(part, done);
      done += part.length;
      used = (used + part.length) % BUFFER_SIZE;
      if (used === 0) writeAll(file, buffer);
    }
  };
  return {
    name,
    write(bytes) {
      append(bytes.length, (part, done) => {
        part.set(bytes.subarray(done, done + part.length));
      });
    },
    copy(source, offset, size) {
      append(size, (part, done) => {
        source.read(offset + done, part);
      });
    },
    close() {
      if (closed) return;
      closed = true;
      try {
        writeAll(file, buffer.subarray(0, used));
      } finally {
        fs.closeSync(file);
      }
    },
  };
}

function createTemporary(path: string, like: string): Sink | undefined {
  let file: number;
  try {
    file = fs.openSync(path, "wx");
  } catch (error) {
    if (hasCode(error, "EEXIST")) return undefined;
    throw error;
  }
  if (fs.existsSync(like)) fs.fchmodSync(file, fs.statSync(like).mode & 0o777);
  return fileSink(path, file);
}

export const nodeSystem: System = {
  // Loaded on demand, since few commands ask.
  isStderrTerminal: () => process.getBuiltinModule("node:tty").isatty(2),
  open: openFile,
  openSpecial: (path) => fileSink(path, fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_NOCTTY)),
  createTemporary,
  rename: fs.renameSync,
  link: fs.linkSync,
  remove: fs.unlinkSync,
  makeFolders(path) {
    fs.mkdirSync(path, { recursive: true });
  },

  getStatus(path) {
    // A file index on Windows has 64 bits, which a number would round.
    const status = fs.statSync(path, { bigint: true, throwIfNoEntry: false });
    return (
      status && { isFile: status.isFile(), isDirectory: status.isDirectory(), id: [status.dev, status.ino].join(":") }
    );
  },
  requireWritable(path) {
    fs.accessSync(path, fs.constants.W_OK);
  },
  realPath: (path) => fs.realpathSync.native(path),
  readLink: (path) =>
    fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? fs.readlinkSync(path) : undefined,

  getParentPath: dirname,
  getFileName: basename,
  // Not `join`, which resolves ".." without regard to symbolic links.
  joinPath: (directory, relativePath) => format({ root: parse(directory).root, dir: directory, base: relativePath }),
  isAbsolute,

  writeStream: writeAll,
};
