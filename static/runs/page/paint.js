/** @import { RunView } from "./view.js" */

import { byId, draw, h } from "../../studio/dom.js";
import { dialog } from "../dialogs/dialog.js";
import { emptyState, spinner } from "../draw/components.js";
import { formatNumber } from "../draw/labels.js";
import { drawControls } from "../header/controls.js";
import { drawNotices } from "../header/notices.js";
import { drawRequests } from "../header/requests.js";
import { status } from "../header/status.js";
import { drawInput, drawMetadata, drawMeters, drawTitle } from "../header/summary.js";
import { unsavedLinks } from "../panels/editor.js";
import { drawPanels } from "../panels/panels.js";
import { Overview } from "../views/overview.js";
import { ignoreStrayClicks } from "./double-click.js";
import { loadExtras } from "./load-extras.js";
import { listenForKeys } from "./shortcuts.js";
import { refresh } from "./socket.js";
import { openLinkedStep, readUrl, writeUrl } from "./url.js";

const CLOCK_TICK_MS = 500;

/** Makes the page answer to the user, and gives the function that draws it. @param {RunView} view */
export function mount(view) {
  const overview = new Overview(view);
  readUrl(view);
  addEventListener("popstate", () => readUrl(view));
  listenForKeys(view);
  ignoreStrayClicks();
  // An ended run has no socket, and no socket reports changes to its ladder. Either may have changed in another tab.
  document.addEventListener("visibilitychange", () => document.hidden || refresh(view));
  setInterval(() => view.ending || view.pause || view.redraw(), CLOCK_TICK_MS);
  return () => paint(view, overview);
}

/** @param {RunView} view @param {Overview} overview */
function paint(view, overview) {
  const { run, loaded } = view;
  // The timer fires once this frame is painted.
  if (loaded && !byId("loading").hidden) setTimeout(loadExtras);
  byId("loading").hidden = loaded;
  byId("overview").hidden = byId("panels").hidden = !loaded;
  if (loaded) openLinkedStep(view);
  // First, because it measures the page, which is cheap until the rest has changed.
  if (loaded) overview.draw();
  const { className, text } = status(view);
  draw(byId("status"), h("span", { class: `badge ${className}` }, h("span", { class: "truncate" }, text)));
  const title = `${run.name}: ${text} · Ladder Studio`;
  if (title !== document.title) document.title = title;
  draw(byId("title"), drawTitle(view));
  draw(byId("facts"), drawMetadata(view));
  draw(byId("input"), [drawInput(view), loaded && unsavedLinks(view)]);
  draw(byId("notices"), drawNotices(view));
  if (!loaded) return draw(byId("loading"), loading(view));
  draw(byId("requests"), drawRequests(view));
  draw(byId("controls"), drawControls(view));
  draw(byId("meters"), drawMeters(view));
  drawPanels(view);
  if (dialog.open) draw(dialog, view.dialog?.());
  writeUrl(view);
}

/** @param {RunView} view */
function loading({ run, log }) {
  if (!run.lastSeq) return emptyState("Queued", "The run starts as soon as a runner is free.");
  return h(
    "div",
    { class: "empty" },
    spinner(`Loading the log: ${formatNumber(log.lastSeq)} of ${formatNumber(run.lastSeq)} events`),
  );
}
