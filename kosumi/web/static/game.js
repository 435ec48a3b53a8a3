// One game against Kosumi. The server knows the rules, and this keeps the moves.
// Each game adds how it starts, ends, is drawn and is put into words.

import { listMoves } from "./moves.js";
import { $, ask, keep, notify, recall, request } from "./page.js";

const FEWEST_HINT_SIMULATIONS = 400;

export class Game {
  /** `settings` returns the network and the simulations that are chosen now. */
  constructor(about, settings) {
    Object.assign(this, { about, settings, turn: 0, isShown: true });
    $("undo").onclick = () => this.undo();
    $("retry").onclick = () => this.advance();
    $("restore").onclick = () => this.replace(recall("last game"));
    $("hint").onclick = () => this.hint();
    $("resign").onclick = () => {
      this.resigned = this.human;
      this.advance();
    };
  }

  /** Start from a setup, or take up a game that was saved. */
  begin({ game, human, resigned = null, dead = null }) {
    Object.assign(this, { game, human, resigned, dead, position: null, ownership: [] });
    this.advance();
  }

  /** Begin another game, and keep a way back to this one if anything has been played in it. */
  replace(next) {
    const isWorthKeeping = this.game.moves.some(([player]) => player === this.human);
    if (isWorthKeeping || next.game.moves.length) keep("last game", isWorthKeeping ? this.saved() : null);
    this.begin(next);
  }

  saved() {
    const { game, human, resigned, dead } = this;
    return { size: this.about.size, rules: this.about.rules, game, human, resigned, dead };
  }

  /** Another game may have been served at this address before. */
  isOwn(saved) {
    const { size, rules } = this.about;
    return Boolean(saved) && saved.size === size && saved.rules === rules;
  }

  /** Show the position after so many moves, until the last is picked or the board is clicked. */
  async lookBack(at) {
    const { game } = this;
    const asked = at < game.moves.length && ask("position", { game: { ...game, moves: game.moves.slice(0, at) } });
    this.earlier = await (asked && asked.catch(notify));
    this.draw();
  }

  play(action) {
    this.game.moves.push([this.human, action]);
    this.advance();
  }

  undo() {
    const last = this.game.moves.findLastIndex(([player]) => player === this.human);
    if (this.resigned !== this.human) this.game.moves.length = Math.max(0, last);
    this.resigned = this.dead = null;
    this.advance();
  }

  hint() {
    return this.attempt(async (answer) => {
      const simulations = Math.max(this.settings().simulations, FEWEST_HINT_SIMULATIONS);
      this.hinted = await answer("analysis", { simulations });
      this.ownership = this.hinted.ownership;
    });
  }

  /** Go on until it is the person's turn, or the game is over. */
  advance() {
    this.hinted = this.count = this.chosen = this.promotions = this.earlier = null;
    return this.attempt(async (answer) => {
      for (;;) {
        const { game, human, resigned } = this;
        keep("game", this.saved());
        this.position = await answer("position");
        this.draw();
        if (resigned != null || this.hasEnded() || this.position.to_play === human) break;
        const { action } = await answer("move");
        if (action == null) this.resigned = 1 - human;
        else game.moves.push([1 - human, action]);
      }
      await this.settle?.(answer);
    });
  }

  /** Run `work`, which is dropped at its next answer if other work has begun since. */
  async attempt(work) {
    const turn = ++this.turn;
    const answer = async (path, extras) => {
      const found = await ask(path, { ...this.settings(), game: this.game, ...extras });
      if (turn !== this.turn) throw new Error("overtaken");
      return found;
    };
    Object.assign(this, { isBusy: true, hasFailed: false });
    notify(null);
    this.draw();
    const error = await work(answer).catch((caught) => caught);
    if (turn !== this.turn) return;
    Object.assign(this, { isBusy: false, hasFailed: Boolean(error) });
    notify(error);
    this.draw();
  }

  opponent() {
    return "Kosumi";
  }

  /** The game as a file. */
  async record() {
    const players = this.human ? [this.opponent(), "You"] : ["You", this.opponent()];
    return (await request("record", { game: this.game, players, result: this.result() })).blob();
  }

  draw() {
    const { position, resigned, human, earlier } = this;
    const isOver = resigned != null || Boolean(position && this.hasEnded());
    const mayMove = !this.isBusy && !this.hasFailed && !isOver && !earlier && position?.to_play === human;
    $("game").setAttribute("aria-busy", this.isBusy);
    $("pass").disabled = $("hint").disabled = !mayMove;
    $("resign").disabled = isOver;
    $("undo").disabled = resigned !== human && !this.game.moves.some(([player]) => player === human);
    $("review-this").disabled = $("save").disabled = !this.game.moves.length;
    $("retry").hidden = !this.hasFailed;
    $("restore").hidden = !this.isOwn(recall("last game"));
    if (!position || !this.isShown) return;
    $("title").textContent = this.title();
    $("board").onclick = earlier ? () => this.lookBack(Infinity) : null;
    listMoves($("played"), position.played, (earlier || position).played.length, (at) => this.lookBack(at));
    if (earlier) {
      [$("status").textContent, $("detail").textContent] = [`Looking back at ${earlier.played.at(-1)}`, "Click the board, or the last move, to go on."];
      return this.drawReviewed(earlier, []);
    }
    const resignation = resigned === human ? ["Kosumi wins", "You resigned."] : ["You win", "Kosumi resigns."];
    [$("status").textContent, $("detail").textContent] = resigned == null ? this.describe() : resignation;
    this.drawPosition(mayMove);
  }
}
