// Signing in, and choosing the period. The token is the one that the page at / keeps.

import { Unauthorised, forgetToken, hasToken, keepToken } from "../page/api.js";
import { find, reason } from "../page/dom.js";
import { call } from "./call.js";
import { drawQueue } from "./queue.js";
import { drawDetails, drawSummary } from "./report.js";

const signIn = find("sign-in", HTMLFormElement);
const token = find("token", HTMLInputElement);
const signOut = find("sign-out", HTMLButtonElement);
const view = find("view", HTMLElement);
const days = find("days", HTMLSelectElement);
const since = find("since", HTMLInputElement);
const until = find("until", HTMLInputElement);
const trouble = find("trouble", HTMLElement);
const summary = find("summary", HTMLElement);
const queue = find("queue", HTMLElement);
const details = find("details", HTMLElement);

let loading = new AbortController();

function askForToken(why = "") {
  loading.abort();
  for (const part of [summary, queue, details]) part.replaceChildren();
  find("sign-in-error", HTMLElement).textContent = why;
  view.hidden = signOut.hidden = true;
  signIn.hidden = false;
  token.focus();
}

/** The period is in the address, so that a reload or a link keeps it. */
async function showReport() {
  loading.abort();
  const { signal } = (loading = new AbortController());
  const given = [...new URLSearchParams(location.search)];
  const wanted = new URLSearchParams(given.filter(([name]) => ["days", "since", "until"].includes(name)));
  const chosen = wanted.has("since") || wanted.has("until") ? "" : (wanted.get("days") ?? "30");
  days.value = [...days.options].some((option) => option.value === chosen) ? chosen : "";
  view.ariaBusy = "true";
  try {
    /** @type {UsageReport} */
    const report = await (await call(`/v1/usage?${wanted}`, { signal })).json();
    // Setting a date that is being typed would move the caret.
    if (since.value !== report.since) since.value = report.since;
    if (until.value !== report.until) until.value = report.until;
    trouble.textContent = "";
    summary.replaceChildren(...drawSummary(report));
    details.replaceChildren(...drawDetails(report));
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof Unauthorised) return askForToken(reason(error));
    trouble.textContent = reason(error);
    for (const part of [summary, details]) part.replaceChildren();
  }
  view.ariaBusy = "false";
}

/**
 * @param {string} id
 * @param {boolean} approve
 */
async function settle(id, approve) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ approve }) };
  await call(`/v1/usage/queue/${encodeURIComponent(id)}`, request);
}

/** The queue needs each database's schema, so the report does not wait for it. */
async function showQueue() {
  try {
    const waiting = await (await call("/v1/usage/queue")).json();
    if (!view.hidden) queue.replaceChildren(...drawQueue(waiting, settle));
  } catch (error) {
    if (!view.hidden) trouble.textContent = reason(error);
  }
}

async function enter() {
  signIn.reset();
  signIn.hidden = true;
  view.hidden = signOut.hidden = false;
  await Promise.all([showReport(), showQueue()]);
}

/** @param {Record<string, string>} period */
function choose(period) {
  history.replaceState(null, "", `?${new URLSearchParams(period)}`);
  return showReport();
}

signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(token.value.trim());
  enter();
});
signOut.addEventListener("click", () => {
  forgetToken();
  askForToken();
});
days.addEventListener("change", () => choose({ days: days.value }));
find("period", HTMLFormElement).addEventListener("submit", (event) => event.preventDefault());
for (const input of [since, until]) {
  // A year that is still being typed begins with a zero.
  const isWhole = () => [since, until].every(({ value }) => /^[1-9]/.test(value));
  input.addEventListener("change", () => isWhole() && choose({ since: since.value, until: until.value }));
}

if (hasToken()) enter();
else askForToken();
