/** The dialogs and the other views of the run are fetched once the run is on screen, so that they do not delay it. */

import { toast } from "../../studio/dialogs.js";

/** @typedef {typeof import("../extras.js")} Extras */

/** @type {Extras | undefined} */
let loaded;

/** Ahead of need, so that they open at once, even if the server has stopped. A failure is shown when one is used. */
export function loadExtras() {
  return import("../extras.js").then(
    (extras) => {
      loaded = extras;
    },
    () => {},
  );
}

/** Calls `use` at once if they have loaded, and otherwise when they do. @param {(extras: Extras) => unknown} use */
export async function withExtras(use) {
  if (!loaded) await loadExtras();
  if (loaded) await use(loaded);
  else toast("Part of this page did not load. Check that the studio is running, and reload the page.", "error");
}
