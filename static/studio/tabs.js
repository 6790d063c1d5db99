// <div class="tabs" role="tablist" data-tabs> of <button role="tab" aria-controls="PANEL" aria-selected="…">.

import { on } from "./dom.js";

const TAB = "[data-tabs] > [role=tab]";

/** @param {HTMLElement} tab */
function siblings(tab) {
  return /** @type {HTMLElement[]} */ ([...(tab.parentElement?.querySelectorAll(TAB) ?? [])]);
}

on("click", TAB, (chosen) => {
  for (const tab of siblings(chosen)) {
    tab.ariaSelected = `${tab === chosen}`;
    tab.tabIndex = tab === chosen ? 0 : -1;
    document.getElementById(tab.getAttribute("aria-controls") ?? "")?.toggleAttribute("hidden", tab !== chosen);
  }
});

on("keydown", TAB, (tab, event) => {
  const tabs = siblings(tab).filter((other) => !other.hidden);
  const at = tabs.indexOf(tab);
  const index = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
  if (index === undefined) return;
  event.preventDefault();
  tabs.at(index)?.focus();
  tabs.at(index)?.click();
});
