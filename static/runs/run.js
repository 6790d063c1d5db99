/**
 * The run page. The socket feeds a log (log/), the user's choices sit beside it (page/view.js), and once a frame the
 * whole page is drawn from the two: header/, views/ with timeline/, panels/ and dialogs/.
 */

import { byId, oncePerFrame } from "../studio/dom.js";
import { tail } from "./page/socket.js";
import { RunView } from "./page/view.js";

let paint = () => {};
const view = new RunView(
  JSON.parse(byId("run").textContent ?? ""),
  oncePerFrame(() => paint()),
);

// A long log is read while the many modules that draw it are still on their way.
tail(view);
const { mount } = await import("./page/paint.js");
paint = mount(view);
