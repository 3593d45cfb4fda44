// An answer's link, and whether it opens for other tokens.

import * as api from "./api.js";
import { button, element, reason } from "./dom.js";

/**
 * The button that shares an answer, and the panel that then shows its link.
 * @param {string} id
 * @param {string} path
 * @param {boolean} isShared
 */
export function sharing(id, path, isShared) {
  const address = Object.assign(element("input"), { readOnly: true, ariaLabel: "Link to this answer" });
  address.value = new URL(`.${path}`, location.href).href;
  address.addEventListener("focus", () => address.select());
  const trouble = Object.assign(element("p", "trouble"), { role: "alert" });
  const copy = button("Copy link", async () => {
    try {
      await navigator.clipboard.writeText(address.value);
      copy.textContent = "Copied";
    } catch {
      // A page on plain HTTP has no clipboard, so the person copies it themselves.
      address.focus();
    }
  });
  copy.addEventListener("blur", () => (copy.textContent = "Copy link"));
  /** @param {boolean} shared */
  const change = async (shared) => {
    trouble.textContent = "";
    try {
      await api.share(id, shared);
      [start.hidden, panel.hidden] = [shared, !shared];
      (shared ? copy : start).focus();
    } catch (error) {
      trouble.textContent = reason(error);
      trouble.scrollIntoView({ block: "nearest" });
    }
  };
  const start = Object.assign(button("Share", () => change(true)), { hidden: isShared });
  const who = "Shared. The link opens for anyone who signs in with a role that may see all of this answer’s data.";
  const controls = element("div", "row", address, copy, button("Stop sharing", () => change(false)));
  const panel = Object.assign(element("div", "sharing", element("p", "note", who), controls), { hidden: !isShared });
  return { start, panel: element("div", "", panel, trouble) };
}
