/**
 * The run page. The socket feeds a log (log/), the user's choices sit beside it (page/view.js), and once a frame the
 * whole page is drawn from the two: header/, views/ with timeline/, panels/ and dialogs/.
 */

import { byId, draw, h, oncePerFrame } from "../studio/dom.js";
import { dialog } from "./dialogs/dialog.js";
import { empty, waiting } from "./draw/parts.js";
import { whole } from "./draw/words.js";
import { drawControls } from "./header/controls.js";
import { drawNotices } from "./header/notices.js";
import { status } from "./header/status.js";
import { drawFacts, drawInput, drawMeters } from "./header/summary.js";
import { readAddress, writeAddress } from "./page/address.js";
import { listenForKeys } from "./page/shortcuts.js";
import { tail } from "./page/socket.js";
import { RunView } from "./page/view.js";
import { unsavedLinks } from "./panels/editor.js";
import { drawPanels } from "./panels/panels.js";
import { Overview } from "./views/overview.js";

const CLOCK_TICK_MS = 500;

const given = (/** @type {string} */ id) => JSON.parse(byId(id).textContent ?? "");
const view = new RunView(given("run"), given("can-control"), oncePerFrame(paint));
const overview = new Overview(view);

function paint() {
  const { run, loaded } = view;
  byId("loading").hidden = loaded;
  byId("overview").hidden = byId("panels").hidden = !loaded;
  // First, because it measures the page, which is cheap until the rest has changed.
  if (loaded) overview.draw();
  const { look, text } = status(view);
  draw(byId("status"), h("span", { class: `badge ${look}` }, h("span", { class: "truncate" }, text)));
  const title = `${run.name}: ${text} · Ladder Studio`;
  if (title !== document.title) document.title = title;
  draw(byId("facts"), drawFacts(view));
  draw(byId("input"), [drawInput(view), loaded && unsavedLinks(view)]);
  draw(byId("notices"), drawNotices(view));
  if (!loaded) return draw(byId("loading"), loading());
  draw(byId("controls"), drawControls(view));
  draw(byId("meters"), drawMeters(view));
  drawPanels(view);
  if (dialog.open) draw(dialog, view.dialog?.());
  writeAddress(view);
}

function loading() {
  const { run, log } = view;
  if (!run.lastSeq) return empty("Queued", "The run starts as soon as a runner is free.");
  return h(
    "div",
    { class: "empty" },
    waiting(`Loading the log: ${whole(log.lastSeq)} of ${whole(run.lastSeq)} events`),
  );
}

tail(view);
readAddress(view);
addEventListener("popstate", () => readAddress(view));
listenForKeys(view);
setInterval(() => view.ending || view.pause || view.redraw(), CLOCK_TICK_MS);
