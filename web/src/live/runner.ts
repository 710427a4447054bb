// The heavy half of a live graph, which is loaded when the first one comes near the screen.
import "../graph/diff.js";

import type { Report } from "graphlathe";

import { Engine } from "../engine/engine.js";
import { Session } from "../engine/session.js";
import type { Settings } from "../settings.js";
import { toFragment } from "../share.js";

export interface Run {
  session: Session;
  report: Report;
  /** The model as text, unless it is a file that is too large for that or has no such form. */
  text?: string;
  /** Opens the same in the playground beside this script, if a link can hold it. */
  link?: URL;
}

// This module is loaded on demand, which makes it a file of the site's `assets` folder.
const PLAYGROUND = new URL(/* @vite-ignore */ "../index.html", import.meta.url);
// Text takes several times the bytes of the weights.
const LARGEST_EDITABLE_FILE = 100_000;

// The one worker of all graphs of a page.
const engine = new Engine();

async function textOf(model: string | File, session: Session): Promise<string | undefined> {
  if (typeof model === "string") return model;
  return model.size > LARGEST_EDITABLE_FILE ? undefined : session.text().catch(() => undefined);
}

/** The caller closes the session. */
export async function run(model: string | File, settings: Settings, name?: string): Promise<Run> {
  const session = new Session(engine, { model, settings });
  try {
    const { report } = await session.optimize();
    const text = await textOf(model, session);
    const fragment = text && (await toFragment({ model: text, options: settings, name }).catch(() => undefined));
    return { session, report, text, link: fragment ? new URL(fragment, PLAYGROUND) : undefined };
  } catch (error) {
    session.close();
    throw error;
  }
}
