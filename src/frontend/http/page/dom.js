// Elements are built from text nodes only, so nothing that the server sends is ever read as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} label
 * @param {() => unknown} act
 */
export function button(label, act, className = "") {
  const made = element("button", className, label);
  made.type = "button";
  made.addEventListener("click", act);
  return made;
}

/**
 * @param {string} href
 * @param {Node | string} content
 */
export function link(href, content) {
  return Object.assign(element("a", "", content), { href });
}

/**
 * A moment in the reader's own time zone, as briefly as tells it from others.
 * @param {string} moment In RFC 3339.
 */
export function when(moment, isWhole = false) {
  const [date, now] = [new Date(moment), new Date()];
  const whole = date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  /** @type {Intl.DateTimeFormatOptions} */
  const parts = date.toDateString() === now.toDateString() ? { timeStyle: "short" } : { day: "numeric", month: "short", year };
  const text = isWhole ? whole : date.toLocaleString(undefined, parts);
  return Object.assign(element("time", "", text), { dateTime: moment, title: whole });
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no #${id}.`);
  return found;
}

export function isTouched() {
  return matchMedia("(pointer: coarse)").matches;
}

/** @param {unknown} error */
export function reason(error) {
  return error instanceof Error ? error.message : String(error);
}
