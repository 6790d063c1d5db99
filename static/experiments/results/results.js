/** The results page. polling.js keeps a view (view.js) current, and the whole page is drawn from that. */

import { ignoreStrayClicks } from "../../runs/page/double-click.js";
import { byId, draw, on, oncePerFrame } from "../../studio/dom.js";
import { drawFunnel } from "./funnel.js";
import { drawCases, drawChosen } from "./grid.js";
import { Header } from "./header.js";
import { drawPlot } from "./plot.js";
import { Poller } from "./polling.js";
import { keepingPlace } from "./steady.js";
import { drawSummary } from "./summary.js";
import { ResultsView } from "./view.js";

const redraw = oncePerFrame(() => keepingPlace(paint));
const view = new ResultsView(JSON.parse(byId("experiment").textContent ?? ""), redraw);
const poller = new Poller(view);
const header = new Header(view, poller);

function paint() {
  const focused = document.activeElement;
  const heading = focused?.closest("#cases") ? "cases-title" : "status";
  header.draw();
  draw(byId("summary"), drawSummary(view));
  byId("charts").hidden = !view.scorer;
  if (view.scorer) {
    draw(byId("plot"), drawPlot(view, byId("plot").clientWidth));
    draw(byId("funnel"), drawFunnel(view.experiment));
  }
  draw(byId("cases"), drawCases(view));
  draw(byId("chosen"), drawChosen(view));
  // As when Stop goes, because the experiment has completed.
  if (focused && !focused.isConnected) byId(heading).focus({ preventScroll: true });
}

addEventListener("popstate", () => {
  redraw();
  poller.refresh(view.experiment);
});
addEventListener("resize", redraw);
ignoreStrayClicks();

// The browser restores the scroll position before the cases have come, when the page is too short for it.
const scrolled = history.state?.scrollY;
const noteScroll = () => view.grid && history.replaceState({ scrollY }, "");
addEventListener("scrollend", noteScroll);
on("click", "a[href]", noteScroll, { capture: true });

paint();
poller.refresh(view.experiment).then(() => {
  paint();
  if (scrolled) scrollTo(0, scrolled);
});
