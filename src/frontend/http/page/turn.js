// One question and its answer, filled in as events arrive, or all at once if it was asked earlier.

import { earlierTurn } from "./api.js";
import { button, element, when } from "./dom.js";
import { Result, highlighted, offer } from "./result.js";
import { sharing } from "./share.js";

export class Turn {
  view = element("article");
  #steps = element("ul", "steps note");
  #outline = element("ul", "steps outline note");
  #running = element("div");
  #title = element("h3");
  #lead = element("p", "lead");
  #sections = element("div");
  #comment = element("p", "comment");
  /** @type {Result[]} */
  #results = [];
  /** @type {Map<string, {item: HTMLElement, running: number, seconds: number}>} */
  #stepsByName = new Map();
  /** @type {Map<number, HTMLElement>} */
  #outlineByPosition = new Map();
  #follow;

  /**
   * @param {string} question
   * @param {Follow} [follow] Without it, the turn offers nothing to ask.
   */
  constructor(question, follow) {
    this.#follow = follow;
    this.view.ariaBusy = "true";
    this.view.append(element("h2", "", question || "A file"), this.#steps, this.#outline, this.#running);
    this.view.append(this.#title, this.#lead, this.#sections, this.#comment);
  }

  /** @param {TurnEvent} message */
  show({ event, data }) {
    const isReport = this.#outlineByPosition.size > 0;
    switch (event) {
      case "step":
        return this.#showStep(data.step, data.label, data.seconds, data.incomplete);
      case "section":
        return this.#showSection(data.position, data.title, data.state);
      case "sql":
        return this.#running.replaceChildren(isReport ? "" : highlighted(data.sql));
      case "rows":
        return this.#showRows(data, isReport);
      case "chart":
        return this.#results[data.position].draw(data);
      case "text":
        return (isReport ? this.#lead : this.#comment).append(data.text);
      case "answer":
        return this.#finish(data);
    }
  }

  /** @param {EarlierTurn} earlier */
  restore(earlier) {
    this.#steps.replaceWith(element("p", "note asked", when(earlier.asked_at, true)));
    earlier.shown.forEach(({ display, chart }, position) => {
      this.#showRows({ ...earlier.results[position], position, display }, earlier.title !== null);
      if (chart) this.#results[position].draw(chart);
    });
    if (earlier.expired) {
      const [follow, title] = [this.#follow, earlier.title ?? earlier.results[0].title];
      const again = () => (earlier.title === null ? follow?.ask(title) : follow?.report(title, title));
      const gone = "The rows and charts of this answer have expired. ";
      this.view.append(element("p", "note", gone, follow ? button("Ask again", again, "link") : ""));
    }
    this.#finish(earlier, earlier);
  }

  /**
   * Ends a turn that came to nothing.
   * @param {string} why Empty if its answer says so.
   * @param {() => unknown} [retry]
   */
  offerAgain(why, retry) {
    this.#end();
    this.view.append(element("div", "again", element("p", "trouble", why), retry ? button("Try again", retry) : ""));
  }

  /**
   * @param {Rows} rows
   * @param {boolean} isSection
   */
  #showRows(rows, isSection) {
    this.#clearProgress();
    const result = (this.#results[rows.position] = new Result(rows));
    // Under the table, the comment would stream out of sight.
    if (!isSection && rows.position === 0) result.chart.before(this.#comment);
    this.#sections.append(result.view);
  }

  /**
   * A report runs one step several times at once, which shows as one line with the longest time.
   * @param {string} name
   * @param {string} label
   * @param {number | null} seconds
   * @param {boolean} incomplete
   */
  #showStep(name, label, seconds, incomplete) {
    const step = this.#stepsByName.get(name) ?? { item: this.#steps.appendChild(element("li")), running: 0, seconds: 0 };
    this.#stepsByName.set(name, step);
    step.running += seconds === null ? 1 : -1;
    step.seconds = Math.max(step.seconds, seconds ?? 0);
    step.item.className = step.running > 0 ? "working" : incomplete ? "failed" : "";
    step.item.textContent = step.running > 0 ? label : `${label} (${step.seconds.toFixed(1)} s)`;
  }

  /**
   * @param {number} position
   * @param {string} title
   * @param {string} state
   */
  #showSection(position, title, state) {
    const item = this.#outlineByPosition.get(position) ?? this.#outline.appendChild(element("li", "", title));
    this.#outlineByPosition.set(position, item);
    item.className = state;
  }

  /**
   * @param {Answer} answer
   * @param {{shared: boolean, decided: boolean}} since What has become of it.
   */
  #finish(answer, since = { shared: false, decided: false }) {
    this.#end();
    this.view.dataset.id = answer.id;
    this.#title.textContent = answer.title;
    this.#lead.textContent = answer.results.some((result) => result.headline === answer.lead) ? "" : answer.lead;
    this.#lead.classList.toggle("trouble", answer.status === "failed");
    this.#comment.textContent = answer.comment;
    if (answer.title !== null) this.#lead.after(this.#comment);
    this.view.classList.toggle("sections", answer.title !== null);
    if (answer.approval) this.view.append(...answer.approval.sql.map(highlighted));
    const notes = answer.notes.map((note) => element("p", "note", note));
    this.view.append(...notes, element("div", "choices", ...this.#choices(answer)));
    if (answer.approval) this.view.append(this.#decision(answer.id, answer.approval.decision, since.decided));

    const files = element("div", "row files");
    this.view.append(files);
    const isPassedOn = answer.status === "answered";
    if (answer.link && answer.conversation !== null && (isPassedOn || since.shared)) {
      const { start, panel } = sharing(answer.id, answer.link, since.shared);
      files.append(start);
      this.view.append(panel);
    }
    if (isPassedOn) offer(files, answer.title === null ? "Download answer" : "Download report", answer.html);
    offer(files, "Excel", answer.xlsx);
    answer.results.forEach(({ csv, chart }, position) => {
      const own = answer.results.length > 1 ? this.#results[position].files : files;
      offer(own, "Download CSV", csv);
      offer(own, "Download chart", chart);
    });
  }

  /** @param {Answer} answer */
  #choices({ options, suggestions, results }) {
    const follow = this.#follow;
    if (!follow) return [];
    const others = results.flatMap(({ other_reading }) => other_reading ?? []);
    return [
      ...[...options, ...suggestions].map((text) => button(text, () => follow.ask(text))),
      ...others.map(({ label, question }) => button(`↔ ${label}`, () => follow.ask(question))),
    ];
  }

  /**
   * The buttons come back only if the server says that nothing was decided.
   * @param {string} id
   * @param {string} path
   * @param {boolean} isDecided
   */
  #decision(id, path, isDecided) {
    const [follow, settled] = [this.#follow, element("p", "note", "This request has been decided.")];
    if (isDecided || !follow) return isDecided ? settled : "";
    /** @param {boolean} approve */
    const decide = async (approve) => {
      buttons.forEach((it) => (it.disabled = true));
      await follow.decide(path, approve);
      const { decided } = await earlierTurn(id).catch(() => ({ decided: false }));
      if (decided) row.replaceWith(settled);
      else buttons.forEach((it) => (it.disabled = false));
    };
    const buttons = [button("Approve", () => decide(true), "primary"), button("Reject", () => decide(false))];
    const row = element("div", "row", ...buttons);
    return row;
  }

  #clearProgress() {
    this.#running.replaceChildren();
    this.#outline.replaceChildren();
  }

  #end() {
    this.#clearProgress();
    for (const step of this.#steps.querySelectorAll(".working")) step.className = "failed";
    this.view.ariaBusy = "false";
  }
}
