// A game's moves as a list of buttons, which is one stop for the Tab key.

import { html, refill } from "./page.js";

/** `at` moves have been made in the position on show. `pick` is called with such a number. */
export function listMoves(box, labels, at, pick) {
  refill(box, labels, () => labels.map((label, place) => html("button", { onclick: () => box.pick(place + 1) }, label)));
  box.pick = pick;
  box.hidden = !labels.length;
  [...box.children].forEach((button, place) => {
    button.setAttribute("aria-current", place + 1 === at);
    button.tabIndex = place + 1 === Math.max(at, 1) ? 0 : -1;
  });
  const current = box.children[Math.max(at, 1) - 1];
  if (current) box.scrollTop = current.offsetTop - (box.clientHeight - current.offsetHeight) / 2;
}
