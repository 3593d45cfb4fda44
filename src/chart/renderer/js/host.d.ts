/** The width of `text` in em, measured by the host in the font that will draw it. */
declare function textWidth(text: string, bold: boolean): number;

declare const Plotly: {
  newPlot(chart: object, data: object[], layout: object, config: object): Promise<void>;
};
