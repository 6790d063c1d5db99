/** The parts of a parsed ladder (runtime/ladder/model.py) that the browser reads. */

export type NodeCount = number | { knob: string } | { outputOf: string } | { stepId: string; pruned: boolean };
export type Action = "continue" | "abort" | { write: unknown } | { jump: Jump };

export interface Jump {
  stepId: string | null;
  ladderId: string | null;
}

export interface Step {
  id: string;
  name: string;
  type: "normal" | "sequential" | "group";
  steps: Step[];
  timeline: "circle" | "init" | null;
  checkpoint: { heading?: string | null; nodeHeading?: string | null };
  nodes?: NodeCount | null;
  systemPrompt?: string | null;
  if?: { then: Action; else: Action } | null;
  then?: Action | null;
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
  metatags: Metatag[];
  files: { name: string; metatags: Metatag[] }[];
}

export interface Ladder {
  name: string;
  exit: string;
  steps: Step[];
  knobs: Record<string, Knob>;
  slates: { title: string; folders: Folder[] }[];
}
