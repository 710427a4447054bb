// What each page of the manual runs. Its text and navigation need none of it.
import "../live/lathe-graph.js";

import { registerServiceWorker } from "../offline.js";
import { startSearchBox } from "./search-box.js";

function find<T extends Element>(selector: string, kind: new () => T): T {
  const element = document.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

function addCopyButton(code: Element): void {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
  button.addEventListener("click", () => {
    void navigator.clipboard.writeText(code.textContent).then(() => (button.textContent = "Copied"));
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  code.after(button);
}

const home = new URL(find("#home", HTMLAnchorElement).href);
startSearchBox(find("search", HTMLElement), find("#query", HTMLInputElement), find("#results", HTMLElement), home);
registerServiceWorker(new URL("..", home));

// Only a page served over HTTPS or from this machine may write to the clipboard.
if (isSecureContext) document.querySelectorAll(".code pre").forEach(addCopyButton);

const contents = find("#contents", HTMLElement);
const current = contents.querySelector<HTMLElement>("[aria-current]");
if (current && current.offsetTop > contents.clientHeight * 0.8) contents.scrollTop = current.offsetTop / 2;
