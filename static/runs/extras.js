/** What the run page shows only when the user asks. Nothing imports this directly: see page/load-extras.js. */

export { openSaveStep } from "../ladders/save-step.js";
export { openFork } from "./dialogs/fork.js";
export { openReplay } from "./dialogs/replay.js";
export { openResumeAt } from "./dialogs/resume-at.js";
export { runAgain } from "./dialogs/run-again.js";
export { drawCost } from "./views/cost.js";
export { EventList } from "./views/events.js";
export { Waterfall } from "./views/waterfall.js";
