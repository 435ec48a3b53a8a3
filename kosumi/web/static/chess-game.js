// Chess's share of the page of `kosumi play`: a move is a click on a piece, and then on a square.

import { drawChessboard, figure, squaresOf } from "./chessboard.js";
import { Game } from "./game.js";
import { $, COLOURS, html } from "./page.js";
import { hints, outlook } from "./review.js";

const PIECES = { q: "Queen", r: "Rook", b: "Bishop", n: "Knight" };

export class ChessGame extends Game {
  constructor(about, settings) {
    super(about, settings);
    for (const option of about.strengths ? $("strength").options : []) option.textContent = about.strengths[option.value] ?? "";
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

  pick(square) {
    const moves = this.position.legal.filter(({ squares: [from, to] }) => from === this.chosen && to === square);
    if (moves.length === 1) return this.play(moves[0].action);
    this.promotions = moves.length ? moves : null;
    if (!moves.length) this.chosen = square === this.chosen ? null : square;
    this.draw();
  }

  drawPosition(mayMove) {
    const { position, chosen, hinted, promotions } = this;
    const moves = mayMove ? position.legal.map(({ squares }) => squares) : [];
    const targets = [...new Set(moves.filter(([from]) => from === chosen).map(([, to]) => to))];
    const open = new Set([...moves.map(([from]) => from), ...targets]);
    const arrows = this.arrows(position, hinted ? hints(hinted) : []);
    drawChessboard($("board"), position, { isTurned: this.human, arrows, open, targets, chosen, pick: (square) => this.pick(square) });
    $("promotions").hidden = !promotions;
    $("promotions").replaceChildren(...(promotions ?? []).map(({ action, promotion }) =>
      html("button", { class: "primary", onclick: () => this.play(action) }, `${figure(promotion)} ${PIECES[promotion]}`)));
  }

  drawReviewed(position, marks, { next } = {}) {
    const played = next && !marks.some(({ action }) => action === next.action) ? [{ action: next.action, text: "", weight: 0.5 }] : [];
    const arrows = this.arrows(position, [...marks, ...played].map((mark) => ({ ...mark, played: mark.action === next?.action })));
    drawChessboard($("board"), position, { isTurned: this.human, arrows });
  }

  arrows({ to_play }, marks) {
    return marks.map((mark) => ({ ...mark, squares: squaresOf(mark.action, to_play, this.about) }));
  }

  describe() {
    const { position: { last, to_play, ending, check }, hinted, promotions, human } = this;
    const made = last ? `${COLOURS[last.player]} played ${last.vertex}.` : "Click a piece, and then where it goes.";
    if (ending === "checkmate") return [to_play === human ? "Kosumi wins" : "You win", `${made} Checkmate.`];
    if (ending) return ["A draw", `By ${ending}.`];
    if (to_play !== human) return ["Kosumi is thinking…", last ? made : ""];
    if (promotions) return ["Promote to what?", made];
    if (hinted) return [`Try ${hinted.lines[0].vertex}`, `${outlook(hinted)} Circles give your chances after each move.`];
    return [check == null ? `Your move, as ${COLOURS[human]}` : "You are in check", made];
  }
}
