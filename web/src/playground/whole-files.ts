// What must hold before a result is saved.
import { Refusal } from "../problem.js";

/**
 * Rejects unless the browser can still read each file to its end. A result is made of slices of the user's files and of
 * new bytes. It has its full size even when those files have since changed, or the new bytes found no room.
 */
export async function requireWhole(files: File[]): Promise<void> {
  for (const file of files.filter(({ size }) => size > 0)) {
    const end = await file
      .slice(-1)
      .arrayBuffer()
      .catch(() => undefined);
    if (end?.byteLength === 1) continue;
    throw new Refusal({
      message: `the browser cannot give all of ${JSON.stringify(file.name)}, so nothing was saved`,
      cause: "the model's files have changed since they were opened, or the browser has no room for the new weights",
      remedy: "open the model again, or use the command line",
    });
  }
}
