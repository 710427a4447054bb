// Starts the playground: draws its state whenever that changes, and passes on drops and links.
import { render } from "lit";

import { registerServiceWorker } from "./offline.js";
import { droppedFiles } from "./playground/files.js";
import { Playground } from "./playground/playground.js";
import { pageView } from "./playground/views/page.js";

let isRenderDue = false;

const playground = new Playground(() => {
  if (isRenderDue) return;
  isRenderDue = true;
  queueMicrotask(() => {
    isRenderDue = false;
    render(pageView(playground), document.body);
  });
});

function onFileDrag(type: "dragover" | "dragleave" | "drop", handle?: (transfer: DataTransfer) => unknown): void {
  const listener = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    // An editor would paste the file.
    event.stopPropagation();
    document.body.classList.toggle("dragging", type === "dragover");
    handle?.(event.dataTransfer);
  };
  addEventListener(type, listener, { capture: true });
}

onFileDrag("dragover");
onFileDrag("dragleave");
onFileDrag("drop", async (transfer) => {
  playground.openFiles(await droppedFiles(transfer));
});

addEventListener("hashchange", () => void playground.openLink(location.hash));
void playground.openLink(location.hash);

// Fetching the rest of the site waits for the first graph.
addEventListener(
  "lathe-drawn",
  () => {
    registerServiceWorker(new URL(".", location.href));
  },
  { capture: true, once: true },
);
