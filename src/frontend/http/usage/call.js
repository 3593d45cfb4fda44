// Calls to the paths for admins, with the token that page/api.js keeps.

import { Unauthorised } from "../page/api.js";

/**
 * @param {string} path
 * @param {RequestInit} request
 */
export async function call(path, request = {}) {
  const token = sessionStorage.getItem("tally-token") ?? "";
  if (/[^ -~]/.test(token)) throw new Unauthorised("That token is not valid.");
  const headers = { ...request.headers, authorization: `Bearer ${token}` };
  const response = await fetch(`.${path}`, { ...request, headers }).catch(() => {
    throw new Error("Tally could not be reached.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: `The server replied ${response.status}.` }));
  throw [401, 403].includes(response.status) ? new Unauthorised(error) : new Error(error);
}
