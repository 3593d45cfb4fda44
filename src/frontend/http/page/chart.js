// The figure that the server draws as a picture, drawn here at the page's width, with hover, zoom and a live legend.

/* global Plotly */

import { FONT, automatic, zoomed } from "./axes.js";
import { button, element, isTouched, reason } from "./dom.js";
import { PANEL_GAP, fit } from "./figure.js";

/** @type {Promise<unknown> | undefined} */
let loading;

/** plotly.js is large, so it waits for the first chart. */
function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    const script = element("script");
    script.src = "page/plotly.js";
    script.onload = resolve;
    script.onerror = () => {
      loading = undefined;
      reject(new Error("Tally could not be reached."));
    };
    document.head.append(script);
  });
  return loading;
}

/**
 * Draws the chart once its frame has a width, and again whenever that changes.
 * @param {HTMLElement} frame
 * @param {Chart} chart
 * @param {string} heading What already stands above it, and need not be said again.
 */
export function draw(frame, chart, heading) {
  let drawnAt = 0;
  const redraw = () => {
    if (frame.clientWidth === 0 || frame.clientWidth === drawnAt) return;
    drawnAt = frame.clientWidth;
    fill(frame, chart, heading).catch((error) => {
      frame.replaceChildren(element("p", "trouble", `The chart could not be drawn. ${reason(error)}`));
    });
  };
  frame.hidden = false;
  // An observer may not change the size that it watches before the next frame.
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(frame);
  redraw();
}

/**
 * @param {HTMLElement} frame
 * @param {Chart} chart
 * @param {string} heading
 */
async function fill(frame, { figure, alt }, heading) {
  const { title, remarks, legend, footer, columns, panels } = fit(figure, frame.clientWidth);
  const plots = panels.map(({ layout }) => {
    const plot = /** @type {Plot} */ (element("div", "plot"));
    plot.style.height = `${layout.height}px`;
    return plot;
  });
  const headed = panels.map((it, index) => element("div", "", element("p", "panel-heading", it.heading), plots[index]));
  const grid = Object.assign(element("div", "panels", ...headed), { role: "img", ariaLabel: alt });
  Object.assign(grid.style, { gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`, columnGap: `${PANEL_GAP}px` });
  const entries = legend.map(({ label, color, group }) => {
    const swatch = element("span", "swatch");
    swatch.style.background = color;
    if (group === undefined) return element("span", "", swatch, label);
    const entry = button(label, () => {
      const visible = entry.ariaPressed === "false";
      entry.ariaPressed = String(visible);
      panels.forEach(({ data }, index) => {
        const own = data.flatMap((trace, place) => ((trace.legendgroup ?? trace.name) === group ? place : []));
        // The totals of a stack are wrong without one of its parts.
        const totals = data.flatMap((trace, place) => (trace.mode === "text" && !trace.name ? place : []));
        const isWhole = entries.every((other) => other.ariaPressed !== "false");
        if (own.length > 0) void Plotly.restyle(plots[index], { visible }, own);
        if (totals.length > 0) void Plotly.restyle(plots[index], { visible: isWhole }, totals);
      });
    });
    entry.prepend(swatch);
    return Object.assign(entry, { ariaPressed: "true" });
  });
  const reset = Object.assign(button("Reset zoom", () => fill(frame, { figure, alt }, heading), "reset"), { hidden: true });
  frame.querySelectorAll(".js-plotly-plot").forEach((old) => Plotly.purge(old));
  frame.replaceChildren(
    element("p", "chart-title", heading.toLowerCase().includes(title.toLowerCase()) ? "" : title),
    element("p", "note", remarks),
    element("div", "legend", ...entries),
    grid,
    element("p", "note footer", footer),
    reset,
  );
  await loadPlotly();
  // A finger on the chart should scroll the page.
  const live = { dragmode: isTouched() ? false : "zoom", hoverlabel: { font: { size: 13, family: FONT } } };
  for (const [index, panel] of panels.entries()) {
    const layout = structuredClone({ ...panel.layout, ...live });
    await Plotly.newPlot(plots[index], panel.data, layout, { displayModeBar: false, doubleClick: false, showTips: false });
    plots[index].on("plotly_doubleclick", () => reset.hidden || reset.click());
    labelZooms(plots[index], panel, () => (reset.hidden = false));
  }
}

/**
 * @param {Plot} plot
 * @param {Panel} panel
 * @param {() => unknown} onZoom
 */
function labelZooms(plot, { data, layout, axes }, onZoom) {
  plot.on("plotly_relayout", (change) => {
    /** @type {Record<string, unknown>} */
    const ticks = {};
    for (const name of Object.keys(change).flatMap((key) => /^(\w+)\.range\[0\]$/.exec(key)?.[1] ?? [])) {
      const letter = name[0] === "x" ? "x" : "y";
      const [axis, length] = [axes[letter], layout.width - layout.margin.l - layout.margin.r];
      const own = axis ? zoomed(axis, letter, data, plot.layout[name].range, length) : automatic(layout[name] ?? {});
      for (const [key, value] of Object.entries(own)) ticks[`${name}.${key}`] = value ?? null;
    }
    if (Object.keys(ticks).length === 0) return;
    onZoom();
    void Plotly.relayout(plot, ticks);
  });
}
