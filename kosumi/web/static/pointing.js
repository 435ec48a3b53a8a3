// Choosing a point of a Go board without a mouse: by the arrow keys, or by a finger on a fine grid.

import { vertex } from "./board.js";
import { $ } from "./page.js";

const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const SMALLEST_SURE_TAP = 28; // pixels between lines
const STONES = { X: "black stone", O: "white stone", ".": "empty" };

export class Pointing {
  /** `game` has the `position`, and can `pick` a point and `draw` itself. */
  constructor(game) {
    Object.assign(this, { game, cursor: null, isTapped: false });
    const box = $("board");
    box.tabIndex = 0;
    box.setAttribute("role", "application");
    box.setAttribute("aria-label", "The board. The arrow keys choose a point, and Enter plays or marks it.");
    box.onpointerdown = (event) => { this.isTouch = event.pointerType === "touch"; };
    box.onfocus = () => box.matches(":focus-visible") && this.step([0, 0]);
    box.onkeydown = (event) => {
      if (!game.isShown || event.altKey || event.ctrlKey || event.metaKey) return;
      if (STEPS[event.key] && !game.earlier) this.step(STEPS[event.key]);
      else if (!["Enter", " "].includes(event.key)) return;
      else if (game.earlier) game.lookBack(Infinity);
      else if (this.cursor == null) this.step([0, 0]);
      else game.pick(this.cursor);
      event.preventDefault();
    };
  }

  step([down, right]) {
    const { game: { size }, position } = this.game;
    if (!position) return;
    const middle = Math.floor(size / 2);
    const [row, column] = this.cursor == null || this.cursor >= size * size ? [middle, middle] : [Math.floor(this.cursor / size), this.cursor % size];
    const within = (line) => Math.max(0, Math.min(size - 1, line));
    Object.assign(this, { cursor: within(row + down) * size + within(column + right), isTapped: false });
    $("pointed").textContent = `${vertex(this.cursor, size)}, ${STONES[position.stones[this.cursor]]}`;
    this.game.draw();
  }

  /** Where the lines are close, a first tap only shows the stone, and a second plays it. */
  click(point, isMove) {
    const isFine = $("board").clientWidth / (this.game.game.size + 1) < SMALLEST_SURE_TAP;
    const isFirstTap = isMove && this.isTouch && isFine && !(this.isTapped && this.cursor === point);
    Object.assign(this, { cursor: point, isTapped: isFirstTap });
    if (isFirstTap) this.game.draw();
    else this.game.pick(point);
  }
}
