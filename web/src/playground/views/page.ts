// The whole page: the header, the result, and the tabs beside it.
import { html, nothing, type TemplateResult } from "lit";

import logo from "../../../logo.svg";
import { icon } from "../icons.js";
import { type Playground, type Tab, TABS } from "../playground.js";
import { commandView } from "./command.js";
import { rulesView, textView } from "./editors.js";
import { fileButton, modelsView } from "./models.js";
import { optionsView } from "./options.js";
import { reportView } from "./report.js";
import { showShareDialog } from "./share-dialog.js";
import { stageView } from "./stage.js";
import { statusView } from "./status.js";
import { summaryView } from "./summary.js";

const PANELS: Record<Tab, (playground: Playground) => TemplateResult> = {
  Models: modelsView,
  Text: textView,
  Options: optionsView,
  Rules: rulesView,
  Report: reportView,
};

function header(playground: Playground): TemplateResult {
  return html`<header>
    <h1><img src=${logo} alt="" width="28" height="28" />Graphlathe</h1>
    <p>A smaller model that computes the same. Nothing leaves this tab.</p>
    <a class="button plain" href="./docs/">${icon("book")}<span>Manual</span></a>
    <button class="button plain" @click=${() => showShareDialog(playground)}>${icon("chain")}<span>Share</span></button>
    ${fileButton(playground)}
  </header>`;
}

function tabList(playground: Playground): TemplateResult {
  const hasMark: Partial<Record<Tab, boolean>> = {
    Options: Object.keys(playground.settings).length > 0,
    Rules: playground.rulesState === "on",
  };
  const onKey = (event: KeyboardEvent) => {
    const index = TABS.indexOf(playground.tab);
    const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
    const tab = next === undefined ? undefined : TABS.at(next % TABS.length);
    if (!tab) return;
    event.preventDefault();
    playground.showTab(tab);
    document.getElementById(`tab-${tab}`)?.focus();
  };
  const tabs = TABS.map(
    (tab) =>
      html`<button
        role="tab"
        id="tab-${tab}"
        aria-controls="panel-${tab}"
        aria-selected=${tab === playground.tab}
        tabindex=${tab === playground.tab ? 0 : -1}
        @click=${() => {
          playground.showTab(tab);
        }}
      >
        ${tab}${hasMark[tab] ? html`<span class="mark" role="img" aria-label="in use"></span>` : nothing}
      </button>`,
  );
  return html`<div role="tablist" aria-label="Tools" @keydown=${onKey}>${tabs}</div>`;
}

/** A panel is made when it is first shown, and then kept, so that an editor keeps its history. */
const visited = new Set<Tab>();

function panel(playground: Playground, tab: Tab): TemplateResult {
  if (tab === playground.tab) visited.add(tab);
  return html`<div role="tabpanel" id="panel-${tab}" aria-labelledby="tab-${tab}" ?hidden=${tab !== playground.tab}>
    ${visited.has(tab) ? PANELS[tab](playground) : nothing}
  </div>`;
}

export function pageView(playground: Playground): TemplateResult {
  const { run, tab } = playground;
  return html`${header(playground)}
    <main data-state=${run?.state ?? "loading"}>
      ${statusView(playground)} ${summaryView(playground)} ${stageView(playground)}
    </main>
    <aside aria-label="Tools" data-tab=${tab}>
      ${tabList(playground)} ${TABS.map((each) => panel(playground, each))} ${commandView(playground)}
    </aside>
    <div class="drop-target" aria-hidden="true">
      <p>${icon("open")}<strong>Drop it anywhere</strong>A model with its data files, or its folder</p>
    </div>`;
}
