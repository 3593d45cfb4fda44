// The parts of /openapi.json that the page reads.

/// <reference path="plotly.d.ts" />

/** A path, and the body to post to it. */
type TurnRequest = [path: string, body: object];

interface Starters {
  questions: string[];
  reports: { id: string; title: string }[];
  admin?: boolean;
}

interface Conversations {
  conversations: ConversationEntry[];
  next: number | null;
  partial: boolean;
}

interface ConversationEntry {
  name: string;
  title: string;
  turns: number;
  last_asked_at: string;
  found: { id: string; question: string } | null;
}

interface Answer {
  id: string;
  conversation: string | null;
  link: string | null;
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
  results: Result[];
}

interface EarlierTurn extends Answer {
  question: string;
  asked_by: string;
  asked_at: string;
  shared: boolean;
  decided: boolean;
  expired: boolean;
  shown: { display: Rows["display"]; chart: Chart | null }[];
}

interface Result {
  title: string;
  headline: string;
  sql: string;
  failed: boolean;
  verified: boolean;
  definition: string | null;
  rests_on: string | null;
  findings: { severity: "qualifies" | "wrong" }[];
  total_rows: number | null;
  chart: string | null;
  csv: string | null;
  other_reading: { label: string; question: string } | null;
}

interface Rows extends Result {
  position: number;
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
  alt: string;
  figure: Figure;
}

type TurnEvent =
  | { event: "turn"; data: { id: string; conversation: string } }
  | { event: "step"; data: { step: string; label: string; seconds: number | null; incomplete: boolean } }
  | { event: "sql"; data: { sql: string } }
  | { event: "section"; data: { position: number; title: string; state: "working" | "done" | "failed" } }
  | { event: "rows"; data: Rows }
  | { event: "chart"; data: Chart & { position: number } }
  | { event: "text"; data: { text: string } }
  | { event: "answer"; data: Answer };
