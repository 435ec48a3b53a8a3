// The share of the page of `kosumi play` for a game from outside: a move is a click on a cell.

import { Game } from "./game.js";
import { drawGrid, pointName, pointOf } from "./grid.js";
import { $, COLOURS, html } from "./page.js";
import { Pointing } from "./pointing.js";
import { hints, outlook } from "./review.js";

const STONES = { X: "black stone", O: "white stone", ".": "empty" };

/** The arrow keys on a board that need not be square, and whose rows may go up. */
class GridPointing extends Pointing {
  step([down, right]) {
    const { about: { grid }, position } = this.game;
    if (!position) return;
    const [height, width] = [grid.rows.length, grid.columns.length];
    const from = this.cursor ?? this.game.openPoints()[0] ?? 0;
    const within = (line, count) => Math.max(0, Math.min(count - 1, line));
    const row = within(Math.floor(from / width) + (grid.goes_up ? -down : down), height);
    this.cursor = row * width + within((from % width) + right, width);
    const shown = position.texts ? position.texts[this.cursor] || "empty" : STONES[position.stones[this.cursor]];
    $("pointed").textContent = `${pointName(this.cursor, grid)}, ${shown}`;
    this.game.draw();
  }
}

export class GridGame extends Game {
  constructor(about, settings) {
    super(about, settings);
    $("review-this").hidden = $("open").hidden = true;
    this.pointing = new GridPointing(this);
  }

  title() {
    return this.about.title;
  }

  setup() {
    return { moves: [] };
  }

  hasEnded() {
    return this.position.result != null;
  }

  result() {
    return this.resigned == null ? this.position.result ?? "*" : ["0-1", "1-0"][this.resigned];
  }

  movesAt(point) {
    return this.position.legal.filter(({ action }) => pointOf(action, this.about.grid) === point);
  }

  openPoints() {
    const points = this.position.legal.map(({ action }) => pointOf(action, this.about.grid));
    return [...new Set(points)].filter((point) => point != null);
  }

  /** A cell with several moves offers them as buttons, beside those that belong to no cell. */
  pick(point) {
    if (!this.mayMove) return;
    if (this.movesAt(point).length === 1) return this.play(this.movesAt(point)[0].action);
    this.chosen = point;
    this.draw();
    if (this.movesAt(point).length) $("other-moves").firstChild.focus();
  }

  drawPosition(mayMove) {
    const { position, hinted, chosen, about: { grid } } = this;
    this.mayMove = mayMove;
    const pointing = { open: mayMove ? this.openPoints() : [], pick: (point) => this.pick(point), cursor: this.pointing.cursor };
    drawGrid($("board"), grid, position, { marks: hinted ? hints(hinted) : [], ...pointing });
    const offered = mayMove ? [...(chosen == null ? [] : this.movesAt(chosen)), ...this.movesAt(null)] : [];
    const choose = (action) => () => {
      $("board").focus({ preventScroll: true }); // as the button is about to go
      this.play(action);
    };
    $("other-moves").replaceChildren(...offered.map(({ action, vertex }) => html("button", { class: "primary", onclick: choose(action) }, vertex)));
  }

  drawReviewed(position) {
    $("other-moves").replaceChildren();
    drawGrid($("board"), this.about.grid, position);
  }

  describe() {
    const { position: { last, to_play, result, texts }, hinted, human } = this;
    const made = last ? `${COLOURS[last.player]} played ${last.vertex}.` : "Click a cell that has a dot.";
    if (result) return [result === "1/2-1/2" ? "A draw" : result === ["1-0", "0-1"][human] ? "You win" : "Kosumi wins", made];
    if (to_play !== human) return ["Kosumi is thinking…", last ? made : ""];
    if (hinted) return [`Try ${hinted.lines[0].vertex}`, `${outlook(hinted)} Circles give your chances after each move.`];
    if (last?.player === human) return ["Your move again", made];
    return [`Your move, as ${(texts ? ["the first player", "the second player"] : ["black", "white"])[human]}`, made];
  }
}
