// What differs between a browser and Node.js, whose entry point replaces these.
import { GraphlatheError } from "./error.js";
import type { System } from "./host.js";

export interface Files {
  /** For saving. */
  system: System;
  /** The file's name, its absolute path, and a system that reads the model's files only while they stay the same. */
  locate(path: string): { name: string; path: string; system: System };
}

export const platform = {
  async readModule(url: URL): Promise<BufferSource> {
    // Not `compileStreaming`, which fails on hosts that serve .wasm files with the wrong type.
    const response = await fetch(url);
    if (!response.ok) throw new Error(`cannot load ${url.href}: status ${String(response.status)}`);
    return response.arrayBuffer();
  },

  files(): Files {
    throw new GraphlatheError({
      message: "paths work only in Node.js",
      remedy: "load a File, a Blob or bytes, and take the Blobs that `save` gives",
    });
  },
};
