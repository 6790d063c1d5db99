import { on } from "../../studio/dom.js";

/**
 * The first click of a double click often changes what is under the pointer: Resume becomes Pause, Prune becomes
 * Revive, a dialog closes. The second then counts only if it lands on the same control, with the same name.
 * It never counts on a control marked `data-single-click`.
 */
export function ignoreStrayClicks() {
  /** @type {{control: HTMLElement, name: string | null} | null} */
  let first = null;
  on(
    "click",
    "button, a, summary",
    (control, event) => {
      const name = control.ariaLabel ?? control.textContent;
      if (event.detail <= 1) first = { control, name };
      else if (control !== first?.control || name !== first.name || "singleClick" in control.dataset) {
        event.preventDefault();
        event.stopImmediatePropagation();
      }
    },
    { capture: true },
  );
}
