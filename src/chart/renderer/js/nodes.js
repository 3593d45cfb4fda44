// As much of the DOM as plotly.js needs to draw a still picture.

import { boundsOf, linesOf, travel } from "./geometry.js";
import { matches, select } from "./selectors.js";

export const SVG = "http://www.w3.org/2000/svg";
export const HTML = "http://www.w3.org/1999/xhtml";
/** @type {string[]} */
const NO_CLASSES = [];

export class Style {
  /** @type {Record<string, string>} */
  values = {};

  /**
   * @param {string} name
   * @param {unknown} value
   */
  setProperty(name, value) {
    if (value === "" || value === null || value === undefined) delete this.values[name];
    else this.values[name] = `${value}`;
  }

  /** @param {string} name */
  removeProperty(name) {
    delete this.values[name];
  }

  /** @param {string} name */
  getPropertyValue(name) {
    return this.values[name] ?? "";
  }

  get cssText() {
    let text = "";
    for (const name in this.values) text += `${name}:${this.values[name]};`;
    return text;
  }

  set cssText(text) {
    this.values = {};
    for (const declaration of text.split(";")) {
      const colon = declaration.indexOf(":");
      if (colon > 0) this.setProperty(declaration.slice(0, colon).trim(), declaration.slice(colon + 1).trim());
    }
  }

  get fontSize() {
    return this.getPropertyValue("font-size");
  }
}

/** A run of text is an element too, named `#text`, so that a node has a single list of children. */
export class Element {
  /** @type {Element | null} */
  parentNode = null;
  /** @type {Element[]} */
  children = [];
  classes = NO_CLASSES;
  /** @type {Record<string, string>} The attributes. */
  values = {};
  /** @type {Style | null} */
  ownStyle = null;
  /** The text that comes before any child. */
  text = "";

  /**
   * @param {string} localName
   * @param {string} namespaceURI
   */
  constructor(localName, namespaceURI) {
    this.localName = localName;
    this.namespaceURI = namespaceURI;
  }

  get nodeName() {
    return this.localName;
  }

  get nodeType() {
    return 1;
  }

  get ownerDocument() {
    return document;
  }

  get childNodes() {
    return this.children;
  }

  /** @returns {Element | null} */
  get firstChild() {
    return this.children[0] ?? null;
  }

  /** @returns {Element | null} */
  get nextSibling() {
    const siblings = this.parentNode?.children ?? [];
    return siblings[siblings.lastIndexOf(this) + 1] ?? null;
  }

  get id() {
    return this.values.id ?? "";
  }

  set id(id) {
    this.values.id = id;
  }

  get style() {
    return (this.ownStyle ??= new Style());
  }

  /** @returns {string} */
  get textContent() {
    return this.children.reduce((text, child) => text + child.textContent, this.text);
  }

  /** @param {unknown} text */
  set textContent(text) {
    for (const child of this.children) child.parentNode = null;
    this.children = [];
    this.text = `${text ?? ""}`;
  }

  /** @param {string} name */
  ownProperty(name) {
    return this.ownStyle?.values[name] ?? this.values[name];
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  setAttribute(name, value) {
    const text = `${value}`;
    if (name === "style") this.style.cssText = text;
    else this.values[name] = text;
    if (name === "class") this.classes = text.split(" ");
  }

  /**
   * @param {string} name
   * @returns {string | null}
   */
  getAttribute(name) {
    return (name === "style" ? this.ownStyle?.cssText : this.values[name]) ?? null;
  }

  /** @param {string} name */
  removeAttribute(name) {
    if (name === "style") this.ownStyle = null;
    else delete this.values[name];
    if (name === "class") this.classes = NO_CLASSES;
  }

  /**
   * @param {string} _namespace
   * @param {string} name
   * @param {unknown} value
   */
  setAttributeNS(_namespace, name, value) {
    this.setAttribute(name, value);
  }

  /**
   * @param {string} _namespace
   * @param {string} name
   */
  removeAttributeNS(_namespace, name) {
    this.removeAttribute(name);
  }

  /** d3 falls back to regular expressions without this. */
  get classList() {
    return new ClassList(this);
  }

  /** @param {Element} child */
  appendChild(child) {
    child.parentNode?.removeChild(child);
    child.parentNode = this;
    this.children.push(child);
    return child;
  }

  /**
   * @param {Element} child
   * @param {Element | null} next
   */
  insertBefore(child, next) {
    if (!next) return this.appendChild(child);
    if (child === next) return child;
    child.parentNode?.removeChild(child);
    child.parentNode = this;
    this.children.splice(this.children.lastIndexOf(next), 0, child);
    return child;
  }

  /** @param {Element} child */
  removeChild(child) {
    const index = this.children.lastIndexOf(child);
    if (index >= 0) this.children.splice(index, 1);
    child.parentNode = null;
    return child;
  }

  remove() {
    this.parentNode?.removeChild(this);
  }

  /** Always deep, which is all that plotly.js asks for. */
  cloneNode() {
    const copy = new Element(this.localName, this.namespaceURI);
    copy.values = { ...this.values };
    copy.classes = this.classes;
    copy.text = this.text;
    if (this.ownStyle) copy.style.values = { ...this.ownStyle.values };
    for (const child of this.children) copy.appendChild(child.cloneNode());
    return copy;
  }

  /**
   * @param {string} selector
   * @returns {Element | null}
   */
  querySelector(selector) {
    return select(this, selector, 1)[0] ?? null;
  }

  /** @param {string} selector */
  querySelectorAll(selector) {
    return select(this, selector, Infinity);
  }

  /** @param {string} selector */
  matches(selector) {
    return matches(this, selector);
  }

  getBBox() {
    return boundsOf(this, "own");
  }

  getBoundingClientRect() {
    return boundsOf(this, "page");
  }

  getComputedTextLength() {
    return linesOf(this).reduce((sum, line) => sum + line.width, 0);
  }

  getTotalLength() {
    return travel(this, Infinity).travelled;
  }

  /** @param {number} distance */
  getPointAtLength(distance) {
    return travel(this, distance);
  }

  /** plotly.js's style sheet is for its buttons and cursors. */
  get sheet() {
    return { insertRule() {}, cssRules: [] };
  }

  addEventListener() {}

  removeEventListener() {}
}

class ClassList {
  /** @param {Element} element */
  constructor(element) {
    this.element = element;
  }

  /** @param {string} name */
  contains(name) {
    return this.element.classes.includes(name);
  }

  /** @param {string} name */
  add(name) {
    const { element } = this;
    if (element.classes.includes(name)) return;
    element.classes = element.classes.concat(name);
    element.values.class = element.classes.join(" ");
  }

  /** @param {string} name */
  remove(name) {
    const { element } = this;
    if (!element.classes.includes(name)) return;
    element.setAttribute("class", element.classes.filter((other) => other !== name).join(" "));
  }
}

/** Heatmaps paint their cells on a canvas. This one keeps them as an SVG image. */
class Canvas extends Element {
  width = 0;
  height = 0;
  fillStyle = "";
  /** @type {string[]} */
  cells = [];

  /** @param {string} kind */
  getContext(kind) {
    return kind === "2d" ? this : null;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  fillRect(x, y, width, height) {
    this.cells.push(`<rect x="${x}" y="${y}" width="${width}" height="${height}" fill="${this.fillStyle}"/>`);
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  createImageData(width, height) {
    return { width, data: new Uint8ClampedArray(width * height * 4) };
  }

  /** @param {{ width: number, data: Uint8ClampedArray }} image */
  putImageData({ width, data }) {
    for (let pixel = 0; pixel * 4 < data.length; pixel++) {
      const [red, green, blue, alpha] = data.subarray(pixel * 4, pixel * 4 + 4);
      this.fillStyle = `rgba(${red},${green},${blue},${alpha / 255})`;
      this.fillRect(pixel % width, Math.floor(pixel / width), 1, 1);
    }
  }

  toDataURL() {
    const size = `width="${this.width}" height="${this.height}"`;
    const svg = `<svg xmlns="${SVG}" ${size} shape-rendering="crispEdges">${this.cells.join("")}</svg>`;
    return `data:image/svg+xml,${encodeURIComponent(svg)}`;
  }
}

class Document extends Element {
  documentElement = this.appendChild(this.createElement("html"));
  head = this.documentElement.appendChild(this.createElement("head"));
  body = this.documentElement.appendChild(this.createElement("body"));
  defaultView = globalThis;

  /** @param {string} name */
  createElement(name) {
    return name === "canvas" ? new Canvas(name, HTML) : new Element(name, HTML);
  }

  /**
   * @param {string} namespace
   * @param {string} name
   */
  createElementNS(namespace, name) {
    return new Element(name, namespace);
  }

  /** @param {string} text */
  createTextNode(text) {
    const node = new Element("#text", SVG);
    node.text = text;
    return node;
  }

  /** @param {string} id */
  getElementById(id) {
    return this.querySelector(`[id="${id}"]`);
  }
}

/** @type {Document} */
export const document = new Document("#document", HTML);
