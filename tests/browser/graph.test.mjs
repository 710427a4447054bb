// The graph in the playground: its marks, the details of a node, the timeline, and ways to move about.
import assert from "node:assert/strict";
import { test } from "node:test";

import { assertAccessible } from "./axe.mjs";
import { isChromium } from "./browser.mjs";
import { Graph } from "./graph.mjs";
import { transformerText } from "./models.mjs";
import { HEADER, openPlayground, until } from "./playground.mjs";

const SMALL = `${HEADER}
  small (float[N,2,3] x) => (double[N,4,2] y) <float[3,4] w = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0}> {
    m = MatMul (x, w)
    same = Identity (m)
    r = Relu (same)
    again = Identity (r)
    t = Transpose <perm = [1, 0, 2]> (again)
    u = Transpose <perm = [1, 2, 0]> (t)
    y = Cast <to = 11> (u)
  }`;

const HOSTILE = "<img src=x onerror=alert(1)>";

const NESTED = `${HEADER}
  nested (float[N] "${HOSTILE}", bool c) => (float[N] y) {
    y = If (c) <then_branch = t () => (float[N] a) { a = Sin ("${HOSTILE}") },
                else_branch = e () => (float[N] b) { b = Cos ("${HOSTILE}") }>
  }`;

/**
 * @param {number | undefined} actual
 * @param {number | undefined} expected
 */
function assertNear(actual, expected) {
  assert(Math.abs(Number(actual) - Number(expected)) < 1, `${String(actual)} is not near ${String(expected)}`);
}

test("the graph", async (t) => {
  const { playground, page } = await openPlayground(t);
  const graph = new Graph(page);
  const { keyboard, mouse } = page;
  let opened = 0;
  const open = async (/** @type {string} */ text) => {
    const name = `model${String(++opened)}`;
    await playground.drop(`${name}.onnxtxt`, text);
    await playground.status(new RegExp(`${name}.*Verified`));
    await playground.drawn();
    return name;
  };
  const caption = (/** @type {RegExp} */ pattern) => graph.shows("lathe-timeline >>> p", pattern);
  const details = (/** @type {RegExp} */ pattern) => graph.shows("lathe-details >>> .body", pattern);
  const focus = async () => (await graph.find(".before >>> canvas.graph")).focus();

  await t.test("marks what was removed, added and changed", async () => {
    await open(SMALL);
    assert.equal(await graph.ops("before"), "MatMul Identity:r Relu:c Identity:r Transpose:r Transpose:r Cast:c");
    assert.equal(await graph.ops("after"), "MatMul Relu:c Transpose:a Cast:c");
    await graph.shows(".before >>> .legend", /^−4 removed ~2 changed$/);
    assert((await graph.boxes("before")).every(({ isInView }) => isInView));
  });

  await t.test("marks a reader of a Constant node that becomes an initializer only at that rewrite", async () => {
    await open(
      `${HEADER} g (float[N] x) => (float[N] y) { k = Constant <value_float = 3.0> () n = Identity (x) s = Sin (n) y = Pow (k, s) }`,
    );
    assert.equal(await graph.ops("after"), "Sin:c Pow");
    await (await graph.find("lathe-timeline >>> select")).select("fold-constants (1)");
    await graph.drawn();
    assert.match(await graph.ops("after"), /Pow:c$/);
  });

  await t.test("paints its boxes, and follows a change of theme", async () => {
    await open(SMALL);
    const [, product] = await graph.boxes("before");
    assert(product);
    const colour = () => graph.colourAt("before", { x: product.x, y: product.y + 3 });
    await until(colour, ([red = 0, , blue = 0]) => red > 200 && blue > red);
    await page.$eval("lathe-diff", (diff) => {
      diff.style.setProperty("--surface", "black");
    });
    await until(colour, ([red = 255, , blue = 0]) => red < 50 && blue > red);
  });

  await t.test("tells a node's weights, its past, and why a rule declined it", async () => {
    await open(SMALL);
    await graph.select("before", "MatMul");
    await details(/A x float\[N,2,3\] from x B w float\[3,4\] .* min 0 max 11 mean 5.5 std 3.452 zeros 8.33%/);
    await graph.select("after", "Cast");
    await details(/attributes to double .*declined .*drop-same-type-cast/i);
    await graph.select("after", "Transpose");
    await details(/Added by merge-transposes in rewrite 3 .*perm \[0, 2, 1\]/);
    await graph.select("before", "Identity");
    await details(/Removed by drop-identity in rewrite 1 − same = Identity \(m\)/);
    await assertAccessible(page);

    await (await graph.find("lathe-details >>> .links button")).click();
    assert.equal((await graph.selected("after"))?.title, "MatMul");
    await graph.select("before", "Identity");
    await (await graph.find("lathe-details >>> p > .link")).click();
    await caption(/^drop-identity rewrite 1 of 3/);
    await graph.click("details", "Close the details");
    assert.equal(await page.$("lathe-diff >>> lathe-details"), null);
  });

  await t.test("steps through rewrites and passes, both ways", async () => {
    await open(SMALL);
    await caption(/^3 rewrites in 2 passes$/);
    const [input] = await graph.boxes("after");
    await graph.click("timeline", "Next rewrite");
    await caption(/^drop-identity rewrite 1 of 3 · at same$/);
    assert.equal(await graph.ops("before"), "MatMul Identity:r Relu:c Identity Transpose Transpose Cast");
    assert.equal(await graph.ops("after"), "MatMul Relu:c Identity Transpose Transpose Cast");
    await graph.click("timeline", "Next pass");
    await caption(/^merge-transposes rewrite 3 of 3/);
    assert.equal(await graph.ops("before"), "MatMul Relu Transpose:r Transpose:r Cast:c");
    await graph.click("timeline", "Previous rewrite");
    await caption(/rewrite 2 of 3/);
    await graph.click("timeline", "Previous pass");
    await caption(/2 rewrites · pass 1 of 2$/);
    assert.equal(await graph.ops("after"), "MatMul Relu:c Transpose:c Transpose Cast");
    const [still] = await graph.boxes("after");
    assertNear(still?.x, input?.x);
    assertNear(still?.y, input?.y);

    await (await graph.find("lathe-timeline >>> input")).focus();
    await keyboard.press("End");
    await caption(/rewrite 3 of 3/);
    await (await graph.find("lathe-timeline >>> select")).select("All passes");
    await caption(/^3 rewrites/);
    await graph.drawn();
    assert.equal(await graph.ops("after"), "MatMul Relu:c Transpose:a Cast:c");
  });

  await t.test("is walked with the keys, and speaks of each node", async () => {
    await open(SMALL);
    await focus();
    for (let i = 0; i < 3; i++) await keyboard.press("ArrowDown");
    await graph.shows(".before >>> p[aria-live]", /^Identity; removed; reads MatMul; read by Relu$/);
    await keyboard.press("ArrowUp");
    assert.equal((await graph.selected("before"))?.title, "MatMul");
    await keyboard.press("End");
    await graph.shows(".before >>> p[aria-live]", /^output y; reads Cast$/);
    await keyboard.press("Escape");
    assert.equal(await graph.selected("before"), undefined);
  });

  await t.test("opens and closes subgraphs, and exports what it shows, with names as text", async () => {
    const name = await open(NESTED);
    const exported = async () => {
      const [file] = await playground.saves(() => graph.click("after", "Export SVG"), `${name}.after.svg`);
      return page.evaluate((svg) => {
        const parsed = new DOMParser().parseFromString(svg, "image/svg+xml");
        return [...parsed.querySelectorAll("text.title, img, parsererror")].map((text) => text.textContent);
      }, String(file));
    };
    assert.deepEqual(await exported(), [HOSTILE, "c", "If", HOSTILE, "Sin", "a", HOSTILE, "Cos", "b", "y"]);
    await graph.select("before", HOSTILE);
    await graph.shows("lathe-details >>> h2", new RegExp(`^<img src=x onerror=alert\\(1\\)>$`));

    await graph.select("before", "If", -26);
    await graph.drawn();
    assert.equal(await graph.ops("after"), "If");
    assert.deepEqual(await exported(), [HOSTILE, "c", "If", "y"]);
    await graph.select("before", "If");
    await keyboard.press("Enter");
    await graph.drawn();
    assert.equal(await graph.ops("before"), "If Sin Cos");
  });

  await t.test("opens a large graph at its top, and pans and zooms both panes", async () => {
    await open(transformerText(10));
    const first = await graph.camera("before");
    assert(first.scale > 0.6);
    assert((await graph.boxes("before"))[0]?.isInView);
    const picture = await graph.rest("before");

    const { x, y } = await graph.middleOf(".before >>> canvas.graph");
    await mouse.move(x, y);
    await mouse.down();
    await mouse.move(x + 40, y - 200, { steps: 4 });
    await mouse.up();
    const dragged = await graph.camera("before");
    assertNear(dragged.x, first.x - 40 / first.scale);
    assertNear(dragged.y, first.y + 200 / first.scale);
    assert((await graph.camera("after")).y > first.y);
    assert.notEqual(await graph.rest("before"), picture);
    assert.equal(await graph.selected("before"), undefined);

    await mouse.wheel({ deltaY: 120 });
    await until(async () => (await graph.camera("before")).y > dragged.y);
    await keyboard.down("Control");
    await mouse.wheel({ deltaY: -120 });
    await keyboard.up("Control");
    await until(async () => (await graph.camera("after")).scale > first.scale);

    await (await graph.find(".linking button")).click();
    const unlinked = await graph.camera("after");
    await graph.click("before", "Fit the graph");
    assert((await graph.boxes("before")).every(({ isInView }) => isInView));
    assert.deepEqual(await graph.camera("after"), unlinked);
  });

  await t.test("goes where the minimap is pressed, and to what is searched for", async () => {
    await open(transformerText(10));
    const { x, y } = await graph.middleOf(".before >>> .minimap");
    await mouse.click(x, y);
    const boxes = await graph.boxes("before");
    const share = boxes.findIndex(({ isInView }) => isInView) / boxes.length;
    assert(share > 0.35 && share < 0.6, String(share));

    await graph.click("before", "Search");
    await keyboard.type("softmax");
    await graph.shows(".before >>> .search", /^10 matches$/);
    await (await graph.find(".before >>> input")).click({ count: 3 });
    await keyboard.type("shares_8");
    await keyboard.press("Enter");
    await graph.shows(".before >>> .search", /^1 of 1$/);
    await details(/output.* shares_8 float\[batch,2,seq,seq\]/i);
    for (const side of /** @type {const} */ (["before", "after"])) {
      const found = await graph.selected(side);
      assert(found?.title === "Softmax" && found.isInView, side);
    }
    await assertAccessible(page);
  });

  await t.test("brings a rewrite far down a large graph into view", async () => {
    await open(transformerText(10));
    for (const name of ["Next pass", "Next pass", "Previous rewrite"]) await graph.click("timeline", name);
    for (const side of /** @type {const} */ (["before", "after"])) {
      const boxes = await graph.boxes(side);
      assert(
        boxes.some(({ mark, isInView }) => mark && isInView),
        side,
      );
      assert(!boxes[0]?.isInView);
    }
  });

  await t.test("leaves the wheel to the page when it is compact", async () => {
    await open(SMALL);
    const canvas = await graph.find(".before >>> canvas.graph");
    const takes = (/** @type {boolean} */ ctrlKey) =>
      canvas.evaluate(
        (element, ctrlKey) => !element.dispatchEvent(new WheelEvent("wheel", { ctrlKey, cancelable: true })),
        ctrlKey,
      );
    assert.equal(await takes(false), true);
    await page.$eval("lathe-diff", (diff) => (diff.compact = true));
    assert.deepEqual([await takes(false), await takes(true)], [false, true]);
    assert.equal(await canvas.evaluate((element) => getComputedStyle(element).touchAction), "pan-y");
  });

  await t.test("shows one graph at a time on a phone", async () => {
    await page.setViewport({ width: 390, height: 800, hasTouch: false });
    await open(SMALL);
    const isShown = async (/** @type {"before" | "after"} */ side) => (await graph.view(side)).isVisible();
    assert.deepEqual([await isShown("before"), await isShown("after")], [false, true]);
    await (await graph.find(".tabs button")).click();
    assert.deepEqual([await isShown("before"), await isShown("after")], [true, false]);
  });

  await t.test("zooms with two fingers", { skip: !isChromium && "Firefox is driven without touch" }, async () => {
    const { scale } = await graph.camera("before");
    const { x, y } = await graph.middleOf(".before >>> canvas.graph");
    const [left, right] = [await page.touchscreen.touchStart(x - 30, y), await page.touchscreen.touchStart(x + 30, y)];
    await left.move(x - 60, y);
    await right.move(x + 60, y);
    await until(async () => Math.abs((await graph.camera("before")).scale / scale - 2) < 0.01);
    await left.end();
    await right.end();
  });
});
