// The list of conversations and its search. On a narrow screen it is a drawer.

import * as api from "./api.js";
import { button, element, find, link, reason, when } from "./dom.js";

const TYPING_PAUSE_MILLISECONDS = 200;

const sidebar = find("sidebar", HTMLElement);
const menu = find("menu", HTMLButtonElement);
const search = find("search", HTMLInputElement);
const list = find("conversations", HTMLElement);
const status = find("list-status", HTMLElement);

/** Counts requests, so that a slow reply never replaces a later one. */
let latest = 0;
let pause = 0;
/** @type {string | undefined} */
let current;

/**
 * @param {string} name
 * @param {string} [turn] The id of a turn to scroll to.
 */
export function addressOf(name, turn) {
  return `#/conversations/${encodeURIComponent(name)}${turn ? `/${turn}` : ""}`;
}

/** @param {string | undefined} name */
export function mark(name) {
  current = name;
  for (const entry of list.querySelectorAll("a")) entry.ariaCurrent = entry.dataset.name === name ? "page" : null;
}

/** @param {ConversationEntry} entry */
function item({ name, title, turns, last_asked_at, found }) {
  const made = link(addressOf(name, found?.id), element("span", "title", title || "A file"));
  if (found?.question && found.question !== title) made.append(element("span", "found", `↳ ${found.question}`));
  made.append(element("span", "note", when(last_asked_at), turns > 1 ? ` · ${turns} questions` : ""));
  made.dataset.name = name;
  made.title = title;
  return element("li", "", made);
}

/** @param {number} [before] Where to go on from, to add to the list. */
export async function refresh(before) {
  const [request, words] = [++latest, search.value.trim()];
  try {
    const { conversations, next, partial } = await api.conversations(words, before);
    if (request !== latest) return;
    if (before === undefined) list.replaceChildren();
    const listed = new Set(Array.from(list.querySelectorAll("a"), (entry) => entry.dataset.name));
    list.append(...conversations.filter(({ name }) => !listed.has(name)).map(item));
    mark(current);
    const none = words ? "No conversation has those words." : "Your conversations will be listed here.";
    status.replaceChildren(
      element("p", "note", list.hasChildNodes() ? "" : none),
      element("p", "note", partial ? "Older conversations are still being indexed, so some may be missing." : ""),
      next === null ? "" : button("Show older", () => refresh(next), "link"),
    );
  } catch (error) {
    if (request !== latest) return;
    status.replaceChildren(element("p", "trouble", reason(error)), button("Try again", () => refresh(before), "link"));
  }
}

export function clear() {
  latest++;
  clearTimeout(pause);
  search.value = "";
  list.replaceChildren();
  status.replaceChildren();
  setOpen(false);
}

/** @param {boolean} isOpen */
export function setOpen(isOpen) {
  if (isOpen === isDrawerOpen()) return;
  menu.ariaExpanded = String(isOpen);
  sidebar.classList.toggle("open", isOpen);
  find("shade", HTMLElement).hidden = !isOpen;
  find("desk", HTMLElement).inert = isOpen;
  (isOpen ? find("restart", HTMLElement) : menu).focus();
}

export function isDrawerOpen() {
  return sidebar.classList.contains("open");
}

search.addEventListener("input", () => {
  clearTimeout(pause);
  pause = setTimeout(() => void refresh(), TYPING_PAUSE_MILLISECONDS);
});
menu.addEventListener("click", () => setOpen(true));
find("shade", HTMLElement).addEventListener("click", () => setOpen(false));
list.addEventListener("click", () => setOpen(false));
addEventListener("resize", () => menu.offsetParent ?? setOpen(false));
