/** Hands a file to the browser as a download. */
export function saveFile(file: File): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  // Following the link takes hold of the file, but not before this task has ended.
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, 60_000);
}
