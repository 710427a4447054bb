// Removes the command's temporary files when a signal terminates it.
//
// Node.js calls signal listeners only from its event loop, and a signal that has a listener no longer terminates the
// process. So listeners exist only while temporary files do, and the core then suspends itself after each write.
import { rmSync } from "node:fs";

import type { System } from "./host.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Returns `base` with its temporary files tracked, and the function that the core awaits after each write. */
export function removeTemporariesOnSignal(base: System): { system: System; processSignals: () => Promise<void> } {
  const temporaryPaths = new Set<string>();
  let isListening = false;

  function setListening(listens: boolean): void {
    if (listens === isListening) return;
    isListening = listens;
    for (const signal of SIGNALS) process[listens ? "on" : "off"](signal, terminate);
  }

  function terminate(signal: NodeJS.Signals): void {
    for (const path of temporaryPaths) rmSync(path, { force: true });
    // Sent again, so that the parent sees which signal terminated the process.
    setListening(false);
    process.kill(process.pid, signal);
  }

  async function processSignals(): Promise<void> {
    if (!isListening) return;
    // The second turn polls for signals, even if the first began after the event loop's poll phase.
    await new Promise(setImmediate);
    await new Promise(setImmediate);
    setListening(temporaryPaths.size > 0);
  }

  const system: System = {
    ...base,
    createTemporary(path, like) {
      setListening(true);
      const sink = base.createTemporary(path, like);
      if (sink) temporaryPaths.add(path);
      return sink;
    },
    rename(from, to) {
      base.rename(from, to);
      temporaryPaths.delete(from);
    },
    remove(path) {
      temporaryPaths.delete(path);
      base.remove(path);
    },
  };
  return { system, processSignals };
}
