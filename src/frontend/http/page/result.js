// One result: its headline, caveats, chart, table, SQL and files.

import { download } from "./api.js";
import { draw } from "./chart.js";
import { button, element, reason } from "./dom.js";
import { table } from "./table.js";

const KEYWORDS = `all and as asc between by case cast cross desc distinct else end except exists false filter from
  full group having ilike in inner intersect interval is join lateral left like limit not null nulls offset on or
  order outer over partition recursive right select then true union using values when where window with`;
const SQL_TOKEN = new RegExp(
  [
    String.raw`(?<remark>--[^\n]*|/\*[^]*?\*/)`,
    String.raw`(?<string>'[^']*')`,
    String.raw`(?<name>"[^"]*")`,
    String.raw`(?<number>\b\d+(?:\.\d+)?\b)`,
    String.raw`(?<keyword>\b(?:${KEYWORDS.split(/\s+/).join("|")})\b)`,
  ].join("|"),
  "gi",
);

/** @param {string} sql */
export function highlighted(sql) {
  const block = element("pre");
  let shown = 0;
  for (const { 0: token, index, groups = {} } of sql.matchAll(SQL_TOKEN)) {
    const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
    block.append(sql.slice(shown, index), element("span", kind, token));
    shown = index + token.length;
  }
  block.append(sql.slice(shown));
  return block;
}

/**
 * @param {HTMLElement} files
 * @param {string} label
 * @param {string | null} path
 */
export function offer(files, label, path) {
  if (path === null) return;
  const trouble = Object.assign(element("p", "trouble"), { role: "alert" });
  const save = () => {
    trouble.textContent = "";
    download(path).catch((error) => (trouble.textContent = reason(error)));
  };
  files.append(button(label, save), trouble);
}

export class Result {
  view = element("section", "result");
  chart = Object.assign(element("div", "chart"), { hidden: true });
  files = element("div", "row files");
  #title;

  /** @param {Rows} rows */
  constructor(rows) {
    const mark = rows.definition ? "Defined metric" : rows.verified ? "Verified" : "";
    const troubled = rows.failed || rows.findings.some((finding) => finding.severity === "wrong");
    this.#title = rows.title;
    this.view.append(
      element("h4", "", rows.title, mark && element("span", "mark", mark)),
      element("p", troubled ? "headline trouble" : "headline", rows.headline),
      ...rows.display.caveats.map((caveat) => element("p", "caveat", caveat)),
      this.chart,
    );
    if (rows.display.cells.length > 0) this.view.append(table(rows));
    if (rows.rests_on) this.view.append(element("p", "note", rows.rests_on));
    const { sql } = rows.display;
    const definitions = (rows.definition?.split("\n") ?? []).map((line) => element("p", "note", line));
    if (sql) this.view.append(element("details", "", element("summary", "", "SQL"), ...definitions, highlighted(sql)));
    this.view.append(this.files);
  }

  /** @param {Chart} chart */
  draw(chart) {
    draw(this.chart, chart, this.#title);
  }
}
