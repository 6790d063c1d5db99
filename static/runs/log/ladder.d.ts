/** The parts of a parsed ladder (runtime/ladder/model.py) that the browser reads. */

export type NodeCount = number | { knob: string } | { outputOf: string } | { stepId: string; pruned: boolean };
export type Action = "continue" | "abort" | { write: unknown } | { jump: Jump };

export interface Jump {
  stepId: string | null;
  ladderId: string | null;
}

export type JsonSchema = boolean | Record<string, unknown>;
/** `previous`, `input.KEY` or literal text; a step; a slate file. */
export type Source = string | { stepId: string } | { slate: string; folder: string; file: string | null };

export interface Selector {
  path?: string | null;
  extract?: string | null;
}

export interface Field extends Selector {
  name: string;
  type: string;
}

export interface ModelSettings {
  model?: string;
  temperature?: number;
  maxTokens?: number;
  reasoningEffort?: string;
  params?: Record<string, unknown>;
  messageFormat?: "single" | "chat";
}

export interface Step extends ModelSettings {
  id: string;
  name: string;
  type: "normal" | "sequential" | "group" | "code" | "tool" | "ask";
  steps: Step[];
  timeline: "circle" | "init" | null;
  checkpoint: { heading?: string | null; nodeHeading?: string | null };
  nodes?: NodeCount | null;
  systemPrompt?: string | null;
  fields?: Field[];
  forEach?: { from: Source; path: string | null };
  concurrency?: number;
  examples?: { user: string; assistant: string }[];
  history?: boolean;
  output?: { schema: JsonSchema; retries: number };
  code?: string;
  tool?: string;
  tools?: string[];
  codeExecution?: { runtime: string };
  slateRead?: object;
  slateEdit?: object;
  files?: object;
  if?: (Selector & { then: Action; else: Action }) | null;
  then?: Action | null;
  onReject?: Action;
  recursion?: unknown;
  dynamic?: boolean;
}

export interface Knob {
  name: string | null;
  type: "nodes" | "loops" | "recursion" | "generic";
  input: "slider" | "numerical";
  steps: { title: string; value: number; default: boolean }[];
  min: number | null;
  max: number | null;
  default: number | null;
}

export interface Metatag {
  name: string;
  type: string;
}

export interface Folder {
  name: string;
  tokenLimit: number | null;
  shared?: boolean;
  metatags: Metatag[];
  files: { name: string; metatags: Metatag[] }[];
}

export interface Ladder {
  name: string;
  exit: string;
  defaults?: ModelSettings;
  inputs?: Record<string, JsonSchema>;
  steps: Step[];
  knobs: Record<string, Knob>;
  slates: { title: string; folders: Folder[] }[];
}
