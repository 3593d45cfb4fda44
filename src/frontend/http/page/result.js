// One result: its headline, caveats, chart, table, SQL and files.

import { download } from "./api.js";
import { button, element, reason } from "./dom.js";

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

/** @param {Rows} rows */
function table({ title, display: { headings, cells, measures } }) {
  /** @type {(tag: "th" | "td", texts: string[]) => HTMLElement} */
  const row = (tag, texts) => {
    const made = texts.map((text, column) => element(tag, measures[column] ? "figure" : "", element("div", "", text)));
    return element("tr", "", ...made);
  };
  const head = element("thead", "", row("th", headings));
  const body = element("tbody", "", ...cells.map((texts) => row("td", texts)));
  const frame = element("div", "rows", element("table", "", head, body));
  return Object.assign(frame, { tabIndex: 0, role: "region", ariaLabel: `Rows: ${title}` });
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

  /** @param {Rows} rows */
  constructor(rows) {
    const mark = rows.definition ? " · defined metric" : rows.verified ? " · verified" : "";
    const troubled = rows.failed || rows.findings.some((finding) => finding.severity === "wrong");
    this.view.append(
      element("h4", "", rows.title + mark),
      element("p", troubled ? "headline trouble" : "headline", rows.headline),
      ...rows.display.caveats.map((caveat) => element("p", "caveat", caveat)),
      this.chart,
    );
    if (rows.display.cells.length > 0) this.view.append(table(rows), element("p", "note", rows.display.cut ?? ""));
    if (rows.rests_on) this.view.append(element("p", "note", rows.rests_on));
    const { sql } = rows.display;
    const definitions = (rows.definition?.split("\n") ?? []).map((line) => element("p", "note", line));
    if (sql) this.view.append(element("details", "", element("summary", "", "SQL"), ...definitions, highlighted(sql)));
    this.view.append(this.files);
  }
}
