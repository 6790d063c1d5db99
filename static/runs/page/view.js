/** @import { Child } from "../../studio/dom.js" */
/** @import { Instance, Row, Visit } from "../log/instances.js" */
/** @import { RunNode } from "../log/nodes.js" */
/** @import { Action, Preview, Run } from "./api.js" */
/** @import { Connection } from "./socket.js" */

import { api } from "../../studio/api.js";
import { toast } from "../../studio/dialogs.js";
import { RunLog } from "../log/log.js";
import { allUpTo, countUpTo, ifHappened, latestUpTo } from "../log/series.js";
import { Drafts } from "./drafts.js";
import { Resource } from "./resource.js";

export const GONE = "This run was deleted, or is no longer shared.";

/** A run and what the user has chosen to look at. The page is a function of this; whatever changes it asks for a frame. */
export class RunView {
  log = new RunLog();
  /** @type {Connection} */
  connection = "connecting";
  /** The displayed moment, as a seq; null keeps up with the log. @type {number | null} */
  at = null;
  /** The key of the selected node; with none, the page follows the run. */
  nodeKey = "";
  /** The user has scrolled the timeline, so it stays where it is. */
  scrolled = false;
  playing = false;
  speed = 1;
  showHidden = false;
  /** A command is in flight. */
  busy = false;
  /** The tab of each card; an empty one is left to the page. */
  overviewTab = "";
  inspectorTab = "";
  slateTab = "";
  debuggerTab = "";
  fileKey = "";
  metatag = "";
  nextNode = "";
  /** Which of a wide step's panes the user chose, while that node was selected.
   * @type {{visit: Visit, nodeKey: string, state: string, page: number} | null} */
  panes = null;
  costBy = "step";
  rawAnswer = false;
  changesShown = 10;
  /** @type {Map<Row | Instance, boolean>} */
  folds = new Map();
  /** Long texts that the user asked to see whole. @type {Set<string>} */
  expandedTexts = new Set();
  /** @type {(() => Child) | null} */
  dialog = null;
  #initialSeq;

  /** @param {Run} run @param {() => void} redraw */
  constructor(run, redraw) {
    this.run = run;
    this.redraw = redraw;
    this.path = `/api/runs/${run.id}`;
    this.drafts = new Drafts(run.id);
    /** @type {Resource<Preview>} */
    this.previewResource = new Resource(redraw);
    /** @type {Resource<{html: string}>} */
    this.answer = new Resource(redraw);
    /** The run that a replay repeats. @type {Resource<Run>} */
    this.original = new Resource(redraw);
    /** The requests that this user may answer. @type {Resource<{requests: {requestId: string}[]}>} */
    this.inbox = new Resource(redraw);
    this.#initialSeq = run.lastSeq;
  }

  /** @param {Partial<RunView>} changes */
  set(changes) {
    Object.assign(this, changes);
    this.redraw();
  }

  /** Responses to commands and WebSocket frames may arrive out of order. @param {Run} run */
  updateRun(run) {
    if (run.lastSeq >= this.run.lastSeq) this.set({ run });
  }

  /** Whether the server would allow it. @param {Action} action */
  can(action) {
    return !this.whyNot(action);
  }

  /** @param {Action} action */
  whyNot(action) {
    return this.connection === "gone" ? GONE : this.run.actions[action].reason;
  }

  /** Like `can`, but it tells the user why not. @param {Action} action */
  check(action) {
    const reason = this.whyNot(action);
    if (reason) toast(reason, "warning");
    return !reason;
  }

  /** The log has reached where the run was when the page opened. */
  get loaded() {
    return this.log.top !== null && this.log.lastSeq >= this.#initialSeq;
  }

  get seq() {
    return Math.min(this.at ?? this.log.lastSeq, this.log.lastSeq);
  }

  /** How the run ended, whatever moment is shown. */
  get ending() {
    return this.log.top?.end?.data;
  }

  /** Where the run is paused now, whatever moment is shown. The log and the run object may each lag, so both must say so. */
  get pause() {
    return this.run.status === "paused" ? this.log.pause.last : null;
  }

  get canEdit() {
    return this.can("edit") && this.pause !== null && this.at === null;
  }

  /** What the paused run will send next. */
  get preview() {
    const { pause, log } = this;
    if (!pause) return null;
    const { value } = this.previewResource.load(`${log.lastSeq}`, () => api("GET", `${this.path}/state`));
    return value && value.seq >= pause.seq ? value : null;
  }

  get selected() {
    return ifHappened(this.log.node(this.nodeKey), this.seq);
  }

  /** The displayed node: the selected one, or else the first streaming or asking node of the latest step. */
  get node() {
    const { log, seq, selected } = this;
    if (selected) return selected;
    for (let index = countUpTo(log.visits, seq) - 1; index >= 0; index--) {
      const nodes = allUpTo(log.visits[index].nodes, seq);
      if (nodes.length) return nodes.find((node) => ["streaming", "asking"].includes(node.stateAt(seq))) ?? nodes[0];
    }
    return undefined;
  }

  /** The displayed step: that of the displayed node, or a later one whose `forEach` gave it no nodes. */
  get visit() {
    const latest = latestUpTo(this.log.visits, this.seq);
    const isEmpty = latest?.step.forEach && ifHappened(latest.planned, this.seq) && !latest.nodes.length;
    return this.selected?.visit ?? (isEmpty ? latest : this.node?.visit);
  }

  /** @param {RunNode} node */
  select(node) {
    for (
      let /** @type {RunNode["visit"] | undefined} */ visit = node.visit;
      visit;
      visit = visit.instance.cause?.visit
    ) {
      if (this.folds.get(visit.row) === false) this.folds.delete(visit.row);
      this.folds.delete(visit.instance);
    }
    this.set({ nodeKey: node.key, inspectorTab: this.inspectorTab === "step" ? "step" : "node" });
  }

  /** @param {number} seq */
  goTo(seq) {
    this.set({ at: seq >= this.log.lastSeq ? null : Math.max(1, seq), scrolled: false });
  }

  get following() {
    return this.at === null && !this.nodeKey && !this.scrolled && !this.inspectorTab;
  }

  follow() {
    this.set({ at: null, nodeKey: "", scrolled: false, playing: false, inspectorTab: "" });
  }
}
