/** @import { RunView } from "../page/view.js" */

import { api } from "../../studio/api.js";
import { h } from "../../studio/dom.js";
import { open } from "../page/commands.js";
import { openDialog } from "./dialog.js";
import { HandoffChoice } from "./handoffs.js";
import { VersionChoice } from "./versions.js";

/** @param {RunView} view */
export function openReplay(view) {
  const version = new VersionChoice(view, { preferLatest: true });
  const handoffs = new HandoffChoice(view);
  let live = false;
  const body = () => ({ ladder: version.ladderId || undefined, handoffs: handoffs.value, live });
  const submit = async () => open(await api("POST", `${view.path}/replay`, body()));

  /** @param {boolean} value @param {string} name @param {string} help */
  const mode = (value, name, help) =>
    h(
      "label",
      { class: "check choice" },
      h("input", { type: "radio", name: "mode", checked: value === live, onchange: () => (live = value) }),
      h("span", {}, h("b", {}, name), h("span", { class: "help" }, help)),
    );

  openDialog(
    view,
    { title: "Replay this run", action: "Start replay", submit, ready: () => version.ready && !handoffs.loading },
    () => [
      version.draw(view.log.top?.setup.last.version ?? null),
      handoffs.draw(),
      h(
        "fieldset",
        { class: "field" },
        h("legend", {}, "When a prompt differs from the recorded one"),
        mode(false, "Stop there (free)", "No model is called. You see the first difference."),
        mode(true, "Call the model (live)", "Unchanged calls reuse their replies. You pay only for the others."),
      ),
    ],
  );
}
