// in-page.mjs FEATURE MODEL FOLDER: prints the seconds that the playground takes from being given the model.
import { readFileSync } from "node:fs";

import { open, visit } from "./visit.mjs";

const [feature, path, folder] = process.argv.slice(2);

/** Until Download is ready, with what `choose` sets in that tab. */
const optimizing = (tab, choose) => async (playground) => {
  await playground.status(/Verified/);
  await playground.tab(tab);
  await choose?.(playground);
  await playground.tab("Models");
  return (await open(playground, [path], "first")).ready;
};

const FEATURES = {
  optimize: optimizing("Models"),
  import: optimizing("Models"),
  infer: optimizing("Options", async (playground) => {
    await playground.click("None");
    await playground.page.waitForSelector("input[name=infer-shapes]:not(:checked)");
    await playground.page.click("input[name=infer-shapes]");
  }),
  fp16: optimizing("Options", ({ page }) => page.select("[aria-label=Precision]", "fp16")),
  rule: optimizing("Rules", (playground) =>
    playground.write("Rules", readFileSync(new URL("rule.mjs", import.meta.url), "utf8")),
  ),
  draw: async (playground) => (await open(playground, [path], "first")).first,
  // The page compares only a model with its result, so this includes optimizing.
  async compare(playground) {
    await open(playground, [path], "first");
    await playground.status(/Verified/);
    return playground.page.evaluate("performance.now() - moments.opened");
  },
};

console.log((await visit(folder, FEATURES[feature])) / 1000);
