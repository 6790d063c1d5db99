/** What the page shows. The URL holds the user's choices: `?only=failures&scorer=correct&page=2&axis=time`. */

/** @import { ApiError } from "../../studio/api.js" */
/** @import { Cases, Experiment, Filter, Trial } from "./api.js" */

/** @type {Record<Filter, string>} */
export const FILTERS = {
  failures: "Cases in which some trial scored under 1.",
  errors: "Cases in which a run or a scorer had an error.",
  regressions: "Cases in which some variant scored lower than the baseline.",
  disagreements: "Cases whose trials did not all score the same.",
};

const CASES_PER_PAGE = 25;
const TRIALS_PER_PAGE = 1000;

/** @param {string} name */
const parameter = (name) => new URLSearchParams(location.search).get(name) ?? "";

export class ResultsView {
  /** The cases last loaded, and the query that they answer. @type {(Cases & {query: string, offset: number}) | null} */
  grid = null;
  /** Why the last refresh failed. @type {ApiError | null} */
  failure = null;
  /** The trials to compare. @type {Trial[]} */
  chosen = [];
  /** By case and variant, the repeat that the user asked to see. @type {Map<string, number>} */
  repeats = new Map();

  /** @param {Experiment} experiment @param {() => void} redraw */
  constructor(experiment, redraw) {
    this.experiment = experiment;
    this.redraw = redraw;
    this.path = `/api/experiments/${experiment.id}`;
  }

  get only() {
    return Object.hasOwn(FILTERS, parameter("only")) ? /** @type {Filter} */ (parameter("only")) : null;
  }

  /** Empty if the experiment has no scorers. */
  get scorer() {
    const names = this.experiment.scorers.map(({ name }) => name);
    return names.includes(parameter("scorer")) ? parameter("scorer") : (names[0] ?? "");
  }

  get axis() {
    return parameter("axis");
  }

  get page() {
    return Math.min(Math.max(1, Number.parseInt(parameter("page"), 10) || 1), this.pagesFor(this.experiment.cases));
  }

  get perPage() {
    const { cases, trials } = this.experiment;
    return Math.min(CASES_PER_PAGE, Math.max(1, Math.floor((TRIALS_PER_PAGE * cases) / trials)));
  }

  get offset() {
    return (this.page - 1) * this.perPage;
  }

  get gridQuery() {
    const { only, scorer, offset, perPage } = this;
    const query = { offset: `${offset}`, limit: `${perPage}`, ...(only && { only }), ...(scorer && { scorer }) };
    return `${new URLSearchParams(query)}`;
  }

  /** @param {number} count */
  pagesFor(count) {
    return Math.max(1, Math.ceil(count / this.perPage));
  }

  /** This page's address with other choices. An empty one is left out. @param {Record<string, string>} changes */
  address(changes) {
    const url = new URL(location.href);
    for (const [name, value] of Object.entries(changes)) {
      if (value) url.searchParams.set(name, value);
      else url.searchParams.delete(name);
    }
    return url.href;
  }

  /** @param {Record<string, string>} changes */
  go(changes) {
    if (this.address(changes) === location.href) return;
    history.pushState(null, "", this.address(changes));
    dispatchEvent(new PopStateEvent("popstate"));
  }

  /** The props of a link that changes choices without loading the page. @param {Record<string, string>} changes */
  link(changes) {
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.go(changes);
    };
    return { href: this.address(changes), onclick };
  }
}
