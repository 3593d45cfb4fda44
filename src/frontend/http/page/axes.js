// Fits an axis's labels to the room that it has on this screen, and to the range that is in view.

export const FONT = "system-ui, sans-serif";
export const TEXT_SIZE = 12;
export const LINE_HEIGHT = 16;
const LABEL_GAP = 14;
const SLANTED_WIDTH = 100;

const ruler = document.createElement("canvas").getContext("2d");

/**
 * Undoes the little markup that Plotly reads. The result is only ever shown as text.
 * @param {string} markup
 */
export function plain(markup) {
  const text = markup.replaceAll("<br>", "\n").replace(/<[^>]*>|\u200b/g, "");
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&#123;", "{").replaceAll("&amp;", "&");
}

/** @param {string} text */
function markup(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\n", "<br>");
}

/**
 * The width of the longest line of any of these, in pixels.
 * @param {string[]} labels
 */
export function widest(labels) {
  if (ruler) ruler.font = `${TEXT_SIZE}px ${FONT}`;
  const lines = labels.flatMap((label) => plain(label).split("\n"));
  return lines.reduce((most, line) => Math.max(most, ruler?.measureText(line).width ?? 0), 0);
}

/**
 * Breaks a label between words. If it is still too long it loses its middle, as labels often differ at the end.
 * @param {string} label
 * @param {number} width
 * @param {number} lines
 * @returns {string}
 */
export function wrap(label, width, lines) {
  const letters = Array.from(plain(label).replaceAll("\n", " "));
  /** @type {(part: string[]) => string} */
  const written = (part) => markup(part.join(""));
  let fitting = letters.length;
  while (fitting > 1 && widest([written(letters.slice(0, fitting))]) > width) fitting--;
  if (fitting === letters.length) return written(letters);
  const space = letters.lastIndexOf(" ", fitting);
  if (lines > 1 && space > 0) {
    return `${written(letters.slice(0, space))}<br>${wrap(written(letters.slice(space + 1)), width, lines - 1)}`;
  }
  const end = Math.floor(fitting / 3);
  return written([...letters.slice(0, fitting - end - 1), "…", ...letters.slice(letters.length - end)]);
}

/** @param {Axis} axis */
export function hasCategories({ range, tickvals = [] }) {
  return Math.min(...range) === -0.5 && tickvals[0] === 0 && Number.isInteger(Math.max(...range) + 0.5);
}

/**
 * The pixels that one unit of the axis takes.
 * @param {Axis} axis
 * @param {number} length
 */
export function scale({ range: [start, end] }, length) {
  return length / Math.abs(end - start);
}

/**
 * How far along the axis a value lies.
 * @param {Axis} axis
 * @param {number} length
 * @param {number} value
 */
export function pixel(axis, length, value) {
  return ((axis.type === "log" ? Math.log10(value) : value) - axis.range[0]) * scale(axis, length);
}

/**
 * Leaves out ticks until their labels fit side by side. A second line, such as the year under a month, holds
 * until the next, so it moves to the first tick that is kept.
 * @param {Axis} axis
 * @param {number} length
 * @returns {Ticks}
 */
export function thinned(axis, length) {
  const { tickvals = [], ticktext = [] } = axis;
  let held = "";
  const ticks = tickvals.map((value, index) => {
    const [own, under = held] = String(ticktext[index] ?? value).split("<br>");
    held = under;
    return { value, own, under, at: pixel(axis, length, value) };
  });
  for (let every = 1; ; every++) {
    const kept = ticks.filter((_, index) => index % every === 0);
    const labels = kept.map(({ own, under }, at) => (under === (kept[at - 1]?.under ?? "") ? own : `${own}<br>${under}`));
    /** @type {(index: number) => number} */
    const room = (index) => (widest([labels[index]]) + widest([labels[index + 1]])) / 2 + LABEL_GAP;
    if (kept.slice(1).every(({ at }, index) => Math.abs(at - kept[index].at) >= room(index))) {
      return { tickvals: kept.map(({ value }) => value), ticktext: labels };
    }
  }
}

/**
 * The labels of a horizontal axis of categories, if they fit upright and whole.
 * @param {Axis} axis
 * @param {number} length
 */
export function upright(axis, length) {
  const room = scale(axis, length) - LABEL_GAP / 2;
  const labels = (axis.ticktext ?? []).map((label) => wrap(label, room, 2));
  return labels.some((label) => label.includes("…")) ? undefined : labels;
}

/**
 * @param {Axis} axis
 * @param {number} length
 * @returns {Ticks}
 */
export function across(axis, length) {
  if (!hasCategories(axis)) return thinned(axis, length);
  const { tickvals = [], ticktext = [] } = axis;
  const whole = upright(axis, length);
  if (whole) return { ticktext: whole, tickangle: 0 };
  const every = Math.ceil((LINE_HEIGHT * 1.2 * tickvals.length) / length);
  /** @type {(item: unknown, index: number) => boolean} */
  const isKept = (_, index) => index % every === 0;
  const labels = ticktext.filter(isKept).map((label) => wrap(label, SLANTED_WIDTH, 1));
  return { tickvals: tickvals.filter(isKept), ticktext: labels, tickangle: -45 };
}

/**
 * Lets Plotly choose round numbers, in the unit and with the separators that the server wrote.
 * @param {Axis} axis
 * @returns {Ticks}
 */
export function automatic({ ticktext = [] }) {
  const [, tickprefix, ticksuffix] = /^-?(\D*).*\d[MBT]?(\D*)$/.exec(ticktext.at(-1) ?? "") ?? ["", "", ""];
  const format = { tickprefix, ticksuffix, separatethousands: true, exponentformat: "none" };
  return { tickmode: "auto", tickvals: undefined, ticktext: undefined, showticklabels: true, nticks: 5, ...format };
}

/**
 * The ticks of an axis after a zoom to `range`. The server's own may all lie outside it.
 * @param {Axis} axis
 * @param {"x" | "y"} letter
 * @param {Trace[]} traces
 * @param {number[]} range
 * @param {number} length
 * @returns {Ticks}
 */
export function zoomed(axis, letter, traces, range, length) {
  const { tickvals = [], ticktext = [] } = axis;
  /** @type {(figure: unknown) => string} */
  const digits = (figure) => String(figure).replace(/\D|0/g, "");
  const isYears = tickvals.length > 0 && ticktext.every((label) => /^\d{4}$/.test(label));
  const isNumeric = !isYears && tickvals.every((value, index) => digits(value) === digits(ticktext[index]));
  if (axis.type !== "linear" || axis.showgrid || (isNumeric && !hasCategories(axis))) return automatic(axis);

  // Periods lie on a plain scale of numbers, and only a point's hover text names its own.
  const named = new Map(tickvals.map((value, index) => [value, ticktext[index]]));
  for (const trace of hasCategories(axis) ? [] : traces) {
    trace[letter]?.forEach((at, index) => {
      const name = /^(.+?): /.exec(trace.hovertext?.[index] ?? "")?.[1];
      if (name && at !== null) named.set(at, name);
    });
  }
  const places = [...named.keys()].sort((one, other) => one - other);
  const [low, high] = [Math.min(...range), Math.max(...range)];
  let shown = places.filter((at) => low <= at && at <= high);
  let widened = range;
  if (shown.length === 0) {
    shown = [...places.filter((at) => at < low).slice(-1), ...places.filter((at) => at > high).slice(0, 1)];
    const ends = [Math.min(low, ...shown) - (high - low) / 2, Math.max(high, ...shown) + (high - low) / 2];
    widened = range[0] < range[1] ? ends : ends.reverse();
  }
  const ticks = { range: widened, tickvals: shown, ticktext: shown.map((at) => named.get(at) ?? "") };
  if (letter === "y") return ticks;
  const labels = ticks.ticktext.map((label) => wrap(label, length / 2, 1));
  return { ...ticks, tickangle: 0, ...thinned({ ...axis, ...ticks, ticktext: labels }, length) };
}
