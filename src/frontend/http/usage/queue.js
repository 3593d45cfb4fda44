// The proposals and suspicions that wait, each with its two buttons.

import { button, element, reason } from "../page/dom.js";

/** @typedef {(id: string, approve: boolean) => Promise<void>} Settle */

const MAX_UNFOLDED = 5;
const MASKED = "# may be from a private answer. A curator's direct message and “tally learn list” have it in full.";

/**
 * @param {Queue} queue
 * @param {Settle} settle
 */
export function drawQueue({ proposals, suspicions, more, may_settle, notes }, settle) {
  const hasSeveral = new Set([...proposals, ...suspicions].map(({ database }) => database)).size > 1;
  /** @type {(heading: string, about: string, all: Waiting[], words: string[][]) => HTMLElement[]} */
  const section = (heading, about, all, words) => {
    if (all.length === 0) return [];
    const entries = all.map((waiting) => entry(waiting, hasSeveral, may_settle ? words : [], settle));
    const rest = entries.splice(MAX_UNFOLDED);
    const folded = element("details", "", element("summary", "", `${rest.length} more`), element("ul", "entries", ...rest));
    folded.hidden = rest.length === 0;
    const list = element("ul", "entries", ...entries);
    return [element("section", "", element("h2", "", heading), element("p", "note", about), list, folded)];
  };
  const remarks = [...notes];
  if (more > 0) remarks.push(`${more} more wait behind these.`);
  if (proposals.length + suspicions.length === 0) remarks.push("No proposal or suspicion is waiting.");
  else if (!may_settle) remarks.push("To settle these, add this token's name to access.curators.");
  return [
    ...section("Proposals", "Once approved, each holds for everyone.", proposals, [
      ["Approve", "Approved"],
      ["Reject", "Rejected"],
    ]),
    ...section("Suspicions", "Tally read these from the data, and enforces those that you confirm.", suspicions, [
      ["Confirm", "Confirmed"],
      ["Dismiss", "Dismissed"],
    ]),
    ...remarks.map((text) => element("p", "note", text)),
  ];
}

/**
 * @param {Waiting} waiting
 * @param {boolean} namesDatabase
 * @param {string[][]} words For yes and for no: the button's label, and what takes its place.
 * @param {Settle} settle
 */
function entry({ id, database, wording, remarks, by, is_masked }, namesDatabase, words, settle) {
  const under = [...remarks, is_masked ? MASKED : "", by ? `From ${by}` : "", namesDatabase ? `Database: ${database}` : ""];
  const trouble = element("p", "trouble");
  trouble.role = "alert";
  const text = element("div", "", element("p", "", wording), ...under.map((line) => element("p", "note", line)), trouble);
  const choices = element("div", "row");
  const buttons = words.map(([label, done], place) =>
    button(label, async () => {
      for (const own of buttons) own.disabled = true;
      try {
        await settle(id, place === 0);
        const outcome = element("strong", "", done);
        outcome.tabIndex = -1;
        trouble.textContent = "";
        choices.replaceChildren(outcome);
        outcome.focus();
      } catch (error) {
        trouble.textContent = reason(error);
        for (const own of buttons) own.disabled = false;
      }
    }),
  );
  for (const own of buttons) own.ariaLabel = `${own.textContent}: ${wording}`;
  choices.append(...buttons);
  return element("li", "", text, choices);
}
