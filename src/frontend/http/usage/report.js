// The figures, the bars and the lists of a report.

import { element } from "../page/dom.js";

const DAY = 86_400_000;
const MAX_BARS = 92;

const count = new Intl.NumberFormat("en").format;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;

/** @param {number} size */
function bytes(size) {
  const power = Math.min(5, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return `${Number((size / 1000 ** power).toFixed(1))} ${["bytes", "kB", "MB", "GB", "TB", "PB"][power]}`;
}

/** @param {number} number */
function people(number) {
  return `${count(number)} ${number === 1 ? "person" : "people"}`;
}

/** @param {number | null} time */
function seconds(time) {
  return time === null ? "–" : `${time.toFixed(time < 1 ? 2 : 1)} s`;
}

/** @param {UsageReport} report */
export function drawSummary(report) {
  const { turns, latency, tokens, warehouse_bytes, sample_bytes } = report;
  if (turns === 0) return [element("p", "", `Nobody asked anything from ${report.since} to ${report.until}.`)];
  /** @type {(part: number, what?: string) => string[]} */
  const share = (part, what = "") => [count(part), `${Math.round((part * 100) / turns)}%${what}`];
  const estimated = latency.estimated > 0 ? ", partly estimated" : "";
  const tiles = [
    ["Turns", count(turns), `from ${people(report.people_count)}`],
    ["Answered", ...share(report.answered)],
    ["Declined", ...share(report.declined, report.asked_back > 0 ? `, and ${count(report.asked_back)} asked back` : "")],
    ["Failed", ...share(report.failed)],
    ["Refused", ...share(report.refused)],
    ["Corrected", count(report.corrected), ""],
    ["Rated down", count(report.rated_down), ""],
    ["Median latency", seconds(latency.median_seconds), `95% within ${seconds(latency.p95_seconds)}${estimated}`],
    ["Tokens", compact(tokens.input + tokens.output), `${compact(tokens.cached)} cached, ${compact(tokens.output)} out`],
    ["Warehouse scans", bytes(warehouse_bytes), sample_bytes > 0 ? `and ${bytes(sample_bytes)} by samples` : ""],
  ].map(([label, size, note]) =>
    element("div", "", element("dt", "", label), element("dd", "size", size), element("dd", "note", note)),
  );
  const topics = report.to_define.map(({ term, count: asked, people: by, examples }) =>
    entry(element("strong", "", term), examples, asked, by),
  );
  const about = "What Tally could not answer, by the words that it lacks. Define them in the glossary or as metrics.";
  return [element("dl", "tiles", ...tiles), ...bars(report), ...section("To define next", topics, about)];
}

/** @param {UsageReport} report */
function bars({ since, until, days }) {
  /** @param {string} day */
  const place = (day) => (Date.parse(day) - Date.parse(since)) / DAY;
  const length = place(until) + 1;
  if (length === 1) return [];
  const span = length <= MAX_BARS ? 1 : 7 * Math.ceil(length / 7 / MAX_BARS);
  const sums = Array.from({ length: Math.ceil(length / span) }, () => ({ turns: 0, answered: 0 }));
  for (const { day, turns, answered } of days) {
    const sum = sums[Math.floor(place(day) / span)];
    sum.turns += turns;
    sum.answered += answered;
  }
  const most = Math.max(...sums.map(({ turns }) => turns));
  const columns = sums.map(({ turns, answered }, index) => {
    const part = element("div");
    const bar = element("div", "", part);
    const day = new Date(Date.parse(since) + index * span * DAY).toISOString().slice(0, 10);
    bar.title = `${span > 1 ? "From " : ""}${day}: ${count(answered)} of ${count(turns)} answered`;
    bar.style.height = `${(turns * 100) / most}%`;
    part.style.height = `${(answered * 100) / Math.max(turns, 1)}%`;
    return bar;
  });
  const caption = `Turns ${span === 1 ? "a day" : `in ${span} days`}, at most ${count(most)}`;
  const chart = element("div", "bars", ...columns);
  chart.role = "img";
  chart.ariaLabel = caption;
  const keys = [element("span", "key", "answered"), " ", element("span", "key rest", "not")];
  const ends = element("div", "ends note", element("span", "", since), element("span", "", until));
  return [element("p", "note", `${caption}: `, ...keys), chart, ends];
}

/** @param {UsageReport} report */
export function drawDetails(report) {
  /** @type {(heading: string, items: UsageItem[]) => HTMLElement[]} */
  const list = (heading, items) =>
    section(
      heading,
      items.map(({ question, note, count: asked, people: by }) => entry(question, [note ?? ""], asked, by)),
    );
  const lists = [
    ...list("Commonest questions", report.commonest_questions),
    ...list("Declined", report.declined_questions),
    ...list("Failed", report.failed_questions),
    ...list("Refused", report.refused_questions),
    ...list("Corrected", report.corrected_questions),
    ...list("Rated down", report.rated_down_questions),
  ];
  const isMasked = lists.some((own) => own.textContent?.includes("#"));
  const masked = element("p", "note", isMasked ? "# stands for a figure that may be from an answer." : "");
  return [element("div", "lists", ...lists), masked, ...table(report)];
}

/** @param {UsageReport} report */
function table({ people: listed, people_count, warehouse_bytes }) {
  if (listed.length === 0) return [];
  const headings = ["Person", "Turns", "Answered", "Declined", "Failed", "Tokens", "Scanned"];
  const width = headings.length - (warehouse_bytes > 0 ? 0 : 1);
  /** @type {(tag: "th" | "td", cells: (Node | string)[]) => HTMLElement} */
  const row = (tag, cells) =>
    element("tr", "", ...cells.slice(0, width).map((cell, place) => element(tag, place > 0 ? "figure" : "", cell)));
  const rows = listed.map((person) => {
    const where = person.name === person.id ? person.origin : `${person.origin} ${person.id}`;
    const counts = [person.turns, person.answered, person.declined, person.failed, person.tokens].map(count);
    const who = element("div", "", person.name, element("div", "note", where));
    return row("td", [who, ...counts, bytes(person.warehouse_bytes)]);
  });
  const grid = element("table", "", element("thead", "", row("th", headings)), element("tbody", "", ...rows));
  const frame = element("div", "rows", grid);
  frame.tabIndex = 0;
  frame.role = "region";
  frame.ariaLabel = "People";
  const cut = people_count > listed.length ? `The ${listed.length} who asked most, of ${count(people_count)}.` : "";
  return [element("section", "", element("h2", "", "People"), frame, element("p", "note", cut))];
}

/**
 * @param {Node | string} text
 * @param {string[]} notes
 * @param {number} asked
 * @param {number} by
 */
function entry(text, notes, asked, by) {
  const words = element("div", "", element("p", "", text), ...notes.map((note) => element("p", "note", note)));
  const times = element("div", "times", `${count(asked)}×`, element("p", "note", by > 1 ? people(by) : ""));
  return element("li", "", words, times);
}

/**
 * @param {string} heading
 * @param {HTMLElement[]} entries
 */
function section(heading, entries, about = "") {
  if (entries.length === 0) return [];
  return [element("section", "", element("h2", "", heading), element("p", "note", about), element("ul", "entries", ...entries))];
}
