// Chess's share of the page of `kosumi play`: a move is a piece that is picked, and then a square.

import { ChessInput } from "./chess-input.js";
import { drawChessboard, figure, squaresOf } from "./chessboard.js";
import { Game } from "./game.js";
import { $, COLOURS, html, keep, recall } from "./page.js";
import { hints, outlook } from "./review.js";

const PIECES = { q: "Queen", r: "Rook", b: "Bishop", n: "Knight" };

export class ChessGame extends Game {
  constructor(about, settings) {
    super(about, settings);
    this.input = new ChessInput(this);
    for (const option of $("strength").options) {
      if (about.strengths?.[option.value]) option.textContent += ` (${about.strengths[option.value].toLowerCase()})`;
    }
    for (const button of document.querySelectorAll(".flip")) button.onclick = () => this.flip();
  }

  flip() {
    keep(this.flipKey(), !recall(this.flipKey()));
    if (this.isShown) this.draw();
    else this.redraw?.();
  }

  flipKey() {
    return this.isShown ? "flipped game" : "flipped review";
  }

  /** Black is at the bottom for whoever has, or had, those pieces. */
  isTurned() {
    return Boolean(this.isShown ? this.human : this.reviewed) !== Boolean(recall(this.flipKey()));
  }

  beginReview({ players }) {
    this.reviewed = players[1] === "You" ? 1 : 0;
  }

  replace(next) {
    keep("flipped game", false);
    super.replace(next);
  }

  opponent() {
    const { name } = this.about;
    const { network } = this.settings();
    const who = network == null ? name : `${name.replace(/@\d+$/, "")}@${network}`;
    return `Kosumi ${who.slice(-100)}, ${$("strength").selectedOptions[0].textContent}`;
  }

  title() {
    return "Chess. Repetition and the fifty-move rule draw at once";
  }

  setup() {
    return { fen: $("fen").value.trim() || "startpos", moves: [] };
  }

  hasEnded() {
    return this.position.ending != null;
  }

  result() {
    return this.resigned == null ? this.position.result : ["0-1", "1-0"][this.resigned];
  }

  /** To castle, the king goes to its square or to the rook's. */
  movesTo(square) {
    return this.position.legal.filter(({ squares: [from, to], rook }) => from === this.chosen && (to === square || (rook != null && rook === square)));
  }

  pick(square) {
    const moves = this.movesTo(square);
    if (moves.length === 1) return this.play(moves[0].action);
    this.promotions = moves.length ? moves : null;
    if (!moves.length) this.chosen = square === this.chosen || !this.movable.has(square) ? null : square;
    this.draw();
    $("promotions").firstChild?.focus({ preventScroll: true });
  }

  draw() {
    this.movable = null;
    super.draw();
  }

  /** A piece stays where it was put, while a promotion is chosen or the server has yet to answer. */
  withMoveInHand() {
    const { position, promotions, game } = this;
    const move = promotions?.[0] ?? position.legal.find(({ action }) => action === game.moves[position.played.length]?.[1]);
    if (!move) return position;
    const [men, [from, to]] = [[...position.men], move.squares];
    [men[to], men[from]] = [men[from], "."];
    return { men, last: move, check: null };
  }

  drawPosition(mayMove) {
    const { position, chosen, hinted, promotions } = this;
    const moves = mayMove ? position.legal : [];
    const own = moves.filter(({ squares: [from] }) => from === chosen);
    const targets = [...new Set(own.map(({ squares: [, to] }) => to))];
    this.movable = new Set(moves.map(({ squares: [from] }) => from));
    const open = new Set([...this.movable, ...targets, ...own.flatMap(({ rook }) => rook ?? [])]);
    const arrows = this.arrows(position, hinted ? hints(hinted) : []);
    const { cursor } = this.input;
    drawChessboard($("board"), this.withMoveInHand(), { isTurned: this.isTurned(), arrows, open, targets, chosen, cursor, pick: (square) => this.pick(square) });
    const promote = (action, { detail: clicks }) => {
      if (!clicks) $("board").focus({ preventScroll: true }); // for a keyboard, as the button is about to go
      this.play(action);
    };
    $("promotions").hidden = !promotions;
    $("promotions").replaceChildren(...(promotions ?? []).map(({ action, promotion }) =>
      html("button", { class: "primary", onclick: (event) => promote(action, event) }, `${figure(promotion)} ${PIECES[promotion]}`)));
  }

  drawReviewed(position, marks, { next } = {}) {
    const played = next && !marks.some(({ action }) => action === next.action) ? [{ action: next.action, text: "", weight: 0.5 }] : [];
    const arrows = this.arrows(position, [...marks, ...played].map((mark) => ({ ...mark, played: mark.action === next?.action })));
    this.redraw = () => drawChessboard($("board"), position, { isTurned: this.isTurned(), arrows });
    this.redraw();
  }

  arrows({ to_play }, marks) {
    return marks.map((mark) => ({ ...mark, squares: squaresOf(mark.action, to_play, this.about) }));
  }

  describe() {
    const { position: { last, to_play, ending, check }, hinted, promotions, human } = this;
    const made = last ? `${COLOURS[last.player]} played ${last.vertex}.` : "Drag a piece, or click it and then where it goes.";
    if (ending === "checkmate") return [to_play === human ? "Kosumi wins" : "You win", `${made} Checkmate.`];
    if (ending) return ["A draw", `By ${ending}.`];
    if (to_play !== human) return ["Kosumi is thinking…", last ? made : ""];
    if (promotions) return ["Promote to what?", made];
    if (hinted) return [`Try ${hinted.lines[0].vertex}`, `${outlook(hinted)} Circles give your chances after each move.`];
    return [check == null ? `Your move, as ${COLOURS[human]}` : "You are in check", made];
  }
}
