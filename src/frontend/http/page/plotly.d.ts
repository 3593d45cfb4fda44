// The parts of Plotly and of its figures that the page reads.

interface Figure {
  data: Trace[];
  layout: Layout;
}

interface Layout {
  width: number;
  height: number;
  margin: { l: number; r: number; t: number; b: number; autoexpand?: boolean };
  annotations?: Mark[];
  shapes?: Mark[];
  [axisOrOther: string]: any;
}

/** An annotation or a shape. */
interface Mark {
  text?: string;
  x: number;
  y: number;
  xref?: string;
  yref?: string;
  xanchor?: string;
}

interface Ticks {
  range?: number[];
  tickmode?: string;
  tickvals?: number[];
  ticktext?: string[];
  tickangle?: number;
  nticks?: number;
  showticklabels?: boolean;
}

interface Axis extends Ticks {
  range: number[];
  type: string;
  showgrid: boolean;
}

interface Trace {
  type: string;
  mode?: string;
  name?: string;
  legendgroup?: string;
  showlegend?: boolean;
  x?: (number | null)[];
  y?: (number | null)[];
  dx?: number;
  xaxis?: string;
  yaxis?: string;
  domain?: { x: number[]; y: number[] };
  orientation?: string;
  width?: number;
  offset?: number;
  measure?: string[];
  labels?: string[];
  text?: string[];
  hovertext?: string[];
  textposition?: string | string[];
  texttemplate?: string;
  cliponaxis?: boolean;
  showscale?: boolean;
  fillcolor?: string;
  line?: { color?: string };
  marker?: { color?: string | string[]; colors?: string[] };
}

interface Panel {
  heading: string;
  data: Trace[];
  layout: Layout;
  /** With all their ticks. A figure that the model wrote has none here. */
  axes: { x?: Axis; y?: Axis };
}

/** A figure as it is laid out for one width. */
interface Fitted {
  title: string;
  remarks: string;
  footer: string;
  /** An entry with a group shows and hides that group's traces. */
  legend: { label: string; color: string; group?: string }[];
  columns: number;
  panels: Panel[];
}

interface Plot extends HTMLDivElement {
  layout: Layout;
  on(event: string, listener: (change: object) => unknown): void;
}

declare const Plotly: {
  newPlot(plot: HTMLElement, data: object[], layout: object, config: object): Promise<void>;
  relayout(plot: HTMLElement, change: object): Promise<void>;
  restyle(plot: HTMLElement, change: object, traces: number[]): Promise<void>;
  purge(plot: Element): void;
};
