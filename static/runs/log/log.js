/** @import { Ceilings, Payloads, Program, RunEvent } from "./events.js" */
/** @import { Note, Visit } from "./instances.js" */
/** @import { Ladder } from "./ladder.js" */
/** @import { Attempt, RunNode } from "./nodes.js" */
/** @import { InputRequest } from "./requests.js" */
/** @import { ToolAttempt, ToolUse } from "./tools.js" */

import { fold } from "./fold.js";
import { Instance } from "./instances.js";
import { allUpTo, latestUpTo, Series } from "./series.js";
import { declares, Slates } from "./slates.js";

/** @typedef {{seq: number, code: string, message: string, visit?: Visit, node?: RunNode}} Warning */
/** @typedef {Payloads["step_paused"] & {seq: number, instance: Instance, within?: Visit}} Pause `within` has begun. */

/**
 * A run's log, folded into instances, rows, visits and nodes. Nothing is ever overwritten: each fact carries the seq
 * at which it became true, so the page draws any moment by looking it up, and never folds twice.
 */
export class RunLog {
  /** @type {RunEvent[]} */
  events = [];
  /** @type {Map<string, Instance>} */
  instances = new Map();
  /** @type {Visit[]} */
  visits = [];
  /** @type {Attempt[]} */
  attempts = [];
  /** @type {{seq: number}[]} */
  hops = [];
  /** By `callId`. @type {Map<string, ToolUse>} */
  toolUses = new Map();
  /** @type {ToolAttempt[]} */
  toolAttempts = [];
  /** What counts toward `maxToolCalls`, which includes runs of code. @type {{seq: number}[]} */
  toolCalls = [];
  /** By `requestId`. @type {Map<string, InputRequest>} */
  requests = new Map();
  /** Those about no one step. @type {Note[]} */
  notes = [];
  /** The errors that cast doubt on the answer but did not end the run. @type {Warning[]} */
  warnings = [];
  /** Cut replies that no error reports, as in the first release's logs. @type {Map<RunNode, Warning>} */
  unreportedCuts = new Map();
  /** @type {Warning[]} */
  failedCalls = [];
  /** `dropped` ends the edits before it.
   * @type {{seq: number, ladderId: string, stepId: string, text: string, by: string, dropped?: boolean}[]} */
  instructionEdits = [];
  slates = new Slates();
  /** @type {Series<Pause | null>} */
  pause = new Series(null);
  /** The innermost instance. @type {Series<Instance | null>} */
  current = new Series(null);
  /** @type {Series<Ceilings | null>} */
  ceilings = new Series(null);
  /** @type {RunEvent<"forked"> | null} */
  forked = null;
  /** Set in a log that was made from a run trace. @type {Payloads["trace_imported"] | null} */
  imported = null;
  /** @type {Instance | null} */
  top = null;
  /** What starts the instance that is about to begin. @type {Instance["cause"]} */
  nextCause = undefined;
  /** @type {Map<string, Ladder>} */
  #ladders = new Map();
  /** Milliseconds of work by each seq. Time spent paused or crashed is left out: it may be months. */
  #clock = [0];
  #lastTime = 0;

  get lastSeq() {
    return this.events.length;
  }

  get warningCount() {
    return this.warnings.length + this.unreportedCuts.size;
  }

  /** Takes the next event; one that it already has changes nothing. @param {RunEvent} event */
  add(event) {
    if (event.seq !== this.lastSeq + 1) return;
    const time = Date.parse(event.at);
    const idle = !this.top || this.pause.last || followsGap(event);
    this.#clock.push(this.#clock[this.lastSeq] + (idle ? 0 : Math.max(0, time - this.#lastTime)));
    this.#lastTime = time;
    this.events.push(event);
    fold(this, event.type === "pipeline_start" ? this.#start(event) : this.instances.get(event.instanceId), event);
  }

  /** @param {number} seq */
  elapsedAt(seq) {
    return this.#clock[Math.min(seq, this.lastSeq)];
  }

  /** The clock of a run that is working now. */
  elapsedNow() {
    return this.elapsedAt(this.lastSeq) + Math.max(0, Date.now() - this.#lastTime);
  }

  /** The run's own share of a reading of the clock, as in studio/runs/working_time.py. @param {number} elapsed */
  workingTime(elapsed) {
    return Math.max(0, elapsed - this.elapsedAt(this.forked?.seq ?? 0));
  }

  /** @param {number} seq */
  inherits(seq) {
    return seq < (this.forked?.seq ?? 0);
  }

  /** @param {number} seq */
  openRequestsAt(seq) {
    return [...this.requests.values()].filter((request) => request.isOpenAt(seq));
  }

  /** The visit that began at `seq`. @param {number} seq */
  visit(seq) {
    const visit = latestUpTo(this.visits, seq);
    return visit?.seq === seq ? visit : undefined;
  }

  /** @param {string} key */
  node(key) {
    const [seq, number] = key.split(".").map(Number);
    return this.visit(seq)?.byNumber.get(number);
  }

  /** What a person put in place of a step's instruction. @param {string} ladderId @param {string} stepId @param {number} seq */
  editedInstruction(ladderId, stepId, seq) {
    const edits = allUpTo(this.instructionEdits, seq);
    const latest = edits.findLast((edit) => edit.ladderId === ladderId && edit.stepId === stepId);
    return latest?.dropped ? undefined : latest;
  }

  /** The loaded slate files of the run's ladders, less those that a fork's new ladder dropped. @param {number} seq */
  filesAt(seq) {
    const setups = allUpTo([...this.instances.values()], seq).map((instance) => instance.setup.at(seq));
    return [...this.slates.files.values()].filter(
      (file) => file.state.at(seq) && setups.some((setup) => declares(setup, file)),
    );
  }

  /** The log holds each version of a ladder once. @param {Program} program */
  addProgram({ id, version, ladder }) {
    this.#ladders.set(`${id} ${version}`, ladder);
  }

  /** @param {RunEvent<"pipeline_start">} event */
  #start({ seq, instanceId, data }) {
    if (data.program) this.addProgram(data.program);
    const { ladderId, version, knobs, maxLoops } = data;
    const ladder = data.program?.ladder ?? this.#ladders.get(`${ladderId} ${version}`) ?? null;
    const instance = new Instance(
      { ...data, id: instanceId, seq },
      { ladderId, version, ladder, knobs, maxLoops },
      this.nextCause,
    );
    this.instances.set(instanceId, instance);
    this.top ??= instance;
    return instance;
  }
}

/** @param {RunEvent} event */
function followsGap({ type, data }) {
  if (type === "attempt_ended") return data.cause === "crash";
  return type === "forked" || type === "pipeline_resumed" || (type === "step_paused" && data.reason === "recovered");
}
