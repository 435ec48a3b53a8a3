// The share of the page of `kosumi play` for a game from outside: a move is a click on a cell.

import { Game } from "./game.js";
import { drawGrid, pointOf } from "./grid.js";
import { $, COLOURS, html } from "./page.js";
import { hints, outlook } from "./review.js";

export class GridGame extends Game {
  constructor(about, settings) {
    super(about, settings);
    $("review-this").hidden = $("open").hidden = true;
    $("promotions").setAttribute("aria-label", "Other moves");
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

  /** A cell with several moves offers them as buttons, beside those that belong to no cell. */
  pick(point) {
    if (this.movesAt(point).length === 1) return this.play(this.movesAt(point)[0].action);
    this.chosen = point;
    this.draw();
  }

  drawPosition(mayMove) {
    const { position, hinted, chosen, about: { grid } } = this;
    const open = new Set(position.legal.map(({ action }) => pointOf(action, grid)).filter((point) => mayMove && point != null));
    drawGrid($("board"), grid, position, { marks: hinted ? hints(hinted) : [], open, pick: (point) => this.pick(point) });
    const offered = mayMove ? [...(chosen == null ? [] : this.movesAt(chosen)), ...this.movesAt(null)] : [];
    $("promotions").hidden = !offered.length;
    $("promotions").replaceChildren(...offered.map(({ action, vertex }) => html("button", { class: "primary", onclick: () => this.play(action) }, vertex)));
  }

  drawReviewed(position) {
    drawGrid($("board"), this.about.grid, position);
  }

  describe() {
    const { position: { last, to_play, result }, hinted, human } = this;
    const made = last ? `${COLOURS[last.player]} played ${last.vertex}.` : "Click a cell that has a dot.";
    if (result) return [result === "1/2-1/2" ? "A draw" : result === ["1-0", "0-1"][human] ? "You win" : "Kosumi wins", made];
    if (to_play !== human) return ["Kosumi is thinking…", last ? made : ""];
    if (hinted) return [`Try ${hinted.lines[0].vertex}`, `${outlook(hinted)} Circles give your chances after each move.`];
    return [`Your move, as ${["black", "white"][human]}`, made];
  }
}
