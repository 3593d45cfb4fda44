// Calls to Tally. Addresses are relative, so the page also works under a proxy's path.

const TOKEN = "tally-token";
const REPLY_SECONDS = 30;
/** As long as the server waits for a file. */
const UPLOAD_SECONDS = 300;

export class Unauthorised extends Error {}
export class Missing extends Error {}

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
 * Gives up on a server that has frozen, or on a network that drops packets without a word.
 * @template T
 * @param {number} seconds
 * @param {Promise<T>} work
 * @returns {Promise<T>}
 */
function within(seconds, work) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("Tally has stopped responding.")), seconds * 1000);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * @param {string} path
 * @param {RequestInit} request
 */
export async function call(path, request = {}) {
  const token = sessionStorage.getItem(TOKEN) ?? "";
  if (/[^ -~]/.test(token)) throw new Unauthorised("That token is not valid.");
  const headers = { ...request.headers, authorization: `Bearer ${token}` };
  const sent = fetch(`.${path}`, { ...request, headers }).catch(() => {
    throw new Error("Tally could not be reached.");
  });
  const response = await within(request.body instanceof File ? UPLOAD_SECONDS : REPLY_SECONDS, sent);
  if (response.ok) return response;
  const { error = `The server replied ${response.status}.` } = await response.json().catch(() => ({}));
  throw new ({ 401: Unauthorised, 404: Missing }[response.status] ?? Error)(error);
}

/**
 * @param {string} path
 * @param {Record<string, string | number | null | undefined>} parameters Empty ones are left out.
 */
async function read(path, parameters = {}) {
  const given = Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  const response = await call(given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path);
  return within(REPLY_SECONDS, response.json());
}

/** @returns {Promise<Starters>} */
export function starters() {
  return read("/v1/starters");
}

/**
 * @param {string} q
 * @param {number} [before]
 * @returns {Promise<Conversations>}
 */
export function conversations(q, before) {
  return read("/v1/conversations", { q, before, limit: 30 });
}

/**
 * @param {string} name
 * @param {number} [before]
 * @returns {Promise<{turns: EarlierTurn[], next: number | null}>}
 */
export function conversation(name, before) {
  return read(`/v1/conversations/${encodeURIComponent(name)}`, { before, limit: 20 });
}

/**
 * @param {string} id
 * @returns {Promise<EarlierTurn>}
 */
export function earlierTurn(id) {
  return read(`/v1/answers/${encodeURIComponent(id)}/turn`);
}

/**
 * @param {string} id
 * @param {boolean} shared
 */
export async function share(id, shared) {
  await call(`/v1/answers/${id}/share`, { method: shared ? "PUT" : "DELETE" });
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
  // One keep-alive may be late. Three in a row are not.
  const patience = Math.min(3 * Number(response.headers.get("tally-keep-alive-seconds") ?? 5) + 3, 86_400);
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let [unfinished, event] = ["", ""];
  for (;;) {
    const piece = reader && (await within(patience, reader.read().catch(() => undefined)));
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
