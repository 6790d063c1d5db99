/** What the page reads of studio/playground/schemas.py. */

export type Settings = {
  systemPrompt?: string | null;
  model?: string | null;
  temperature?: number | null;
  maxTokens?: number | null;
  reasoningEffort?: string | null;
  params?: Record<string, unknown> | null;
  messageFormat?: string | null;
};

export interface Input {
  runId: string;
  at: number;
  node: number;
  title: string;
  fields: { name: string; text: string }[];
  output: string | null;
  error: string | null;
  passed: boolean | null;
  reason: string | null;
}

export interface Candidate {
  runId: string;
  title: string;
  group: "failing" | "passing" | "recent";
}

export interface Sample {
  number: number;
  runId: string | null;
  status: "pending" | "running" | "stopped" | "done";
  output: string | null;
  error: string | null;
  note: string | null;
  passed: boolean | null;
  reason: string | null;
  score: number | null;
  scoreReason: string | null;
  costUsd: number | null;
  durationMs: number | null;
}

export interface Rate {
  passed: number;
  of: number;
}

export interface Rates {
  gate: Rate | null;
  scorer: Rate | null;
  errors: number;
}

export interface Results extends Rates {
  number: number;
  settings: Settings;
  samples: number;
  status: "running" | "stopped" | "completed";
  stopReason: string | null;
  spentUsd: number;
  costPerSampleUsd: number | null;
  durationMs: number | null;
  inputs: (Rates & { runId: string; samples: Sample[] })[];
}

export interface Playground {
  id: string;
  runId: string;
  at: number;
  node: number;
  ladder: string;
  version: number | null;
  stepId: string;
  stepName: string;
  gate: string | null;
  scorer: string | null;
  hasTools: boolean;
  isDynamic: boolean;
  original: Settings;
  inputs: Input[];
  columns: Results[];
}
