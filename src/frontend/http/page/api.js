// Calls to Tally. Addresses are relative, so the page also works under a proxy's path.

const TOKEN = "tally-token";

export class Unauthorised extends Error {}

export function hasToken() {
  return sessionStorage.getItem(TOKEN) !== null;
}

/** @param {string} token */
export function keepToken(token) {
  sessionStorage.setItem(TOKEN, token);
}

export function forgetToken() {
  sessionStorage.removeItem(TOKEN);
}

/**
 * @param {string} path
 * @param {RequestInit} request
 */
async function call(path, request = {}) {
  const token = sessionStorage.getItem(TOKEN) ?? "";
  if (/[^ -~]/.test(token)) throw new Unauthorised("That token is not valid.");
  const headers = { ...request.headers, authorization: `Bearer ${token}` };
  const response = await fetch(`.${path}`, { ...request, headers }).catch(() => {
    throw new Error("Tally could not be reached.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: `The server replied ${response.status}.` }));
  throw response.status === 401 ? new Unauthorised(error) : new Error(error);
}

/** @returns {Promise<Starters>} */
export async function starters() {
  return (await call("/v1/starters")).json();
}

/**
 * Ends with the answer, or throws.
 * @param {TurnRequest} request
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<TurnEvent>}
 */
export async function* turn([path, body], signal) {
  const headers = { accept: "text/event-stream", "content-type": "application/json" };
  if (body instanceof File) headers["content-type"] = "application/octet-stream";
  const sent = body instanceof File ? body : JSON.stringify(body);
  const response = await call(path, { method: "POST", headers, body: sent, signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let [unfinished, event] = ["", ""];
  for (;;) {
    const piece = await reader?.read().catch(() => undefined);
    if (!piece || piece.done) throw new Error("The connection broke before the answer was complete.");
    const lines = piece.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("event: ")) event = line.slice("event: ".length);
      if (!line.startsWith("data: ")) continue;
      yield /** @type {TurnEvent} */ ({ event, data: JSON.parse(line.slice("data: ".length)) });
      if (event === "answer") return;
    }
  }
}

/**
 * A link could not carry the token.
 * @param {string} path
 */
export async function download(path) {
  const response = await call(path);
  const link = document.createElement("a");
  link.download = /filename="(.+)"/.exec(response.headers.get("content-disposition") ?? "")?.[1] ?? "";
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
