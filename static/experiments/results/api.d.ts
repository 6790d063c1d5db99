/** What the page reads of studio/experiments/schemas.py. */

export type Filter = "failures" | "errors" | "regressions" | "disagreements";

export interface Interval {
  low: number | null;
  high: number | null;
}

export interface Comparison extends Interval {
  difference: number | null;
  pairs: number;
  adjustedP: number;
  verdict: "better" | "worse" | "unclear";
  summary: string;
}

export interface Score extends Interval {
  mean: number | null;
  scored: number;
  errors: number;
  vsBaseline: Comparison | null;
}

export interface FunnelStep {
  stepId: string;
  name: string;
  hasGate: boolean;
  produced: number;
  survived: number;
}

export interface Variant {
  name: string;
  ladder: string;
  version: number | null;
  model: string;
  costUsd: number | null;
  costPerTrialUsd: number | null;
  durationMs: number | null;
  judgeCostUsd: number | null;
  scores: Record<string, Score>;
  funnel: FunnelStep[];
  funnelSummary: string | null;
}

export interface Experiment {
  id: string;
  name: string;
  status: "running" | "stopped" | "completed";
  stopReason: string | null;
  cases: number;
  repeats: number;
  trials: number;
  done: number;
  errors: number;
  spentUsd: number;
  hasUnpricedCalls: boolean;
  maxSpend: number;
  sharedCalls: number;
  reuse: { id: string | null; name: string | null; createdAt: string | null; calls: number } | null;
  input: string | null;
  columns: string[];
  scorers: { name: string; isJudge: boolean }[];
  variants: Variant[];
}

export interface Trial {
  case: number;
  variant: string;
  repeat: number;
  status: "pending" | "running" | "scoring" | "done";
  runId: string | null;
  output: string | null;
  scores: Record<string, number | null>;
  details: Record<string, { reason: string; runId: string | null }>;
  error: string | null;
  note: string | null;
  loss: string | null;
  lossStepId: string | null;
  costUsd: number | null;
  durationMs: number | null;
}

export interface Case {
  case: number;
  values: Record<string, string>;
  trials: Trial[];
}

export interface Cases {
  cases: Case[];
  count: number;
  counts: Record<Filter, number>;
}
