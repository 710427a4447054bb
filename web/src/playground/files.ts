// Turns what was dropped or chosen, folders included, into models with their data files.
import { formatBytes } from "../format.js";
import { MODEL_SUFFIX, type Source } from "./source.js";

/** Files by their paths, with `/` between folders. */
export type FileSet = Map<string, File>;

export function chosenFiles(files: FileList | null): FileSet {
  return new Map(Array.from(files ?? [], (file) => [file.webkitRelativePath || file.name, file]));
}

async function addFolder(folder: FileSystemDirectoryEntry, files: FileSet): Promise<void> {
  const reader = folder.createReader();
  // Each call gives some of the entries, and the last gives none.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>(reader.readEntries.bind(reader));
    if (entries.length === 0) return;
    const visits = entries.map(async (entry) => {
      if (entry.isDirectory) return addFolder(entry as FileSystemDirectoryEntry, files);
      const file = await new Promise<File>((entry as FileSystemFileEntry).file.bind(entry));
      files.set(entry.fullPath.slice(1), file);
    });
    // What cannot be read, such as a broken link, is an error only if the model asks for it.
    await Promise.allSettled(visits);
  }
}

export async function droppedFiles(transfer: DataTransfer): Promise<FileSet> {
  const files: FileSet = new Map();
  // The items can be read only until the first `await`.
  const visits = Array.from(transfer.items, async (item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) await addFolder(entry as FileSystemDirectoryEntry, files);
    else if (file) files.set(file.name, file);
  });
  await Promise.all(visits);
  return files;
}

function toSource([path, file]: [string, File], files: FileSet): Source {
  const folder = path.slice(0, path.lastIndexOf("/") + 1);
  const beside = [...files].filter(([other]) => other !== path && other.startsWith(folder));
  return {
    name: file.name,
    note: formatBytes(file.size) + (folder && ` in ${folder}`),
    content: file,
    dataFiles: Object.fromEntries(beside.map(([other, data]) => [other.slice(folder.length), data])),
  };
}

/** The models among `files`, those with the shortest paths first. */
export function modelsIn(files: FileSet): Source[] {
  const all = [...files].sort(([a], [b]) => a.length - b.length || a.localeCompare(b));
  const models = all.filter(([path]) => MODEL_SUFFIX.test(path));
  // Without a known suffix the core still tells the format, or says what the file is instead.
  return (models.length > 0 ? models : all.slice(0, 1)).map((entry) => toSource(entry, files));
}
