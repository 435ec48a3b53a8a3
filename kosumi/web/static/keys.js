// The keys that step through a game's moves, in play, in a review and on the dashboard.

import { $ } from "./page.js";

/** Each key's name, its sign on a button, and where it leads from move `at` of `last`. */
export const STEP_KEYS = {
  Home: ["First move", "«", () => 0],
  ArrowLeft: ["Back", "‹", (at) => at - 1],
  ArrowRight: ["Forward", "›", (at) => at + 1],
  End: ["Last move", "»", (_, last) => last],
};

/** While `panel` is shown, call `step` with the key's way, unless something else has a use for the key. */
export function onStepKeys(panel, step) {
  addEventListener("keydown", (event) => {
    const isTaken = event.defaultPrevented || event.target.matches(":is(input, select):not([data-yields-keys])");
    if (!STEP_KEYS[event.key] || isTaken || event.altKey || event.ctrlKey || event.metaKey) return;
    if (!panel.offsetParent || !isOnScreen($("board").closest("#viewer") ?? $("board"))) return;
    event.preventDefault();
    step(STEP_KEYS[event.key][2]);
  });
}

function isOnScreen(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}
