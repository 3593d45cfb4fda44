// A result's rows, which always say how many they are, and when some are out of sight.

import { button, element } from "./dom.js";

/** A table with more rows than this starts folded to `ROWS_WHEN_FOLDED`. */
const MAX_UNFOLDED_ROWS = 15;
const ROWS_WHEN_FOLDED = 10;

/** @param {Rows} rows */
export function table({ title, total_rows, display: { headings, cells, measures, cut } }) {
  /** @type {(tag: "th" | "td", texts: string[]) => HTMLElement} */
  const row = (tag, texts) => {
    const made = texts.map((text, column) => element(tag, measures[column] ? "figure" : "", element("div", "", text)));
    return element("tr", "", ...made);
  };
  const lines = cells.map((texts) => row("td", texts));
  const whole = element("table", "", element("thead", "", row("th", headings)), element("tbody", "", ...lines));
  const frame = Object.assign(element("div", "rows", whole), { tabIndex: 0, role: "region", ariaLabel: `Rows: ${title}` });

  const count = cells.length > 1 && cells.length === total_rows ? `${cells.length} rows` : "";
  const sideways = element("span", "sideways", "More columns →");
  const under = element("div", "under note", element("span", "count", [cut, count].filter(Boolean).join(" · ")), sideways);
  const showSideways = () => (sideways.hidden = frame.scrollLeft + frame.clientWidth >= frame.scrollWidth - 1);
  new ResizeObserver(() => requestAnimationFrame(showSideways)).observe(frame);
  frame.addEventListener("scroll", showSideways);
  sideways.hidden = true;

  if (cells.length > MAX_UNFOLDED_ROWS) {
    lines.slice(ROWS_WHEN_FOLDED).forEach((line) => line.classList.add("further"));
    const fold = () => {
      const isFolded = frame.classList.toggle("folded");
      more.textContent = isFolded ? `Show ${cells.length - ROWS_WHEN_FOLDED} more rows` : "Show fewer rows";
      more.ariaExpanded = String(!isFolded);
      if (isFolded && more.isConnected) more.scrollIntoView({ block: "nearest" });
    };
    const more = button("", fold, "link");
    fold();
    sideways.before(more);
  }
  return element("div", "table", frame, under);
}
