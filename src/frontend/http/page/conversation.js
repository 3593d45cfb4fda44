// What stands above the question box: a conversation that can go on, or one answer that was opened by its link.

import * as api from "./api.js";
import { button, element, link, reason } from "./dom.js";
import { addressOf } from "./sidebar.js";
import { Turn } from "./turn.js";

/** How many pages are loaded to reach a turn that a search found. */
const MAX_PAGES_SOUGHT = 10;

export class Conversation {
  view = element("div");
  /** @type {AbortController | undefined} */
  running;
  /** Whether it is one answer, or has not loaded, so that nothing can be asked in it. */
  isClosed = false;
  title = "";
  #host;

  /**
   * @param {string | undefined} name
   * @param {Host} host
   */
  constructor(name, host) {
    this.name = name;
    this.#host = host;
  }

  /**
   * Shows the latest turns.
   * @param {string} [sought] The id of a turn to scroll to.
   */
  load(sought) {
    return this.#loading(async () => {
      let next = await this.#prepend();
      const target = () => Array.from(this.view.querySelectorAll("article")).find((it) => it.dataset.id === sought);
      for (let pages = 1; sought && next && !target() && pages < MAX_PAGES_SOUGHT; pages++) next = await this.#prepend(next);
      this.isClosed = false;
      (target() ?? this.view.lastElementChild)?.scrollIntoView();
    });
  }

  /** @param {string} id */
  loadAnswer(id) {
    return this.#loading(async () => {
      const earlier = await api.earlierTurn(id);
      const turn = new Turn(earlier.question);
      const { conversation, asked_by } = earlier;
      const whose =
        conversation === null ? `Shared by “${asked_by}”` : link(addressOf(conversation, id), "Open its conversation");
      this.view.append(element("p", "banner", whose), turn.view);
      turn.restore(earlier);
      this.title = earlier.title ?? earlier.results[0]?.title ?? earlier.question;
    });
  }

  /** @param {() => Promise<void>} work */
  async #loading(work) {
    const waiting = element("p", "note waiting", "Loading…");
    this.isClosed = true;
    this.view.replaceChildren(waiting);
    this.#host.changed(this);
    try {
      await work();
    } catch (error) {
      const next = error instanceof api.Missing ? link("#/", "Ask a question") : button("Try again", () => this.#loading(work));
      const why = Object.assign(element("p", "", reason(error)), { role: "alert" });
      this.view.replaceChildren(element("div", "blank", element("h2", "", "This cannot be opened"), why, next));
      this.#host.failed(error);
    }
    waiting.remove();
    this.#host.changed(this);
  }

  /** @param {number} [before] */
  async #prepend(before) {
    const { turns, next } = await api.conversation(this.name ?? "", before);
    this.view.querySelector(":scope > .earlier, :scope > .waiting")?.remove();
    const made = turns.map((earlier) => new Turn(earlier.question, this));
    this.view.prepend(...made.map(({ view }) => view));
    made.forEach((turn, index) => turn.restore(turns[index]));
    this.title = turns.find(({ question }) => question)?.question ?? this.title;
    if (next !== null) {
      const more = button("Show earlier questions", async () => {
        more.disabled = true;
        try {
          await this.#prepend(next);
          made[0]?.view.scrollIntoView({ block: "center" });
        } catch (error) {
          Object.assign(more, { disabled: false, textContent: `${reason(error)} Try again` });
        }
      }, "earlier");
      this.view.prepend(more);
    }
    return next;
  }

  /**
   * @param {string} text
   * @param {boolean} isTyped
   */
  ask(text, isTyped = false) {
    const again = () => this.ask(isTyped ? this.#host.takeBack(text) : text, isTyped);
    return this.#run(["/v1/ask", { question: text, conversation: this.name }], text, again, isTyped ? text : "");
  }

  /**
   * @param {string} topic
   * @param {string} [title] A saved report's.
   */
  report(topic, title) {
    const again = () => this.report(title ? topic : this.#host.takeBack(topic), title);
    const label = title ?? (topic ? `Report: ${topic}` : "Saved reports");
    return this.#run(["/v1/report", { topic, conversation: this.name }], label, again, title ? "" : topic);
  }

  /**
   * @param {File} file
   * @returns {Promise<void>}
   */
  upload(file) {
    const parameters = new URLSearchParams({ name: file.name, ...(this.name ? { conversation: this.name } : {}) });
    return this.#run([`/v1/files?${parameters.toString()}`, file], file.name, () => this.upload(file));
  }

  /**
   * @param {string} path
   * @param {boolean} approve
   */
  decide(path, approve) {
    return this.#run([path, { approve }], approve ? "Approve" : "Reject");
  }

  /**
   * @param {TurnRequest} request
   * @param {string} label
   * @param {() => unknown} [again] Asks once more.
   * @param {string} typed What goes back in the box if no answer comes of it.
   * @returns {Promise<void>}
   */
  async #run(request, label, again, typed = "") {
    if (this.running) return;
    const [turn, control] = [new Turn(label, this), new AbortController()];
    this.running = control;
    this.title ||= label;
    // Room for the answer, so that the question can move to the top at once and stay there.
    this.view.querySelector(".newest")?.classList.remove("newest");
    turn.view.classList.toggle("newest", this.view.hasChildNodes());
    this.view.append(turn.view);
    this.#host.changed(this);
    turn.view.scrollIntoView();
    const retry = () => {
      if (this.running) return;
      turn.view.remove();
      again?.();
    };
    let [said, isUnanswered] = ["", true];
    try {
      for await (const message of api.turn(request, AbortSignal.any([control.signal, this.#host.session()]))) {
        if (message.event === "turn") this.name = message.data.conversation;
        // An answer is stored before its rows are sent, so from then on a reload finds it.
        if (message.event === "rows" || (message.event === "answer" && message.data.link)) this.#host.kept(this);
        turn.show(message);
        if (message.event !== "answer") continue;
        const { text, status, link } = message.data;
        [said, isUnanswered] = [text, status === "failed" || (status === "refused" && link === null)];
      }
      if (isUnanswered && again) turn.offerAgain("", retry);
    } catch (error) {
      said = control.signal.aborted ? "Stopped." : reason(error);
      isUnanswered = !control.signal.aborted;
      turn.offerAgain(said, again && retry);
      this.#host.failed(error);
    }
    // A server that has gone silent may still be at work.
    control.abort();
    this.running = undefined;
    this.#host.ended(this, said, isUnanswered ? typed : "");
  }
}
