/** The responses of the runs API. */

import type { Edit, NodeStart, Usage } from "../log/events.js";

export type Prompt = Pick<NodeStart, "messages" | "fields">;

/** A request may leave out the keys that have defaults. */
export type EditRequest = Partial<Edit> & Pick<Edit, "kind">;

export interface Breakpoint {
  stepId: string;
  loopIndex?: number | null;
  /** It stops each of the step's tool calls, and not the step. */
  tools?: boolean;
}

export interface PauseSettings {
  breakpoints: Breakpoint[];
  pauseAboveUsd: number | null;
  pauseOnTrouble: boolean;
}

export type Action =
  | "pause"
  | "resume"
  | "step"
  | "abort"
  | "breakpoints"
  | "edit"
  | "mark"
  | "delete"
  | "fork"
  | "replay"
  | "trace"
  | "compare"
  | "runAgain"
  | "replayLive"
  | "openLadder"
  | "editLadder"
  | "openParent";

export interface Run extends PauseSettings {
  id: string;
  ladder: string;
  version: number | null;
  name: string;
  user: string;
  trigger: string;
  parent: string | null;
  experiment: string | null;
  status: "queued" | "running" | "paused" | "completed" | "aborted" | "failed";
  input: string;
  model: string | null;
  live: boolean;
  ceiling: string | null;
  output: string | null;
  ending: string | null;
  warnings: number;
  failedCalls: number;
  usage: Usage;
  costEur: number | null;
  lastSeq: number;
  dryRun: boolean;
  shared: boolean;
  starred: boolean;
  stepping: boolean;
  waiting: boolean;
  onHold: string | null;
  pauseRequested: boolean;
  abortRequested: boolean;
  currentLadder: string | null;
  actions: Record<Action, { allowed: boolean; reason: string | null }>;
}

export interface Preview {
  seq: number;
  next: (Prompt & { stepId: string; nodeNumber: number; kind: "model" | "code" | "tool" | "ask"; model: string; worstCaseUsd: number | null })[];
  planned: { stepId: string; nodeNumbers: number[] }[];
  worstCaseUsd: number | null;
  problem: string | null;
  instructions: Record<string, string>;
}

export interface ForkPreview {
  stepId: string;
  inheritedCalls: number;
  steps: { stepId: string; name: string; model: string; override: object | null }[];
  options: { model: string; modelGiven?: boolean; temperature: number | null; maxTokens: number | null; budget: { maxSpend: number | null } };
  knobs: Record<string, number>;
  maxSpend: number;
  problem: string | null;
  worstCaseUsd: number | null;
}
