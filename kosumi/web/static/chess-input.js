// Moving a piece other than by two clicks: by dragging it, or with the arrow keys and Enter.

import { carry, placeOf, squareAt, squareName } from "./chessboard.js";
import { $, COLOURS } from "./page.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const NAMES = { k: "king", q: "queen", r: "rook", b: "bishop", n: "knight", p: "pawn" };
const SHORTEST_DRAG = 0.3; // in squares
const KINGS_PAWNS = [12, 52];

export class ChessInput {
  /** `game` has the `position` and its `movable` squares, and can `pick` one and `draw` itself. */
  constructor(game) {
    Object.assign(this, { game, cursor: null, drag: null });
    const box = $("board");
    box.tabIndex = 0;
    box.setAttribute("role", "application");
    box.setAttribute("aria-label", "The board. The arrow keys choose a square, and Enter takes up or puts down a piece.");
    box.onfocus = () => box.matches(":focus-visible") && game.isShown && this.step([0, 0]);
    box.onkeydown = (event) => this.press(event);
    box.onpointerdown = (event) => this.grab(event);
    box.onpointermove = (event) => this.move(event);
    box.onpointerup = box.onpointercancel = (event) => this.drop(event);
  }

  grab(event) {
    const { game } = this;
    if (event.button || !game.isShown || !game.movable?.size) return;
    const start = placeOf($("board"), event);
    const from = squareAt(start, game.isTurned());
    this.drag = game.movable.has(from) ? { from, start, hasLeft: false } : null;
  }

  move(event) {
    const { drag, game } = this;
    if (!drag) return;
    const place = placeOf($("board"), event);
    if (!drag.hasLeft) {
      if (Math.hypot(place.x - drag.start.x, place.y - drag.start.y) < SHORTEST_DRAG) return;
      $("board").setPointerCapture(event.pointerId); // which also keeps a click from following
      Object.assign(game, { chosen: drag.from, promotions: null });
      drag.hasLeft = true;
      game.draw();
    }
    carry($("board"), drag.from, place);
  }

  drop(event) {
    const { drag, game } = this;
    this.drag = null;
    if (!drag?.hasLeft) return;
    const to = event.type === "pointerup" ? squareAt(placeOf($("board"), event), game.isTurned()) : null;
    if (game.movesTo(to).length) game.pick(to);
    else game.draw();
  }

  press(event) {
    const { game } = this;
    if (!game.isShown || event.altKey || event.ctrlKey || event.metaKey) return;
    if (STEPS[event.key] && !game.earlier) this.step(STEPS[event.key]);
    else if (!["Enter", " "].includes(event.key)) return;
    else if (game.earlier) game.lookBack(Infinity);
    else if (this.cursor == null) this.step([0, 0]);
    else if (game.movable?.size) game.pick(this.cursor);
    event.preventDefault();
  }

  step([right, up]) {
    const { game } = this;
    if (!game.position) return;
    const [from, way] = [this.cursor ?? KINGS_PAWNS[game.human], game.isTurned() ? -1 : 1];
    const within = (line) => Math.max(0, Math.min(7, line));
    this.cursor = within((from % 8) + way * right) + 8 * within((from >> 3) + way * up);
    const letter = game.position.men[this.cursor];
    const piece = letter === "." ? "empty" : `${COLOURS[+(letter >= "a")]} ${NAMES[letter.toLowerCase()]}`;
    $("pointed").textContent = `${squareName(this.cursor)}, ${piece}`;
    game.draw();
  }
}
