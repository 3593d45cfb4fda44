// The server lays a figure out for a picture 1,200 pixels wide. This lays it out again for the screen: its words
// go to the page, which wraps them, and each of its panels becomes a plot of its own.

import * as axes from "./axes.js";

const { FONT, LINE_HEIGHT, TEXT_SIZE, plain, widest } = axes;
/** The server's type and strokes are about twice a page's. */
const SHRINK = 0.55;
/** The share of its slot that a bar fills. */
const BAR_SHARE = 0.76;
const MIN_PANEL_WIDTH = 320;
export const PANEL_GAP = 16;
const MARGIN = { l: 8, r: 12, t: 10, b: 8, pad: 0 };
const CLEAR = "rgba(0,0,0,0)";

/**
 * A copy with smaller type, markers and strokes.
 * @param {any} value
 * @returns {any}
 */
function shrunk(value, key = "", parent = "") {
  if (Array.isArray(value)) return value.map((item) => shrunk(item, key, parent));
  if (value !== null && typeof value === "object") {
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, shrunk(item, name, key)]));
  }
  if (typeof value !== "number") return value;
  if (key === "minsize" || (key === "size" && parent.endsWith("font"))) return TEXT_SIZE;
  const isStroke = /^(gridwidth|zerolinewidth|standoff|thickness)$/.test(key);
  return isStroke || ["marker size", "line width"].includes(`${parent} ${key}`) ? value * SHRINK : value;
}

/**
 * @param {Figure} figure
 * @param {number} width
 * @returns {Fitted}
 */
export function fit(figure, width) {
  const { data, layout } = /** @type {Figure} */ (shrunk(figure));
  const { title, annotations = [], margin } = layout;
  /** @type {(text?: string) => string} */
  const sentence = (text = "") => plain(text).replaceAll("\n", " ");
  const words = { title: sentence(title?.text), remarks: sentence(title?.subtitle?.text) };
  const look = { title: undefined, font: { ...layout.font, family: FONT }, paper_bgcolor: CLEAR, plot_bgcolor: CLEAR };
  if (margin?.autoexpand !== false) {
    const panel = { heading: "", data, layout: { ...free(layout, width), ...look }, axes: {} };
    return { ...words, footer: "", legend: [], columns: 1, panels: [panel] };
  }

  const groups = [...Map.groupBy(data, (trace) => trace.xaxis ?? JSON.stringify(trace.domain)).values()];
  const corners = groups.map(([{ xaxis = "", yaxis = "", domain }]) => [
    (domain?.x ?? layout[axisName(xaxis)].domain)[0],
    (domain?.y ?? layout[axisName(yaxis)].domain)[1],
  ]);
  const drawnAcross = new Set(corners.map(([left]) => left)).size;
  const columns = Math.max(1, Math.min(drawnAcross, Math.floor(width / MIN_PANEL_WIDTH)));
  const room = Math.floor((width + PANEL_GAP) / columns) - PANEL_GAP;
  const captions = annotations.filter(({ xref, yref }) => xref === "paper" && yref === "paper");
  /** @type {(caption: Mark) => number} */
  const panelOf = ({ x, y }) => {
    const distances = corners.map(([left, top]) => Math.hypot(Math.max(x, 0) - left, y - top));
    return distances.indexOf(Math.min(...distances));
  };
  const headings = captions.filter(({ xanchor }) => xanchor !== "center");
  const panels = groups.map((traces, index) => {
    const own = panel(traces, { data, layout }, room, groups.length);
    const heading = [...headings.filter((it) => panelOf(it) === index), ...[layout.legend?.title ?? []].flat()];
    return { ...own, heading: heading.map(({ text }) => sentence(text)).join(" "), layout: { ...own.layout, ...look } };
  });
  // Panels that stand one above the other are read against one scale, so their plots line up.
  const left = Math.max(...panels.map((it) => it.layout.margin.l));
  panels.forEach((it) => (it.layout.margin.l = left));
  const footers = panels.some((it) => it.isTurned) ? [] : captions.filter(({ xanchor }) => xanchor === "center");
  const footer = footers.map(({ text }) => sentence(text)).join(" ");
  return { ...words, footer, legend: layout.showlegend ? legend(data) : [], columns, panels };
}

/** @param {string} reference As in `x2`. */
function axisName(reference) {
  return `${reference[0]}axis${reference.slice(1)}`;
}

/**
 * A figure that the model wrote may have any axes, so Plotly finds its margins.
 * @param {Layout} layout
 * @param {number} width
 * @returns {Layout}
 */
function free(layout, width) {
  for (const [name, axis] of Object.entries(layout)) {
    if (!/^xaxis\d*$/.test(name) || !axis.ticktext) continue;
    const ticks = { ...axis, range: [0, axis.tickvals.length], tickvals: [...axis.tickvals.keys()] };
    const { tickvals = [], ticktext } = axes.thinned(ticks, width - 140);
    Object.assign(axis, { tickvals: tickvals.map((index) => axis.tickvals[index]), ticktext });
  }
  const legend = { orientation: "h", x: 0, xanchor: "left", yref: "container", y: 1, yanchor: "top" };
  const height = Math.round(Math.max(300, width * 0.5));
  return { ...layout, width, height, margin: { ...MARGIN, t: 24 }, legend: { ...legend, font: layout.legend?.font } };
}

/** @param {Trace[]} data */
function legend(data) {
  const entries = data.flatMap(({ type, labels = [], marker, line, fillcolor, name = "", legendgroup, showlegend }) => {
    if (type === "pie") return labels.map((label, index) => ({ label, color: marker?.colors?.[index] ?? "" }));
    const color = [line?.color ?? marker?.color ?? fillcolor ?? ""].flat()[0];
    return showlegend === false || name === "" ? [] : [{ label: name, color, group: legendgroup ?? name }];
  });
  return [...new Map(entries.map((it) => [it.label, { ...it, label: plain(it.label) }])).values()];
}

/**
 * @param {Trace[]} traces
 * @param {Figure} figure
 * @param {number} width
 * @param {number} count How many panels the figure has.
 */
function panel(traces, figure, width, count) {
  const [{ xaxis, yaxis, type }] = traces;
  const rest = Object.fromEntries(Object.entries(figure.layout).filter(([name]) => !/^[xy]axis\d*$/.test(name)));
  /** @type {(marks?: Mark[]) => Mark[]} */
  const own = (marks = []) =>
    marks
      .filter(({ xref = "x", yref = "y" }) => xref.split(" ")[0] === xaxis || yref.split(" ")[0] === yaxis)
      .map((mark) => ({ ...mark, xref: mark.xref?.replace(/\d+/, ""), yref: mark.yref?.replace(/\d+/, "") }));
  const height = Math.round(Math.min(Math.max(width * 0.42, 240), 330) * (count > 1 ? 0.75 : 1));
  const marks = { annotations: own(rest.annotations), shapes: own(rest.shapes) };
  /** @type {Layout} */
  const layout = { ...rest, ...marks, width, height, showlegend: false, margin: { ...MARGIN } };
  /** @type {Trace[]} */
  let data = traces.map((trace) => ({ ...trace, xaxis: undefined, yaxis: undefined, domain: undefined }));
  if (!xaxis || !yaxis) {
    if (type === "treemap") {
      // Plotly hides a label that is wider than its tile.
      const labels = data[0].labels?.map((label) => axes.wrap(label, Math.max(70, width / 8), 3));
      data = [Object.assign(data[0], { labels }, width < 2 * MIN_PANEL_WIDTH && { textinfo: "label" })];
      layout.height = Math.max(height, 420);
    }
    return { data, layout, axes: {}, isTurned: false };
  }

  /** @type {(reference: string) => Axis} */
  const alone = (reference) => {
    const axis = figure.layout[axisName(reference)];
    return { ...axis, domain: undefined, anchor: undefined, automargin: true, showticklabels: axis.tickvals?.length > 0 };
  };
  let [x, y] = [alone(xaxis), alone(yaxis)];
  let length = width - MARGIN.l - MARGIN.r - widest(y.ticktext ?? []);
  const figures = widest(data.filter(isLabelledBar).flatMap((trace) => trace.text ?? []));
  // A figure may be as wide as its bar, and as the gap too unless bars stand side by side.
  const lanes = new Set(data.flatMap(({ offset }) => offset ?? [])).size || 1;
  const isCrowded = figures > (axes.scale(x, length) * (data[0].width ?? 1)) / (lanes > 1 ? 1 : BAR_SHARE);
  const isUprightBars = ["bar", "waterfall"].includes(type) && data[0].orientation !== "h";
  const isTurned = isUprightBars && axes.hasCategories(x) && (isCrowded || !axes.upright(x, length));
  if (isTurned) {
    [x, y] = [y, { ...x, range: x.range.toReversed(), tickangle: 0 }];
    data = data.map(turned);
  } else if (isUprightBars && isCrowded) {
    // With no room for the figures on the bars, the axis has to give them.
    data = data.map((trace) => (isLabelledBar(trace) ? withoutFigures(trace) : trace));
    if (!y.showticklabels) y = { ...y, ...axes.automatic(y), showgrid: true };
  }

  if (axes.hasCategories(y)) {
    y.ticktext = y.ticktext?.map((label) => axes.wrap(label, width * 0.36, 2));
    const lines = y.ticktext?.some((label) => label.includes("<br>")) ? 2 : 1;
    const rows = y.tickvals?.length ?? 1;
    layout.height = rows * (Math.max(lines, lanes) * LINE_HEIGHT + (rows > 6 ? 10 : 24)) + (x.showticklabels ? 50 : 20);
  }
  layout.margin.l += Math.ceil(widest(y.ticktext ?? y.range.map((end) => Math.round(end).toLocaleString("en")))) + 4;
  length = width - layout.margin.l - MARGIN.r;
  if (data[0].orientation === "h" && figures > 0 && x.type === "linear") {
    // Every panel on the same scale must get the same range.
    const [letter, reference] = isTurned ? /** @type {const} */ (["y", yaxis]) : /** @type {const} */ (["x", xaxis]);
    /** @type {(trace: Trace) => boolean} */
    const isAlike = (trace) =>
      String(figure.layout[axisName(trace[`${letter}axis`] ?? reference)].range) === String(x.range);
    x.range = withRoom(figure.data.filter(isAlike), letter, length);
  }
  data = data.map((trace) => legible(trace, [x, y], [length, layout.height - 3 * LINE_HEIGHT]));
  const ticks = axes.across(x, length);
  if (ticks.tickangle) layout.height += widest(ticks.ticktext ?? []) * 0.7;
  return { data, layout: { ...layout, xaxis: { ...x, ...ticks }, yaxis: y }, axes: { x, y: { ...y } }, isTurned };
}

/** @param {Trace} trace */
function isLabelledBar({ type, mode, text, textposition }) {
  const isTotals = mode === "text" && typeof textposition === "string";
  return text !== undefined && (textposition === "outside" || isTotals || type === "waterfall");
}

/** @param {Trace} trace */
function withoutFigures(trace) {
  return { ...trace, text: undefined, hovertext: trace.hovertext ?? trace.text };
}

/** @param {Trace} trace */
function turned(trace) {
  const place = trace.type === "scatter" ? { textposition: "middle right" } : { orientation: "h" };
  // A waterfall whose figures did not fit across has room for them now.
  const figures = trace.type === "waterfall" ? { textposition: "outside" } : {};
  return { ...trace, x: trace.y, y: trace.x, ...place, ...figures };
}

/**
 * A range that leaves room for the figures at the ends of horizontal bars.
 * @param {Trace[]} traces
 * @param {"x" | "y"} letter
 * @param {number} length
 */
function withRoom(traces, letter, length) {
  const ends = traces.flatMap(({ type, measure = [], [letter]: values = [] }) => {
    let level = 0;
    /** @type {(value: number, index: number) => number} */
    const step = (value, index) => (level = measure[index] === "absolute" ? value : level + value);
    return values.map((value, index) => (type === "waterfall" ? step(value ?? 0, index) : (value ?? 0)));
  });
  const [low, high] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const share = Math.min(0.35, (widest(traces.flatMap((trace) => trace.text ?? [])) + 8) / length);
  const before = low < 0 ? share : 0;
  const span = (high - low || 1) / (1 - before - share);
  return [low - before * span, high + share * span];
}

/**
 * Drops the words that no longer fit their marks. Hovering and the table still give them.
 * @param {Trace} trace
 * @param {Axis[]} own The horizontal axis and the vertical one.
 * @param {number[]} lengths
 * @returns {Trace}
 */
function legible(trace, own, lengths) {
  const { type, text, textposition, x = [], y = [], dx = 1 } = trace;
  if (type === "funnel") return { ...trace, textposition: "auto", cliponaxis: false };
  if (type === "heatmap" && text && widest(text.flat()) + 4 > axes.scale(own[0], lengths[0]) * dx) {
    return { ...trace, texttemplate: undefined, showscale: true };
  }
  if (type !== "scatter" || !text || !Array.isArray(textposition)) return trace;
  /** @type {{left: number, right: number, up: number}[]} */
  const taken = [];
  const names = text.map((name, index) => {
    const [at, up] = [x, y].map((values, side) => axes.pixel(own[side], lengths[side], values[index] ?? 0));
    const width = widest([name]) + 8;
    const left = textposition[index].endsWith("left") ? at - width : at;
    const meets = taken.some((it) => left < it.right && it.left < left + width && Math.abs(it.up - up) < TEXT_SIZE);
    if (meets || left < 0 || left + width > lengths[0]) return "";
    taken.push({ left, right: left + width, up });
    return name;
  });
  return { ...trace, text: names };
}
