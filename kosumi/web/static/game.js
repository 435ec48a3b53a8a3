// One game against Kosumi. The server knows the rules, and this keeps the moves.
// Each game adds how it starts, ends, is drawn and is put into words.

import { onStepKeys } from "./keys.js";
import { listMoves } from "./moves.js";
import { $, ask, enable, keep, notify, onPress, recall, request } from "./page.js";

export class Game {
  /** `settings` returns the network and the simulations that are chosen now. */
  constructor(about, settings) {
    Object.assign(this, { about, settings, turn: 0, isShown: true });
    onPress("undo", () => this.undo());
    onPress("hint", () => this.hint());
    onPress("resign", () => {
      this.resigned = this.human;
      this.advance();
    });
    $("retry").onclick = () => this.advance();
    $("restore").onclick = () => this.replace(this.stored("last game"));
    onStepKeys($("game"), (way) => {
      const last = this.position?.played.length;
      if (last) this.lookBack(Math.max(0, way(this.lookingAt ?? last, last)));
    });
    // A click does not give the board the focus, so that the arrow keys still step through the game.
    $("board").onmousedown = (event) => {
      event.preventDefault();
      document.activeElement.blur();
    };
    addEventListener("keydown", ({ key }) => key === "Escape" && this.cancel());
    addEventListener("pointerdown", ({ target }) => target.closest(".point, #promotions, #other-moves") || this.cancel());
  }

  /** Start from a setup, or take up a game that was saved. `levels` names the opponent at each of its moves. */
  begin({ game, human, resigned = null, dead = null, levels = [] }) {
    Object.assign(this, { game, human, resigned, dead, levels, position: null, ownership: [] });
    this.confirmed = structuredClone(this.saved()); // the game as the board last showed it
    this.advance();
  }

  /** Say whether the server can play from this setup, and if not, why. */
  async accepts(game) {
    $("game").setAttribute("aria-busy", true);
    const isGood = await ask("position", { game }).catch(notify);
    if (!isGood) this.draw();
    return Boolean(isGood);
  }

  /** Begin another game, and keep a way back to this one if anything has been played in it. */
  replace(next) {
    const isWorthKeeping = this.game.moves.some(([player]) => player === this.human);
    if (isWorthKeeping || next.game.moves.length) this.store("last game", isWorthKeeping ? this.saved() : null);
    this.begin(next);
  }

  saved() {
    const { game, human, resigned, dead, levels } = this;
    return { size: this.about.size, rules: this.about.rules, game, human, resigned, dead, levels };
  }

  /** Each tab has its own game, and a new tab takes up the one that was last played. */
  store(key, saved = this.saved()) {
    keep(key, saved);
    keep(`${key} of ${this.about.rules}`, saved, localStorage);
  }

  stored(key) {
    return [recall(key), recall(`${key} of ${this.about.rules}`, localStorage)].find((each) => this.isOwn(each));
  }

  /** Another game may have been served at this address before. */
  isOwn(saved) {
    const { size, rules } = this.about;
    return Boolean(saved) && saved.size === size && saved.rules === rules;
  }

  /** Show the position after so many moves, until the last is picked or the board is clicked. */
  async lookBack(at) {
    const { game } = this;
    const wanted = (this.lookingAt = at < this.position.played.length ? at : null);
    const found = wanted != null && (await ask("position", { game: { ...game, moves: game.moves.slice(0, at) } }).catch(notify));
    if (wanted !== this.lookingAt) return;
    Object.assign(this, { earlier: found, lookingAt: found ? at : null, chosen: null, promotions: null });
    this.draw();
  }

  /** Put down a piece or a cell that has been picked, and close the choice of its moves. */
  cancel() {
    if (this.chosen == null) return;
    if (document.activeElement.matches(":is(#promotions, #other-moves) :focus-visible")) $("board").focus({ preventScroll: true });
    this.chosen = this.promotions = null;
    this.draw();
  }

  play(action) {
    if (!this.isShown) return;
    this.game.moves.push([this.human, action]);
    this.advance();
  }

  /** If the server does not answer, the game stays as the board shows it. */
  async undo() {
    const last = this.game.moves.findLastIndex(([player]) => player === this.human);
    if (this.resigned !== this.human) this.game.moves.length = Math.max(0, last);
    this.resigned = this.dead = null;
    await this.advance();
    if (!this.hasFailed) return;
    const { game, resigned, dead, levels } = structuredClone(this.confirmed);
    Object.assign(this, { game, resigned, dead, levels });
    this.store("game");
    this.draw();
  }

  hint() {
    return this.attempt(async (answer) => {
      this.hinted = await answer("analysis");
      this.ownership = this.hinted.ownership;
    });
  }

  /** Go on until it is the person's turn, or the game is over. */
  advance() {
    this.hinted = this.count = this.chosen = this.promotions = this.earlier = this.lookingAt = null;
    return this.attempt(async (answer) => {
      for (;;) {
        const { game, human, resigned } = this;
        this.levels = this.levels.slice(0, game.moves.length);
        this.store("game");
        this.position = await answer("position");
        this.confirmed = structuredClone(this.saved());
        this.draw();
        if (resigned != null || this.hasEnded() || this.position.to_play === human) break;
        const level = this.opponent();
        const { action } = await answer("move");
        this.levels[game.moves.length] = level;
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
    const opponent = [...new Set(this.levels.filter(Boolean))].join(", then ").slice(0, 200) || this.opponent();
    const players = this.human ? [opponent, "You"] : ["You", opponent];
    return (await request("record", { game: this.game, players, result: this.result(), dead: this.dead })).blob();
  }

  draw() {
    const { position, resigned, human, earlier } = this;
    const isOver = resigned != null || Boolean(position && this.hasEnded());
    const mayMove = !this.isBusy && !this.hasFailed && !isOver && !earlier && position?.to_play === human;
    $("game").setAttribute("aria-busy", this.isBusy);
    enable("pass", mayMove);
    enable("hint", mayMove);
    enable("resign", !isOver);
    enable("undo", resigned === human || this.game.moves.some(([player]) => player === human));
    $("review-this").disabled = $("save").disabled = !this.game.moves.length;
    $("retry").hidden = !this.hasFailed;
    $("restore").hidden = !this.stored("last game");
    if (!position || !this.isShown) return;
    $("title").textContent = this.title();
    $("board").onclick = earlier ? () => this.lookBack(Infinity) : null;
    listMoves($("played"), position.played, (earlier || position).played.length, (at) => this.lookBack(at));
    if (earlier) {
      [$("status").textContent, $("detail").textContent] = [`Looking back at ${earlier.played.at(-1) ?? "the start"}`, "Click the board, or press End, to go on."];
      $("promotions").hidden = true;
      return this.drawReviewed(earlier, []);
    }
    const resignation = resigned === human ? ["Kosumi wins", "You resigned."] : ["You win", "Kosumi resigns."];
    [$("status").textContent, $("detail").textContent] = resigned == null ? this.describe() : resignation;
    this.drawPosition(mayMove);
  }
}
