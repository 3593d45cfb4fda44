// Signing in, the page's addresses, the starters and the question box.

import * as api from "./api.js";
import { Conversation } from "./conversation.js";
import { button, element, find, isTouched, reason } from "./dom.js";
import * as sidebar from "./sidebar.js";

const signIn = find("sign-in", HTMLFormElement);
const token = find("token", HTMLInputElement);
const starters = find("starters", HTMLElement);
const offers = find("offers", HTMLElement);
const reports = find("reports", HTMLElement);
const turns = find("turns", HTMLElement);
const composer = find("composer", HTMLFormElement);
const question = find("question", HTMLTextAreaElement);
const report = find("report", HTMLButtonElement);
const stop = find("stop", HTMLButtonElement);
const attach = find("attach", HTMLButtonElement);
const picker = find("file", HTMLInputElement);
const announcement = find("announcement", HTMLElement);

/** Ends on signing out, and with it every turn. */
let session = new AbortController();
/**
 * The conversations that were left in mid-answer, which goes on.
 * @type {Set<Conversation>}
 */
const unfinished = new Set();

/** @type {Host} */
const host = {
  session: () => session.signal,
  changed: (own) => own === shown && showControls(),
  failed: (error) => error instanceof api.Unauthorised && api.hasToken() && signOut(reason(error)),
  kept(own) {
    if (own === shown && own.name) history.replaceState(null, "", sidebar.addressOf(own.name));
  },
  ended(own, said, unanswered) {
    unfinished.delete(own);
    if (!api.hasToken()) return;
    void sidebar.refresh();
    if (own !== shown) return;
    announcement.textContent = said;
    if (unanswered && question.value === "") write(unanswered, true);
    showControls();
    own.view.lastElementChild?.querySelector(".again")?.scrollIntoView({ block: "nearest" });
  },
  takeBack(text) {
    const edited = isPutBack ? question.value.trim() : "";
    if (isPutBack) write("");
    return edited || text;
  },
};

let shown = new Conversation(undefined, host);
/** Whether the box holds a question that came to nothing, perhaps edited since. */
let isPutBack = false;

/** @param {string} text */
function write(text, putBack = false) {
  [question.value, isPutBack] = [text, putBack];
  fitBox();
}

function fitBox() {
  question.style.height = "";
  if (question.value) question.style.height = `${question.scrollHeight}px`;
}

/** On a phone the keyboard would cover the answer. */
function offerToType() {
  if (isTouched()) question.blur();
  else question.focus({ preventScroll: true });
}

function showControls() {
  const [isRunning, isNew] = [shown.running !== undefined, !shown.view.hasChildNodes()];
  const hadFocus = document.activeElement === stop || (composer.hidden && document.activeElement === document.body);
  composer.hidden = shown.isClosed || !signIn.hidden;
  starters.hidden = !isNew || !signIn.hidden;
  stop.hidden = !isRunning;
  find("ask", HTMLElement).hidden = report.disabled = attach.disabled = isRunning;
  question.placeholder = isNew ? "Ask a question" : "Ask a follow-up";
  document.title = shown.title ? `${shown.title.slice(0, 80)} · Tally` : "Tally";
  sidebar.mark(shown.name);
  if (hadFocus || (isRunning && document.activeElement !== find("search", HTMLElement))) offerToType();
}

/** @param {Conversation} next */
function show(next) {
  if (shown.running) unfinished.add(shown);
  shown = next;
  turns.replaceChildren(next.view);
  announcement.textContent = "";
  sidebar.setOpen(false);
  showControls();
}

/** Shows what the address names: `#/conversations/NAME`, `#/answers/ID`, or else the start. */
function follow() {
  if (!api.hasToken()) return;
  const [, kind, encoded = "", turn] = location.hash.split("/");
  const name = new URLSearchParams(`name=${encoded.replace(/[+&]/g, encodeURIComponent)}`).get("name") ?? "";
  const isConversation = kind === "conversations" && name !== "";
  const running = [shown, ...unfinished].find((it) => isConversation && it.running && it.name === name);
  show(running ?? new Conversation(isConversation ? name : undefined, host));
  if (running) return;
  scrollTo(0, 0);
  if (isConversation) void shown.load(turn).then(offerToType);
  else if (kind === "answers" && name) void shown.loadAnswer(name);
  else offerToType();
}

function startAfresh() {
  if (location.hash) history.pushState(null, "", location.pathname);
  follow();
}

/** @param {boolean} isSignedIn */
function setSignedIn(isSignedIn) {
  signIn.hidden = isSignedIn;
  document.body.classList.toggle("signed-in", isSignedIn);
}

/** It keeps the address, so that a link opens after signing in. */
function signOut(why = "") {
  api.forgetToken();
  session.abort();
  setSignedIn(false);
  showStarters({ questions: [], reports: [] });
  sidebar.clear();
  write("");
  show(new Conversation(undefined, host));
  unfinished.clear();
  find("sign-in-error", HTMLElement).textContent = why;
  token.focus();
}

/** Only a token that is refused signs out. Anything else may pass. */
async function loadStarters() {
  const { signal } = session;
  try {
    const offered = await api.starters();
    if (!signal.aborted) showStarters(offered);
  } catch (error) {
    if (signal.aborted) return;
    const why = element("p", "trouble", `The questions to try could not be loaded. ${reason(error)}`);
    offers.replaceChildren(why, button("Try again", loadStarters));
    host.failed(error);
  }
}

async function enter() {
  session.abort();
  const { signal } = (session = new AbortController());
  await loadStarters();
  if (signal.aborted) return;
  signIn.reset();
  setSignedIn(true);
  void sidebar.refresh();
  follow();
}

/** @param {Starters} offered */
function showStarters({ questions, reports: saved, admin }) {
  /** @type {(heading: string, buttons: HTMLElement[]) => HTMLElement[]} */
  const group = (heading, buttons) =>
    buttons.length === 0 ? [] : [element("h3", "label", heading), element("div", "choices", ...buttons)];
  const reporting = () =>
    saved.map(({ id, title }) =>
      button(title, () => {
        if (shown.isClosed || shown.running) startAfresh();
        sidebar.setOpen(false);
        void shown.report(id, title);
      }),
    );
  const asking = questions.map((text) => button(text, () => shown.ask(text)));
  offers.replaceChildren(...group("Questions to try", asking), ...group("Saved reports", reporting()));
  reports.replaceChildren(...group("Saved reports", reporting()));
  find("usage", HTMLElement).hidden = admin !== true;
}

/** @param {FileList | null | undefined} files */
async function upload(files) {
  const into = shown;
  if (!composer.hidden) for (const file of Array.from(files ?? [])) await into.upload(file);
  picker.value = "";
}

signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  api.keepToken(token.value.trim());
  void enter();
});

composer.addEventListener("submit", (event) => {
  event.preventDefault();
  const [text, isReport] = [question.value.trim(), event.submitter === report];
  if (shown.running || (text === "" && !isReport)) return;
  write("");
  void (isReport ? shown.report(text) : shown.ask(text, true));
});

question.addEventListener("input", () => (question.value === "" ? write("") : fitBox()));
question.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  composer.requestSubmit();
});

// A button may give way to another, which the second click of a double click must not press.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  if (sidebar.isDrawerOpen()) sidebar.setOpen(false);
  else if (event.target !== find("search", HTMLElement)) shown.running?.abort();
});
attach.addEventListener("click", () => picker.click());
picker.addEventListener("change", () => void upload(picker.files));
document.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  void upload(event.dataTransfer.files);
});
stop.addEventListener("click", () => shown.running?.abort());
find("restart", HTMLElement).addEventListener("click", startAfresh);
find("restart-here", HTMLElement).addEventListener("click", startAfresh);
find("sign-out", HTMLElement).addEventListener("click", () => {
  history.replaceState(null, "", location.pathname);
  signOut();
});
addEventListener("hashchange", follow);

history.scrollRestoration = "manual";
if (api.hasToken()) void enter();
else signOut();
