// Generated from runtime/events by `python -m tests.folds.event_types`. Do not edit.
// A key is optional if the JSON omits it at its default, or if events stored by an earlier version lack it.

import type { Jump, Ladder, Step } from "./ladder.js";

/** `RunEvent` is any event; `RunEvent<"token">` is one kind. */
export type RunEvent<Kind extends keyof Payloads = keyof Payloads> = {
  [Type in Kind]: { seq: number; instanceId: string; type: Type; at: string; data: Payloads[Type]; truncated?: true };
}[Kind];

export interface Payloads {
  activity_imported: ActivityImported;
  approvals_withdrawn: ApprovalsWithdrawn;
  attempt_ended: AttemptEnded;
  call_progress: CallProgress;
  calls_ended: CallsEnded;
  cursor_moved: CursorMoved;
  dynamic_loaded: DynamicLoaded;
  dynamic_refused: DynamicRefused;
  edit_applied: EditApplied;
  error: RunError;
  forked: Forked;
  format_changed: FormatChanged;
  gate_evaluated: GateEvaluated;
  handoff_complete: HandoffComplete;
  handoff_start: HandoffStart;
  loop_complete: LoopComplete;
  loop_start: LoopStart;
  node_complete: NodeComplete;
  node_count_resolved: NodeCountResolved;
  node_failed: NodeFailed;
  node_skipped: NodeSkipped;
  node_start: NodeStart;
  node_survivors: NodeSurvivors;
  nodes_planned: NodesPlanned;
  pipeline_complete: PipelineComplete;
  pipeline_resumed: PipelineResumed;
  pipeline_start: PipelineStart;
  recursion_complete: RecursionComplete;
  recursion_start: RecursionStart;
  request_answered: RequestAnswered;
  request_opened: RequestOpened;
  run_changed: RunChanged;
  slate_loaded: SlateLoaded;
  slate_write: SlateWritten;
  step_complete: StepComplete;
  step_paused: StepPaused;
  step_start: StepStart;
  token: Token;
  tool_call: ToolCall;
  tool_result: ToolResult;
  tool_results_inherited: ToolResultsInherited;
  tools_loaded: ToolsLoaded;
  trace_imported: TraceImported;
  trouble_found: TroubleFound;
  turn_complete: TurnComplete;
}

export type Edit = SlateEdit | OutputEdit | VerdictEdit | PromptEdit;

export type Origin = NodeOrigin | SlateOrigin | PlainOrigin;

export type Patch = (string | [number, number])[];

export type PauseReason = "breakpoint" | "step" | "requested" | "spend" | "trouble" | "fork" | "recovered" | "blocked" | "input";

export interface AboutChild {
  childInstanceId: string;
}

export interface AboutNode extends AboutStep {
  nodeNumber: number;
  turn?: number;
}

export interface AboutRecursion extends AboutChild, AboutStep {
  parentInstanceID: string;
  depth: number;
}

export interface AboutStep {
  loopIndex: number;
  stepId: string;
  groupId: string | null;
  visit: number;
}

export interface ActivityImported extends AboutNode {
  activityId: string | null;
  kind: string;
  attempts: number;
  route: string | null;
  taskQueue: string | null;
  worker: string | null;
  costEur: number | null;
  notes: string | null;
}

export interface ApprovalsWithdrawn {}

export interface AttemptEnded extends Bill {
  message: string;
  cause: "provider" | "aborted" | "crash";
  retryInMs: number | null;
  retryReason?: "rate_limit" | "parameter" | null;
  ending?: "whole" | "cut" | "refused" | "filtered" | "interrupted" | "empty" | null;
}

export interface Bill extends AboutNode {
  kind?: "model" | "code" | "tool" | "ask";
  printed?: string;
  provider: string;
  model: string;
  attempts: number;
  usage: Usage;
  costUsd: number | null;
  estimated: boolean;
}

export interface Budget {
  maxSpend: number | null;
  maxHops: number | null;
  maxLlmCalls: number | null;
  maxRecursion: number | null;
  maxToolCalls?: number | null;
}

export interface CallProgress extends AboutNode {
  message: string;
  fraction?: number | null;
}

export interface CallsEnded extends AboutStep {}

export interface Ceilings {
  maxSpend: number;
  maxHops: number;
  maxLlmCalls: number;
  maxRecursion: number;
  maxToolCalls?: number;
}

export interface CursorMoved extends Intervention {
  loopIndex: number;
  stepId: string;
  visit: number;
}

export interface Divergence {
  kind?: "prompt" | "unused" | "answer";
  stepId: string;
  nodeNumber: number;
  recorded: string | null;
  actual: string;
}

export interface DynamicLoaded extends AboutStep {
  config: unknown;
  step: Step;
}

export interface DynamicRefused extends AboutStep {
  message: string;
}

export interface EditApplied extends Intervention {
  loopIndex: number;
  visit: number | null;
  ladderId: string;
  edit: SlateEdit | OutputEdit | VerdictEdit | PromptEdit;
  replaced: unknown;
  by: string | null;
}

export interface FieldSpan {
  name: string;
  label: string;
  start: number;
  end: number;
  origins: (NodeOrigin | SlateOrigin | PlainOrigin)[];
  via: "fallback" | "passFields" | null;
  message?: number;
}

export interface Forked {
  parentRunId: string;
  at: number;
  inheritedCalls: number;
  by: string | null;
  traceparent?: string | null;
}

export interface FormatChanged extends Intervention {
  format: number;
  logLimit: number;
}

export interface FunctionCall {
  id: string;
  name: string;
  arguments: string;
  extraContent?: unknown;
}

export interface GateEvaluated extends AboutStep {
  condition: string;
  verdicts: NodeVerdict[];
  branch: "then" | "else";
}

export interface HandoffComplete extends AboutChild {
  targetLadderId: string;
  output: string | null;
}

export interface HandoffStart extends AboutChild {
  loopIndex: number;
  from: string;
  visit: number;
  targetLadderId: string;
  jump: Jump;
}

export interface HeldEdit {
  file: string;
  ops: Record<string, unknown>[];
  diff: string;
}

export interface Intervention {
  recordedSeq?: number | null;
}

export interface LoopComplete {
  loopIndex: number;
}

export interface LoopStart {
  loopIndex: number;
}

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  toolCalls?: FunctionCall[];
  toolCallId?: string | null;
  reasoning?: Record<string, unknown> | null;
}

export interface ModelReply extends Bill {
  output: string;
  finishReason: string;
  durationMs: number;
  firstTokenMs: number | null;
  reused: boolean;
  shareKey?: string | null;
  original?: Original | null;
  thinking?: string;
}

export interface NamedOptions extends RunOptions {
  modelGiven?: boolean;
  providers?: string[];
}

export interface NodeComplete extends ModelReply {
  reply?: string | null;
  rejected?: boolean;
  withheld?: NodeOrigin[];
}

export interface NodeCountResolved {
  loopIndex: number | null;
  stepId?: string | null;
  groupId: string | null;
  visit: number | null;
  requested: number;
  resolved: number;
  clamped: boolean;
  limit: number;
  accepted: boolean;
  reason: string;
}

export interface NodeFailed extends AboutNode {
  message: string;
}

export interface NodeOrigin {
  kind: "node";
  depth: number;
  loopIndex: number;
  stepId: string;
  visit: number;
  nodeNumber: number;
}

export interface NodeSkipped extends AboutNode {
  reason: string;
}

export interface NodeStart extends AboutNode {
  attempt: number;
  kind?: "model" | "code" | "tool" | "ask";
  provider: string;
  model: string;
  maxTokens: number;
  maxTokensSent?: boolean;
  temperature: number | null;
  reasoningEffort?: string | null;
  params?: Record<string, unknown>;
  worstCaseUsd: number | null;
  messages: Message[];
  fields: FieldSpan[];
  responseFormat?: Record<string, unknown> | null;
  schemaInPrompt?: boolean;
  tools?: Record<string, unknown>[];
}

export interface NodeSurvivors extends AboutStep {
  requestedNodes: number;
  survivingNodes: number;
  failedNodes: number;
  survivingNodeNumbers: number[];
  consideredNodeNumbers: number[];
}

export interface NodeVerdict {
  nodeNumber: number;
  passed: boolean;
  reason: string;
}

export interface NodesPlanned extends AboutStep {
  nodeNumbers: number[];
  starved: boolean;
  items?: string[] | null;
  itemized?: boolean;
  error?: string | null;
}

export interface Operation {
  on: "append" | "overwrite" | "mergeByKey" | "edit";
  value: unknown;
  key: string | null;
  metatag: string | null;
}

export interface Original {
  runId: string;
  experimentId: string;
  costUsd: number | null;
  durationMs: number;
}

export interface OutputEdit {
  kind: "output";
  stepId: string;
  nodeNumber: number;
  output: string;
}

export interface Override {
  model: string | null;
  temperature: number | null;
  maxTokens: number | null;
  reasoningEffort?: string | null;
  params?: Record<string, unknown>;
}

export interface PipelineComplete {
  status: "completed" | "aborted" | "failed";
  output: string | null;
  usage: Usage;
  costUsd: number | null;
  ceiling: "maxSpend" | "maxHops" | "maxLlmCalls" | "maxToolCalls" | null;
  error: string | null;
  divergence: Divergence | null;
  ending?: "whole" | "cut" | "refused" | "filtered" | "interrupted" | "empty";
}

export interface PipelineResumed {
  loopIndex: number;
  stepId: string | null;
  visit: number | null;
  reason: "resumed" | "recovered";
  by: string | null;
}

export interface PipelineStart {
  maxLoops: number;
  ceilings: Ceilings;
  ladderId: string;
  version: number | null;
  depth: number;
  knobs: Record<string, number>;
  inputs: Record<string, string>;
  program: Program | null;
  options: NamedOptions | null;
  history?: Message[];
  entryStepId: string | null;
  passed: Record<string, Value>;
  givenFields?: ([string, Value | Value[]])[];
  format?: number;
  logLimit?: number | null;
  latestHandoffs?: boolean;
  traceparent?: string | null;
}

export interface PlainOrigin {
  kind: "input" | "knob" | "literal" | "nodeInfo" | "manifest" | "item" | "tool";
  key: string | null;
}

export interface Program {
  id: string;
  version: number | null;
  source: string;
  ladder: Ladder;
}

export interface PromptEdit {
  kind: "prompt";
  stepId: string;
  systemPrompt: string;
}

export interface RecursionComplete extends AboutRecursion {
  output: string | null;
  nodeNumber: number;
  ending?: "whole" | "cut" | "refused" | "filtered" | "interrupted" | "empty";
}

export interface RecursionStart extends AboutRecursion {}

export interface RequestAnswered extends AboutNode {
  requestId: string;
  by?: string | null;
  text?: string | null;
  arguments?: Record<string, unknown> | null;
  reject?: boolean;
  reason?: string | null;
  runAgain?: boolean;
  timedOut?: boolean;
  reused?: boolean;
}

export interface RequestOpened extends AboutNode {
  requestId: string;
  kind: "tool" | "question";
  question?: string | null;
  fields?: ShownField[];
  approve?: string | null;
  choices?: string[];
  assignees?: string[];
  expiresAt?: string | null;
  callId?: string | null;
  tool?: string | null;
  arguments?: unknown;
  reason?: "confirm" | "breakpoint" | "new_in_fork" | "outcome_unknown" | null;
  message?: string | null;
  description?: string | null;
  inputSchema?: Record<string, unknown> | null;
}

export interface RequestedCall {
  callId: string;
  tool: string;
  arguments: unknown;
  function?: FunctionCall | null;
}

export interface RunChanged extends Intervention {
  options: NamedOptions;
  knobs: Record<string, number>;
  maxLoops: number;
  ceilings: Ceilings;
  program: Program | null;
  droppedEdits?: string[];
}

export interface RunError {
  message: string;
  code: "aborted" | "answer_reused" | "calls_failed" | "ceiling" | "divergence" | "dynamic" | "edit" | "empty_output" | "failed" | "gate" | "handoff" | "items_failed" | "knob" | "log_limit" | "parameter_dropped" | "prompt_truncated" | "recursion" | "rejected" | "rounds" | "slate" | "tools" | "truncated" | "unpriced";
  loopIndex: number | null;
  stepId: string | null;
  groupId: string | null;
  visit: number | null;
  nodeNumber?: number | null;
  nonFatal: boolean;
  ceiling_exceeded: boolean;
  ceiling: "maxSpend" | "maxHops" | "maxLlmCalls" | "maxToolCalls" | null;
  outputStepId: string | null;
}

export interface RunOptions {
  knobs: Record<string, number>;
  maxLoops: number | null;
  model: string | null;
  maxTokens: number | null;
  temperature: number | null;
  overrides: Record<string, Override>;
  budget: Budget;
  timezone: string | null;
  slateScope: string | null;
  dryRun: boolean;
}

export interface ShownField {
  name: string;
  text: string;
}

export interface SlateEdit {
  kind: "slate";
  slate: string;
  folder: string;
  file: string;
  content: string | null;
  metatag: string | null;
  value: unknown;
  persist: boolean;
}

export interface SlateFile {
  slate: string;
  folder: string;
  file: string;
  content: string;
  metatags: Record<string, unknown>;
  created: string | null;
  modified: string | null;
}

export interface SlateLoaded {
  ladderId: string;
  version: number | null;
  files: SlateFile[];
}

export interface SlateOrigin {
  kind: "slate";
  slate: string;
  folder: string;
  file: string | null;
  metatag: string | null;
}

export interface SlateWritten extends AboutStep {
  nodeNumber: number | null;
  ladderId: string;
  slate: string;
  folder: string;
  file: string;
  metatag: string | null;
  applied: boolean;
  reason: string | null;
  operation: Operation | null;
  written: string | null;
  evicted: string | null;
  patch: (string | [number, number])[] | null;
  value: unknown;
}

export interface StepComplete extends AboutStep {
  action: "continue" | "jump" | "handoff" | "abort" | "retry";
  nextStepId: string | null;
  targetLadderId: string | null;
  passed: Record<string, Value>;
  cutShort: boolean;
}

export interface StepPaused {
  loopIndex: number;
  stepIndex: number;
  stepId: string;
  visit: number;
  reason: "breakpoint" | "step" | "requested" | "spend" | "trouble" | "fork" | "recovered" | "blocked" | "input";
  message?: string | null;
}

export interface StepStart extends AboutStep {
  name: string;
  stepType: "normal" | "sequential" | "group" | "code" | "tool" | "ask";
  timeline: "circle" | "init" | null;
  heading: string | null;
  nodeHeading: string | null;
  midLadderEntry: boolean;
}

export interface Token extends AboutNode {
  attempt: number;
  channel: "output" | "thinking";
  text: string;
}

export interface ToolCall extends AboutNode {
  callId: string;
  tool: string;
  key: string;
  arguments: unknown;
  attempt?: number;
  hasEffects?: boolean;
}

export interface ToolOutcome {
  arguments: unknown;
  output: string;
  isError?: boolean;
  by?: string | null;
  notRun?: boolean;
  stopped?: boolean;
  files?: Record<string, WorkspaceFile | null>;
  edit?: HeldEdit | null;
  given?: Record<string, number>;
}

export interface ToolResult extends ToolOutcome, AboutNode {
  callId: string;
  tool: string;
  key: string;
  durationMs?: number;
  reused?: boolean;
}

export interface ToolResultsInherited {
  results: Record<string, ToolOutcome>;
  unknown?: string[];
}

export interface ToolSpec {
  name: string;
  description?: string;
  inputSchema: Record<string, unknown>;
}

export interface ToolsLoaded {
  ladderId: string;
  version?: number | null;
  names: string[];
  tools: ToolSpec[];
}

export interface TraceImported {
  requestedBy: string | null;
  source: string | null;
}

export interface TroubleFound extends AboutStep {
  message: string;
}

export interface TurnComplete extends ModelReply {
  followUp: Message[];
  toolCalls?: RequestedCall[];
  reasoning?: Record<string, unknown> | null;
}

export interface Usage {
  prompt_tokens: number;
  completion_tokens: number;
  total_tokens: number;
}

export interface Value {
  text: string;
  origins: (NodeOrigin | SlateOrigin | PlainOrigin)[];
  via: "fallback" | "passFields" | null;
}

export interface VerdictEdit {
  kind: "verdict";
  stepId: string;
  nodeNumber: number;
  survives: boolean;
}

export interface WorkspaceFile {
  content: string;
  base64?: boolean;
}
