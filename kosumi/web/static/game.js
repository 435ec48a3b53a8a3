// One game against the network. The server knows the rules, and this keeps the moves.

import { drawBoard } from "./board.js";
import { $, ask, COLOURS, notify, request } from "./page.js";
import { hints, outlook } from "./review.js";

const SHADING_SIMULATIONS = 32;
const FEWEST_HINT_SIMULATIONS = 400;

export class Game {
  /** `settings` returns the network and the simulations that are chosen now. */
  constructor(size, settings) {
    Object.assign(this, { size, settings, turn: 0, isShaded: false, isShown: true });
    $("pass").onclick = () => this.play(size * size);
    $("undo").onclick = () => this.undo();
    $("retry").onclick = () => this.advance();
    $("hint").onclick = () => this.hint();
    $("resign").onclick = () => {
      this.resigned = this.human;
      this.advance();
    };
    $("shading").onclick = () => {
      $("shading").setAttribute("aria-pressed", (this.isShaded = !this.isShaded));
      this.advance();
    };
  }

  /** Start from a setup, or take up a game that was saved. */
  begin({ game, human, resigned = null, dead = null }) {
    Object.assign(this, { game, human, resigned, dead, position: null, ownership: [] });
    this.advance();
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
    this.hinted = this.count = null;
    return this.attempt(async (answer) => {
      for (;;) {
        const { game, human, resigned, dead } = this;
        sessionStorage.setItem("game", JSON.stringify({ size: this.size, game, human, resigned, dead }));
        this.position = await answer("position");
        this.draw();
        if (resigned != null) break;
        if (this.position.passes >= 2) {
          this.count = await answer("count", { dead });
          return;
        }
        if (this.position.to_play === human) break;
        const { action } = await answer("move");
        if (action == null) this.resigned = 1 - human;
        else game.moves.push([1 - human, action]);
      }
      if (this.isShaded) this.ownership = (await answer("analysis", { simulations: SHADING_SIMULATIONS })).ownership;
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

  toggleChain(point) {
    const { chains, dead } = this.count;
    const chain = chains.find((each) => each.includes(point));
    this.dead = dead.includes(point) ? dead.filter((each) => !chain.includes(each)) : [...dead, ...chain];
    this.advance();
  }

  /** The game as an SGF file. */
  async record() {
    const players = this.human ? ["Kosumi", "You"] : ["You", "Kosumi"];
    const result = this.resigned == null ? (this.count?.result ?? "") : `${"WB"[this.resigned]}+R`;
    return (await request("sgf", { game: this.game, players, result })).blob();
  }

  draw() {
    const { position, count, hinted, resigned, human } = this;
    const isOver = resigned != null || position?.passes >= 2;
    const mayMove = !this.isBusy && !this.hasFailed && !isOver && position?.to_play === human;
    $("game").setAttribute("aria-busy", this.isBusy);
    $("pass").disabled = $("hint").disabled = !mayMove;
    $("resign").disabled = isOver;
    $("undo").disabled = resigned !== human && !this.game.moves.some(([player]) => player === human);
    $("review-this").disabled = $("save").disabled = !this.game.moves.length;
    $("retry").hidden = !this.hasFailed;
    if (!position || !this.isShown) return;
    [$("status").textContent, $("detail").textContent] = this.describe();
    const options = count
      ? { dead: count.dead, ownership: count.owners, open: count.chains.flat(), pick: (point) => this.toggleChain(point) }
      : { ownership: this.isShaded ? this.ownership : [], marks: hinted ? hints(hinted) : [], open: mayMove ? position.legal : [], pick: (point) => this.play(point) };
    drawBoard($("board"), this.size, position, options);
  }

  describe() {
    const { position: { last, to_play, passes }, count, hinted, resigned, human, game: { komi, moves } } = this;
    if (resigned != null) return resigned === human ? ["Kosumi wins", "You resigned."] : ["You win", "Kosumi resigns."];
    if (count) {
      const [black, white] = count.points;
      const verdict = count.result === "0" ? "A draw" : count.result[0] === "BW"[human] ? "You win" : "Kosumi wins";
      const sums = `By area, Black has ${black} and White ${white}, with komi ${komi}.`;
      return [count.result === "0" ? verdict : `${verdict}: ${count.result}`, `${sums} Faint stones are dead; click a chain to change that.`];
    }
    if (passes >= 2) return ["Counting…", "Both have passed."];
    const made = last ? `Move ${moves.length}: ${COLOURS[last.player]} ${last.vertex === "pass" ? "passes" : last.vertex}.` : `Komi ${komi}.`;
    if (to_play !== human) return ["Kosumi is thinking…", made];
    if (hinted) return [`Try ${hinted.lines[0].vertex === "pass" ? "passing" : hinted.lines[0].vertex}`, `${outlook(hinted)} Circles give your chances after each move.`];
    return passes ? ["Kosumi passes", "Pass too, and the board is counted."] : [`Your move, as ${COLOURS[human]}`, made];
  }
}
