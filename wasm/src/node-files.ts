// The files of a model that was loaded from a path. A model is never closed, so they are open only while being read.
import { basename, resolve } from "node:path";

import type { Source } from "./host.js";
import { nodeSystem, openFile } from "./node-system.js";
import type { Files } from "./platform.js";

const MOST_OPEN_FILES = 32;

/** Oldest first. */
const opened = new Map<Source, Source>();

function close(source: Source): void {
  opened.get(source)?.close?.();
  opened.delete(source);
}

function hold(source: Source, file: Source): Source {
  for (const oldest of opened.keys()) {
    if (opened.size < MOST_OPEN_FILES) break;
    close(oldest);
  }
  opened.set(source, file);
  // Runs once the call of the core is over.
  queueMicrotask(() => {
    close(source);
  });
  return file;
}

/** `stamps` tells how each file was when it was first opened. */
function reopeningSource(path: string, stamps: Map<string, string>): Source {
  const openSame = () => {
    const file = openFile(path);
    if (!stamps.has(path)) stamps.set(path, file.stamp);
    if (stamps.get(path) === file.stamp) return file;
    file.close?.();
    throw new Error("it has changed since the model was loaded");
  };
  const first = openSame();
  const source: Source = {
    name: path,
    size: first.size,
    read(offset, target) {
      (opened.get(source) ?? hold(source, openSame())).read(offset, target);
    },
    close() {
      close(source);
    },
  };
  hold(source, first);
  return source;
}

export const nodeFiles: Files = {
  system: nodeSystem,
  locate(path) {
    const stamps = new Map<string, string>();
    const system = { ...nodeSystem, open: (name: string) => reopeningSource(name, stamps) };
    return { name: basename(path), path: resolve(path), system };
  },
};
