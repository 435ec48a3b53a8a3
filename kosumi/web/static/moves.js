// A game's moves as a list of buttons, which is one stop for the Tab key.

import { html, refill } from "./page.js";

/** `at` moves have been made in the position on show. `pick` is called with such a number, and `mistakes` lists some. */
export function listMoves(box, labels, at, pick, mistakes = []) {
  refill(box, labels, () => labels.map((label, place) => html("button", { onclick: () => box.pick(place + 1) }, label)));
  box.pick = pick;
  box.hidden = !labels.length;
  [...box.children].forEach((button, place) => {
    button.setAttribute("aria-current", place + 1 === at);
    button.classList.toggle("mistake", mistakes.includes(place + 1));
    button.title = mistakes.includes(place + 1) ? "A mistake" : "";
    button.tabIndex = place + 1 === Math.max(at, 1) ? 0 : -1;
  });
  const current = box.children[Math.max(at, 1) - 1];
  if (current && current !== box.current) box.scrollTop = current.offsetTop - (box.clientHeight - current.offsetHeight) / 2;
  box.current = current;
}
