// What /openapi.json calls UsageReport and Queue, as far as the page reads them.

interface Outcomes {
  turns: number;
  answered: number;
  declined: number;
  asked_back: number;
  refused: number;
  failed: number;
  corrected: number;
}

interface UsageItem {
  question: string;
  count: number;
  people: number;
  last: string;
  note: string | null;
}

interface UsageReport extends Outcomes {
  since: string;
  until: string;
  rated_down: number;
  latency: { estimated: number; median_seconds: number | null; p95_seconds: number | null };
  tokens: { input: number; cached: number; output: number };
  warehouse_bytes: number;
  sample_bytes: number;
  days: { day: string; turns: number; answered: number }[];
  people_count: number;
  people: (Outcomes & { name: string; id: string; origin: string; tokens: number; warehouse_bytes: number })[];
  commonest_questions: UsageItem[];
  declined_questions: UsageItem[];
  refused_questions: UsageItem[];
  failed_questions: UsageItem[];
  corrected_questions: UsageItem[];
  rated_down_questions: UsageItem[];
  to_define: { term: string; count: number; people: number; examples: string[] }[];
}

interface Waiting {
  id: string;
  database: string;
  wording: string;
  remarks: string[];
  by: string | null;
  is_masked: boolean;
}

interface Queue {
  proposals: Waiting[];
  suspicions: Waiting[];
  more: number;
  may_settle: boolean;
  notes: string[];
}
