// Uses <lathe-diff> as a person would, and reads from its panes where the canvas has put things.
import assert from "node:assert/strict";

import { until } from "./playground.mjs";

/** @typedef {"before" | "after"} Side */

export class Graph {
  /** @param {import("puppeteer-core").Page} page */
  constructor(page) {
    this.page = page;
  }

  /**
   * @param {string} selector Within the element.
   */
  async find(selector) {
    const element = await this.page.waitForSelector(`lathe-diff >>> ${selector}`);
    assert(element);
    return element;
  }

  /** @param {Side} side */
  async view(side) {
    return (await this.find(`.${side}`)).toElement("lathe-view");
  }

  async drawn() {
    await this.page.waitForSelector("lathe-diff[state=drawn]");
  }

  /**
   * Clicks the button of this name, and waits for what it draws.
   * @param {Side | "timeline" | "details"} part
   * @param {string} name
   */
  async click(part, name) {
    const host = part === "timeline" || part === "details" ? `lathe-${part}` : `.${part}`;
    await (await this.find(`${host} >>> button[aria-label="${name}"]`)).click();
    await this.drawn();
  }

  /**
   * Waits until the element's text, with single spaces, matches.
   * @param {string} selector
   * @param {RegExp} pattern
   */
  shows(selector, pattern) {
    const read = async () => {
      const element = await this.find(selector);
      const text = await element.evaluate((found) => /** @type {HTMLElement} */ (found).innerText);
      return text.replace(/\s+/g, " ").trim();
    };
    return until(read, (text) => pattern.test(text));
  }

  /** @param {Side} side */
  async camera(side) {
    return (await this.view(side)).evaluate((view) => view.camera);
  }

  /**
   * Each box with its mark and its place in the window.
   * @param {Side} side
   */
  async boxes(side) {
    return (await this.view(side)).evaluate((view) => {
      const { scene, area } = view;
      return (scene?.boxes ?? []).map((box) => {
        const { x, y, width } = view.locate(box.key) ?? new DOMRect();
        const isInView = box.y >= area.y && box.y < area.y + area.height && box.x < area.x + area.width;
        const { key, title, kind } = box;
        const isSelected = key === view.selected;
        return { key, title, kind, mark: scene?.marks.get(box), x: x + width / 2, y, isInView, isSelected };
      });
    });
  }

  /**
   * The ops of the nodes, each with the first letter of its mark after a colon.
   * @param {Side} side
   */
  async ops(side) {
    const nodes = (await this.boxes(side)).filter(({ kind }) => kind === "node");
    return nodes.map(({ title, mark }) => (mark ? `${title}:${mark.charAt(0)}` : title)).join(" ");
  }

  /** @param {Side} side */
  async selected(side) {
    return (await this.boxes(side)).find(({ isSelected }) => isSelected);
  }

  /**
   * Clicks the title of the first box that has it, or `offset` pixels of the drawing beside its middle.
   * @param {Side} side
   * @param {string} title
   */
  async select(side, title, offset = 0) {
    await this.rest(side);
    const box = (await this.boxes(side)).find((candidate) => candidate.title === title);
    assert(box?.isInView, `${title} is not in view`);
    const { scale } = await this.camera(side);
    await this.page.mouse.click(box.x + offset * scale, box.y + 13 * scale);
  }

  /**
   * Waits until the canvas has stopped moving, and returns its picture.
   * @param {Side} side
   */
  async rest(side) {
    const canvas = await this.find(`.${side} >>> canvas.graph`);
    const picture = () =>
      canvas.evaluate(async (element) => {
        await new Promise(requestAnimationFrame);
        return /** @type {HTMLCanvasElement} */ (element).toDataURL();
      });
    const [last] = await until(
      async () => [await picture(), await picture()],
      ([first, second]) => first === second,
    );
    return last;
  }

  /**
   * The red, green and blue of the canvas at a point of the window.
   * @param {Side} side
   * @param {{ x: number, y: number }} point
   */
  async colourAt(side, point) {
    return (await this.find(`.${side} >>> canvas.graph`)).evaluate((element, { x, y }) => {
      const { left, top } = element.getBoundingClientRect();
      const context = /** @type {HTMLCanvasElement} */ (element).getContext("2d");
      return [...(context?.getImageData(x - left, y - top, 1, 1).data.slice(0, 3) ?? [])];
    }, point);
  }

  /** @param {string} selector */
  async middleOf(selector) {
    const bounds = await (await this.find(selector)).boundingBox();
    assert(bounds);
    return { x: Math.round(bounds.x + bounds.width / 2), y: Math.round(bounds.y + bounds.height / 2) };
  }
}
