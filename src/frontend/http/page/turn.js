// One question and its answer, filled in as events arrive.

import { draw } from "./chart.js";
import { button, element } from "./dom.js";
import { Result, highlighted, offer } from "./result.js";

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
   * @param {{ask(question: string): unknown, decide(path: string, approve: boolean): unknown}} follow
   */
  constructor(question, follow) {
    this.#follow = follow;
    this.view.ariaBusy = "true";
    this.view.append(element("h2", "", question), this.#steps, this.#outline, this.#running);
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
        this.#clearProgress();
        this.#results[data.position] = new Result(data);
        // Under the table, the comment would stream out of sight.
        if (!isReport) this.#results[data.position].chart.before(this.#comment);
        return this.#sections.append(this.#results[data.position].view);
      case "chart":
        return void draw(this.#results[data.position].chart, data);
      case "text":
        return (isReport ? this.#lead : this.#comment).append(data.text);
      case "answer":
        return this.#finish(data);
    }
  }

  /** @param {string} why */
  fail(why) {
    this.#end();
    this.view.append(element("p", "trouble", why));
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

  /** @param {Answer} answer */
  #finish(answer) {
    this.#end();
    this.#title.textContent = answer.title;
    this.#lead.textContent = answer.results.some((result) => result.headline === answer.lead) ? "" : answer.lead;
    this.#lead.classList.toggle("trouble", answer.status === "failed");
    this.#comment.textContent = answer.comment;
    answer.results.forEach(({ csv, chart }, position) => {
      offer(this.#results[position].files, "Download CSV", csv);
      offer(this.#results[position].files, "Download chart", chart);
    });
    const { ask, decide } = this.#follow;
    const choices = [...answer.options, ...answer.suggestions].map((text) => button(text, () => ask(text)));
    for (const { other_reading: other } of answer.results) {
      if (other) choices.push(button(`↔ ${other.label}`, () => ask(other.question)));
    }
    if (answer.approval) {
      const { sql, decision } = answer.approval;
      this.view.append(...sql.map(highlighted));
      choices.push(button("Approve", () => decide(decision, true)));
      choices.push(button("Reject", () => decide(decision, false)));
    }
    const files = element("div", "row files");
    offer(files, "Download report", answer.html);
    offer(files, "Excel", answer.xlsx);
    const notes = answer.notes.map((note) => element("p", "note", note));
    this.view.append(element("div", "row", ...choices), files, ...notes);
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
