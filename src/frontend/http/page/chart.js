// The figure that the server draws as a picture, drawn here with hover, zoom and a live legend.

/* global Plotly */

import { element, isTouched, reason } from "./dom.js";

const HOVER_PIXELS = 15;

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
 * @param {HTMLElement} frame
 * @param {Chart} chart
 */
export async function draw(frame, { figure: { data, layout }, alt }) {
  const plot = element("div", "plot");
  Object.assign(plot.style, { width: `${layout.width}px`, height: `${layout.height}px` });
  Object.assign(frame, { hidden: false, role: "img", ariaLabel: alt });
  frame.style.aspectRatio = `${layout.width} / ${layout.height}`;
  frame.replaceChildren(plot);
  // Margins and line breaks are computed for one size, so the figure is scaled and never reflowed.
  const fit = () => (plot.style.transform = `scale(${frame.clientWidth / layout.width})`);
  fit();
  new ResizeObserver(fit).observe(frame);
  // A finger on the chart should scroll the page.
  const dragmode = isTouched() ? false : "zoom";
  try {
    await loadPlotly();
    const size = (HOVER_PIXELS * layout.width) / (frame.clientWidth || layout.width);
    const live = { ...layout, dragmode, hoverlabel: { font: { size } } };
    await Plotly.newPlot(plot, data, live, { displayModeBar: false });
  } catch (error) {
    frame.replaceWith(element("p", "trouble", `The chart could not be drawn. ${reason(error)}`));
  }
}
