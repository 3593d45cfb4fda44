// The parts of /openapi.json that the page reads.

/** A path, and the body to post to it. */
type TurnRequest = [path: string, body: object];

interface Starters {
  questions: string[];
  reports: { id: string; title: string }[];
}

interface Answer {
  status: "answered" | "clarify" | "refused" | "failed";
  text: string;
  lead: string;
  title: string | null;
  comment: string | null;
  options: string[];
  suggestions: string[];
  notes: string[];
  html: string | null;
  xlsx: string | null;
  approval: { sql: string[]; decision: string } | null;
  results: {
    headline: string;
    chart: string | null;
    csv: string | null;
    other_reading: { label: string; question: string } | null;
  }[];
}

interface Rows {
  position: number;
  title: string;
  headline: string;
  sql: string;
  failed: boolean;
  verified: boolean;
  definition: string | null;
  rests_on: string | null;
  findings: { severity: "qualifies" | "wrong" }[];
  display: {
    headings: string[];
    cells: string[][];
    measures: boolean[];
    caveats: string[];
    cut: string | null;
    sql: string;
  };
}

interface Chart {
  position: number;
  alt: string;
  figure: { data: object[]; layout: { width: number; height: number } };
}

type TurnEvent =
  | { event: "turn"; data: { id: string; conversation: string } }
  | { event: "step"; data: { step: string; label: string; seconds: number | null; incomplete: boolean } }
  | { event: "sql"; data: { sql: string } }
  | { event: "section"; data: { position: number; title: string; state: "working" | "done" | "failed" } }
  | { event: "rows"; data: Rows }
  | { event: "chart"; data: Chart }
  | { event: "text"; data: { text: string } }
  | { event: "answer"; data: Answer };

declare const Plotly: {
  newPlot(chart: HTMLElement, data: object[], layout: object, config: object): Promise<void>;
};
