// Where elements lie on the page, which plotly.js asks in order to place labels and legends.

/* global textWidth */

/** @import { Element } from "./nodes.js" */
/** @typedef {[number, number]} Point */
/** @typedef {number[]} Matrix The six numbers of an SVG transform. */
/** @typedef {{ x: number, width: number, top: number, bottom: number }} Line */

/** Inter's height above and below the baseline, in em. */
const ASCENT = 0.969;
const DESCENT = 0.241;
const NUMBER = /[-+]?(?:\d*\.\d+|\d+)(?:e[-+]?\d+)?/g;
const IDENTITY = [1, 0, 0, 1, 0, 0];
/** @type {Record<string, number>} */
const ARGUMENTS_OF_COMMAND = { M: 2, L: 2, T: 2, H: 1, V: 1, S: 4, Q: 4, C: 6, A: 7 };

/** @param {string} text */
const numbersIn = (text) => (text.match(NUMBER) ?? []).map(Number);

/**
 * @param {string | undefined} length
 * @param {number} em
 */
function pixels(length, em = 0) {
  if (length === undefined) return 0;
  return (parseFloat(length) || 0) * (length.endsWith("em") ? em : 1);
}

/**
 * A property set on the element or, failing that, on its nearest ancestor.
 * @param {Element | null} element
 * @param {string} name
 */
export function inherited(element, name) {
  for (; element; element = element.parentNode) {
    const value = element.ownProperty(name);
    if (value !== undefined) return value;
  }
  return "";
}

/**
 * @param {Element | null} element
 * @returns {number}
 */
function fontSize(element) {
  if (!element) return 16;
  const size = element.ownProperty("font-size") ?? "100%";
  return size.endsWith("%") ? (fontSize(element.parentNode) * parseFloat(size)) / 100 : parseFloat(size);
}

/**
 * The lines of a text element. A span with an `x` of its own starts a new one.
 * @param {Element} text
 */
export function linesOf(text) {
  /** @type {Line[]} */
  const lines = [];
  let baseline = 0;
  /** @param {Element} span */
  function visit(span) {
    const { x, y, dy } = span.values;
    const size = fontSize(span);
    if (span === text || x !== undefined) {
      lines.push({ x: pixels(x), width: 0, top: Infinity, bottom: -Infinity });
    }
    baseline = (y === undefined ? baseline : pixels(y)) + pixels(dy, size);
    if (span.text) {
      const line = lines[lines.length - 1];
      const weight = inherited(span, "font-weight");
      line.width += textWidth(span.text, weight === "bold" || Number(weight) >= 600) * size;
      line.top = Math.min(line.top, baseline - Math.round(ASCENT * size));
      line.bottom = Math.max(line.bottom, baseline + Math.round(DESCENT * size));
    }
    span.children.forEach(visit);
  }
  visit(text);
  return lines.filter((line) => line.top < line.bottom);
}

/**
 * The end point of each segment of a path. A curve counts as its chord.
 * @param {Element} path
 */
export function cornersOf(path) {
  /** @type {Point[]} */
  const corners = [];
  let [x, y] = [0, 0];
  for (const segment of path.values.d?.match(/[MLTHVSQCA][^MLTHVSQCAZ]*/gi) ?? []) {
    const command = segment[0].toUpperCase();
    const relative = command === segment[0] ? 0 : 1;
    const numbers = numbersIn(segment);
    const count = ARGUMENTS_OF_COMMAND[command];
    for (let end = count; end <= numbers.length; end += count) {
      if (command !== "V") x = relative * x + numbers[end - (command === "H" ? 1 : 2)];
      if (command !== "H") y = relative * y + numbers[end - 1];
      corners.push([x, y]);
    }
  }
  return corners;
}

/**
 * Follows a path for `distance`, or to its end.
 * @param {Element} path
 * @param {number} distance
 */
export function travel(path, distance) {
  const corners = cornersOf(path);
  let [x, y] = corners[0] ?? [0, 0];
  let travelled = 0;
  for (const [nextX, nextY] of corners) {
    const length = Math.hypot(nextX - x, nextY - y);
    const share = length ? Math.min(1, (distance - travelled) / length) : 1;
    x += (nextX - x) * share;
    y += (nextY - y) * share;
    travelled += length * share;
    if (share < 1) break;
  }
  return { x, y, travelled };
}

/**
 * @param {Matrix} outer
 * @param {Matrix} inner
 */
function multiply([a, b, c, d, e, f], [g, h, i, j, k, l]) {
  return [a * g + c * h, b * g + d * h, a * i + c * j, b * i + d * j, a * k + c * l + e, b * k + d * l + f];
}

/**
 * @param {string} operation Such as `rotate(30,10,10)`.
 * @returns {Matrix}
 */
function matrixOf(operation) {
  const numbers = numbersIn(operation);
  const [first = 0, x = 0, y = 0] = numbers;
  if (operation.startsWith("translate")) return [1, 0, 0, 1, first, x];
  if (operation.startsWith("scale")) return [first, 0, 0, numbers[1] ?? first, 0, 0];
  if (operation.startsWith("matrix")) return numbers;
  const cos = Math.cos((first * Math.PI) / 180);
  const sin = Math.sin((first * Math.PI) / 180);
  return [cos, sin, -sin, cos, x - cos * x + sin * y, y - sin * x - cos * y];
}

/**
 * @param {Matrix} matrix
 * @param {Element} element
 */
function transformed(matrix, element) {
  const operations = element.values.transform?.match(/\w+\(.*?\)/g);
  return operations ? operations.map(matrixOf).reduce(multiply, matrix) : matrix;
}

/**
 * @param {Element | null} element
 * @returns {Matrix}
 */
function pageMatrix(element) {
  return element ? transformed(pageMatrix(element.parentNode), element) : IDENTITY;
}

class Bounds {
  left = Infinity;
  top = Infinity;
  right = -Infinity;
  bottom = -Infinity;

  /**
   * @param {Matrix} matrix
   * @param {number} x
   * @param {number} y
   */
  addPoint(matrix, x, y) {
    const pageX = matrix[0] * x + matrix[2] * y + matrix[4];
    const pageY = matrix[1] * x + matrix[3] * y + matrix[5];
    if (pageX < this.left) this.left = pageX;
    if (pageX > this.right) this.right = pageX;
    if (pageY < this.top) this.top = pageY;
    if (pageY > this.bottom) this.bottom = pageY;
  }

  /**
   * @param {Matrix} matrix
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  addRectangle(matrix, x, y, width, height) {
    this.addPoint(matrix, x, y);
    this.addPoint(matrix, x + width, y);
    this.addPoint(matrix, x, y + height);
    this.addPoint(matrix, x + width, y + height);
  }

  /**
   * @param {Matrix} matrix
   * @param {Element} element
   */
  addElement(matrix, element) {
    const { localName, values } = element;
    if (element.ownProperty("display") === "none" || localName === "defs") return;
    if (localName === "text" || localName === "tspan") {
      const anchor = inherited(element, "text-anchor");
      const before = anchor === "end" ? 1 : anchor === "middle" ? 0.5 : 0;
      for (const { x, width, top, bottom } of linesOf(element)) {
        this.addRectangle(matrix, x - before * width, top, width, bottom - top);
      }
    } else if (localName === "path") {
      for (const [x, y] of cornersOf(element)) this.addPoint(matrix, x, y);
    } else if (values.width !== undefined) {
      this.addRectangle(matrix, pixels(values.x), pixels(values.y), pixels(values.width), pixels(values.height));
    } else {
      for (const child of element.children) this.addElement(transformed(matrix, child), child);
    }
  }
}

/**
 * @param {Element} element
 * @param {"page" | "own"} coordinates
 */
export function boundsOf(element, coordinates) {
  const bounds = new Bounds();
  bounds.addElement(coordinates === "page" ? pageMatrix(element) : IDENTITY, element);
  if (bounds.left > bounds.right) bounds.addPoint(IDENTITY, 0, 0);
  const { left, top, right, bottom } = bounds;
  return { x: left, y: top, left, top, right, bottom, width: right - left, height: bottom - top };
}
