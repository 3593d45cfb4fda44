// The globals of a browser that plotly.js expects, and the entry point that the host calls.

/* global Plotly */

import { inherited } from "./geometry.js";
import { svgOf } from "./markup.js";
import { Element, Style, document } from "./nodes.js";

function ignore() {}

/**
 * @param {unknown} value
 * @returns {unknown}
 */
function structuredClone(value) {
  if (Array.isArray(value)) return value.map(structuredClone);
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, structuredClone(item)]));
}

/**
 * @param {string} figure A Plotly figure, as JSON.
 * @returns {Promise<string>} Its SVG.
 */
async function drawFigure(figure) {
  const { data, layout } = JSON.parse(figure);
  const chart = document.body.appendChild(document.createElement("div"));
  try {
    await Plotly.newPlot(chart, data, layout, { staticPlot: true });
    return svgOf(chart);
  } finally {
    chart.remove();
  }
}

Object.assign(globalThis, {
  window: globalThis,
  self: globalThis,
  document,
  Element,
  HTMLElement: Element,
  CSSStyleDeclaration: Style,
  DOMParser: class {},
  navigator: { userAgent: "" },
  location: { href: "" },
  console: { log: ignore, warn: ignore, error: ignore, trace: ignore },
  getComputedStyle: (/** @type {Element} */ element) => ({
    getPropertyValue: (/** @type {string} */ name) => inherited(element, name),
  }),
  matchMedia: () => ({ matches: false }),
  structuredClone,
  // A still picture has no events and no animation, so nothing waits on these.
  addEventListener: ignore,
  removeEventListener: ignore,
  setTimeout: ignore,
  clearTimeout: ignore,
  requestAnimationFrame: ignore,
  drawFigure,
});
