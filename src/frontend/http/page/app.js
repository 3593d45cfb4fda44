// Signing in, the starters and the question box.

import * as api from "./api.js";
import { button, element, find, isTouched, reason } from "./dom.js";
import { Turn } from "./turn.js";

const signIn = find("sign-in", HTMLFormElement);
const token = find("token", HTMLInputElement);
const starters = find("starters", HTMLElement);
const turns = find("turns", HTMLElement);
const composer = find("composer", HTMLFormElement);
const question = find("question", HTMLTextAreaElement);
const report = find("report", HTMLButtonElement);
const stop = find("stop", HTMLButtonElement);
const attach = find("attach", HTMLButtonElement);
const picker = find("file", HTMLInputElement);
const announcement = find("announcement", HTMLElement);

/** @type {string | undefined} */
let conversation;
/** @type {AbortController | undefined} */
let running;

/** On a phone the keyboard would cover the answer. */
function offerToType() {
  if (isTouched()) question.blur();
  else question.focus({ preventScroll: true });
}

/** @param {boolean} signedIn */
function startAfresh(signedIn) {
  running?.abort();
  conversation = undefined;
  turns.replaceChildren();
  announcement.textContent = "";
  signIn.hidden = signedIn;
  starters.hidden = composer.hidden = find("session", HTMLElement).hidden = !signedIn;
  question.placeholder = "Ask a question";
  if (signedIn) offerToType();
  else token.focus();
}

function signOut(why = "") {
  api.forgetToken();
  starters.replaceChildren();
  find("sign-in-error", HTMLElement).textContent = why;
  startAfresh(false);
}

async function enter() {
  try {
    showStarters(await api.starters());
    signIn.reset();
    startAfresh(true);
  } catch (error) {
    signOut(reason(error));
  }
}

/** @param {Starters} offered */
function showStarters({ questions, reports }) {
  /** @type {(heading: string, buttons: HTMLElement[]) => HTMLElement[]} */
  const group = (heading, buttons) =>
    buttons.length === 0 ? [] : [element("h2", "", heading), element("div", "row", ...buttons)];
  const asking = questions.map((text) => button(text, () => ask(text)));
  const reporting = reports.map(({ id, title }) => button(title, () => askForReport(id, title)));
  starters.replaceChildren(
    element("p", "", "Ask about your data in plain words. Follow up to refine an answer, or ask for a report."),
    ...group("Questions to try", asking),
    ...group("Saved reports", reporting),
  );
}

/** @param {AbortController | undefined} turn */
function setRunning(turn) {
  running = turn;
  if (document.activeElement === stop) offerToType();
  stop.hidden = turn === undefined;
  report.hidden = attach.hidden = find("ask", HTMLElement).hidden = !stop.hidden;
}

/** @param {string} text */
function ask(text) {
  return run(["/v1/ask", { question: text, conversation }], text);
}

/**
 * @param {string} topic
 * @param {string} label
 */
function askForReport(topic, label) {
  return run(["/v1/report", { topic, conversation }], label);
}

/** @param {FileList | null | undefined} files */
async function upload(files) {
  if (composer.hidden) return;
  for (const file of Array.from(files ?? [])) {
    const parameters = new URLSearchParams({ name: file.name, ...(conversation ? { conversation } : {}) });
    await run([`/v1/files?${parameters.toString()}`, file], file.name);
  }
  picker.value = "";
}

/**
 * @param {string} path
 * @param {boolean} approve
 */
function decide(path, approve) {
  return run([path, { approve }], approve ? "Approve" : "Reject");
}

/**
 * @param {TurnRequest} request
 * @param {string} label
 */
async function run(request, label) {
  if (running) return;
  const [turn, control] = [new Turn(label, { ask, decide }), new AbortController()];
  setRunning(control);
  starters.hidden = true;
  // Room for the answer, so that the question can move to the top at once and stay there.
  turns.lastElementChild?.removeAttribute("style");
  turn.view.style.minHeight = turns.hasChildNodes() ? "calc(100dvh - 7rem)" : "";
  turns.appendChild(turn.view).scrollIntoView();
  question.placeholder = "Ask a follow-up";
  offerToType();
  try {
    for await (const message of api.turn(request, control.signal)) {
      if (message.event === "turn") conversation = message.data.conversation;
      if (message.event === "answer") announcement.textContent = message.data.text;
      turn.show(message);
    }
  } catch (error) {
    const why = control.signal.aborted ? "Stopped." : reason(error);
    announcement.textContent = why;
    turn.fail(why);
    if (error instanceof api.Unauthorised) signOut(why);
  } finally {
    setRunning(undefined);
  }
}

signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  api.keepToken(token.value.trim());
  void enter();
});

composer.addEventListener("submit", (event) => {
  event.preventDefault();
  const [text, isReport] = [question.value.trim(), event.submitter === report];
  if (running || (text === "" && !isReport)) return;
  question.value = "";
  void (isReport ? askForReport(text, text ? `Report: ${text}` : "Saved reports") : ask(text));
});

question.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  composer.requestSubmit();
});

document.addEventListener("keydown", (event) => event.key === "Escape" && running?.abort());
attach.addEventListener("click", () => picker.click());
picker.addEventListener("change", () => void upload(picker.files));
document.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  void upload(event.dataTransfer.files);
});
stop.addEventListener("click", () => running?.abort());
find("restart", HTMLElement).addEventListener("click", () => startAfresh(true));
find("sign-out", HTMLElement).addEventListener("click", () => signOut());

if (api.hasToken()) void enter();
else signOut();
