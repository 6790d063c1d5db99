/** The events of a run's log (runtime/events), as JSON. */

import type { Ladder, Step } from "./ladder.js";

export interface Usage {
  prompt_tokens: number;
  completion_tokens: number;
}

export interface Ceilings {
  maxSpend: number;
  maxHops: number;
  maxLlmCalls: number;
}

export type PauseReason = "breakpoint" | "step" | "requested" | "spend" | "trouble" | "fork" | "recovered";

export type Origin =
  | { kind: "node"; depth: number; loopIndex: number; stepId: string; visit: number; nodeNumber: number }
  | { kind: "slate"; slate: string; folder: string; file: string | null; metatag: string | null }
  | { kind: "input" | "knob" | "literal" | "nodeInfo" | "manifest"; key: string | null };

/** `start` and `end` count code points. */
export interface FieldSpan {
  label: string;
  start: number;
  end: number;
  origins: Origin[];
  via: "fallback" | "passFields" | null;
}

export interface Prompt {
  messages: { role: string; content: string }[];
  fields: FieldSpan[];
}

export interface FilePath {
  slate: string;
  folder: string;
  file: string;
}

export type Patch = (string | [number, number])[];

export type SlateEdit = FilePath & {
  kind: "slate";
  content?: string | null;
  metatag?: string | null;
  value?: unknown;
  persist: boolean;
};

export type Edit =
  | SlateEdit
  | { kind: "output"; stepId: string; nodeNumber: number; output: string }
  | { kind: "verdict"; stepId: string; nodeNumber: number; survives: boolean }
  | { kind: "prompt"; stepId: string; systemPrompt: string };

export interface Program {
  id: string;
  version: number | null;
  ladder: Ladder;
}

export interface AboutStep {
  loopIndex: number;
  stepId: string;
  groupId: string | null;
  visit: number;
}

export interface AboutNode extends AboutStep {
  nodeNumber: number;
}

export interface Bill extends AboutNode {
  provider: string;
  model: string;
  usage: Usage;
  costUsd: number | null;
  estimated: boolean;
}

export interface Payloads {
  pipeline_start: {
    maxLoops: number;
    ceilings: Ceilings;
    ladderId: string;
    version: number | null;
    depth: number;
    knobs: Record<string, number>;
    inputs: Record<string, string>;
    program: Program | null;
    options: { dryRun: boolean; model: string | null } | null;
    entryStepId: string | null;
  };
  pipeline_complete: {
    status: "completed" | "aborted" | "failed";
    output: string | null;
    ceiling: keyof Ceilings | null;
    error: string | null;
    divergence: { stepId: string; nodeNumber: number; recorded: string | null; actual: string } | null;
  };
  loop_start: { loopIndex: number };
  loop_complete: { loopIndex: number };
  step_start: AboutStep & {
    name: string;
    stepType: Step["type"];
    timeline: Step["timeline"];
    heading: string | null;
    nodeHeading: string | null;
  };
  step_complete: AboutStep & {
    action: "continue" | "jump" | "handoff" | "abort" | "retry";
    nextStepId: string | null;
    targetLadderId: string | null;
    cutShort: boolean;
  };
  step_paused: { loopIndex: number; stepId: string; visit: number; reason: PauseReason };
  pipeline_resumed: { reason: "resumed" | "recovered"; by: string | null };
  recursion_start: AboutStep & { childInstanceId: string; parentInstanceID: string; depth: number };
  recursion_complete: AboutNode & { childInstanceId: string; parentInstanceID: string; output: string | null };
  handoff_start: { childInstanceId: string; from: string; targetLadderId: string };
  handoff_complete: { targetLadderId: string };
  node_count_resolved: Partial<AboutStep> & {
    requested: number;
    resolved: number;
    clamped: boolean;
    accepted: boolean;
    reason: string;
  };
  node_survivors: AboutStep & { requestedNodes: number; survivingNodes: number };
  node_failed: AboutNode & { message: string };
  error: Partial<AboutStep> & { message: string; code: string; nonFatal: boolean; ceiling: keyof Ceilings | null };
  nodes_planned: AboutStep & { nodeNumbers: number[] };
  node_start: AboutNode & Prompt & { attempt: number; provider: string; model: string; worstCaseUsd: number | null };
  token: AboutNode & { channel: "output" | "thinking"; text: string };
  call_progress: AboutNode & { message: string };
  node_complete: Bill & {
    output: string;
    finishReason: string;
    durationMs: number;
    firstTokenMs: number | null;
    reused: boolean;
  };
  attempt_ended: Bill & { message: string; cause: "provider" | "aborted" | "crash"; retryInMs: number | null };
  node_skipped: AboutNode & { reason: string };
  calls_ended: AboutStep;
  gate_evaluated: AboutStep & {
    condition: string;
    verdicts: { nodeNumber: number; passed: boolean; reason: string }[];
    branch: "then" | "else";
  };
  trouble_found: AboutStep & { message: string };
  slate_loaded: { ladderId: string; files: (FilePath & { content: string; metatags: Record<string, unknown> })[] };
  slate_write: AboutStep &
    FilePath & {
      nodeNumber: number | null;
      ladderId: string;
      metatag: string | null;
      applied: boolean;
      reason: string | null;
      evicted: string | null;
      patch: Patch | null;
      value: unknown;
    };
  dynamic_loaded: AboutStep & { config: unknown; step: Step };
  dynamic_refused: AboutStep & { message: string };
  edit_applied: { loopIndex: number; visit: number | null; ladderId: string; edit: Edit; by: string | null };
  cursor_moved: { stepId: string };
  run_changed: { knobs: Record<string, number>; maxLoops: number; ceilings: Ceilings; program: Program | null };
  trace_imported: { requestedBy: string | null; source: string | null };
  activity_imported: AboutNode & {
    kind: string;
    attempts: number;
    route: string | null;
    taskQueue: string | null;
    worker: string | null;
    costEur: number | null;
    notes: string | null;
  };
  forked: { parentRunId: string; inheritedCalls: number; by: string | null };
}

/** `RunEvent` is any event; `RunEvent<"token">` is one kind. */
export type RunEvent<Kind extends keyof Payloads = keyof Payloads> = {
  [Type in Kind]: { seq: number; instanceId: string; type: Type; at: string; data: Payloads[Type]; truncated?: true };
}[Kind];
