// Go's share of the page of `kosumi play`: passes, ownership, the count, komi and handicaps.

import { drawBoard } from "./board.js";
import { Game } from "./game.js";
import { $, COLOURS, html } from "./page.js";
import { hints, outlook } from "./review.js";

const SHADING_SIMULATIONS = 32;
const HANDICAP_KOMI = 0.5;

export class GoGame extends Game {
  constructor(about, settings) {
    super(about, settings);
    const { size, komi, handicaps } = about;
    Object.assign(this, { size, isShaded: false, title: `${size}x${size} Go, counted by area` });
    $("pass").onclick = () => this.play(size * size);
    $("shading").onclick = () => {
      $("shading").setAttribute("aria-pressed", (this.isShaded = !this.isShaded));
      this.advance();
    };
    $("komi").value = komi;
    $("handicap").append(html("option", { value: 0 }, "None"), ...Object.keys(handicaps).map((count) => html("option", { value: count }, `${count} stones`)));
    $("handicap").onchange = () => { $("komi").value = +$("handicap").value ? HANDICAP_KOMI : komi; };
  }

  setup() {
    const black = this.about.handicaps[$("handicap").value] ?? [];
    return { komi: +$("komi").value, black, to_play: black.length ? 1 : 0, moves: [] };
  }

  hasEnded() {
    return this.position.passes >= 2;
  }

  async settle(answer) {
    if (this.resigned == null && this.hasEnded()) this.count = await answer("count", { dead: this.dead });
    else if (this.isShaded) this.ownership = (await answer("analysis", { simulations: SHADING_SIMULATIONS })).ownership;
  }

  toggleChain(point) {
    const { chains, dead } = this.count;
    const chain = chains.find((each) => each.includes(point));
    this.dead = dead.includes(point) ? dead.filter((each) => !chain.includes(each)) : [...dead, ...chain];
    this.advance();
  }

  result() {
    return this.resigned == null ? (this.count?.result ?? "") : `${"WB"[this.resigned]}+R`;
  }

  drawPosition(mayMove) {
    const { position, count, hinted } = this;
    const options = count
      ? { dead: count.dead, ownership: count.owners, open: count.chains.flat(), pick: (point) => this.toggleChain(point) }
      : { ownership: this.isShaded ? this.ownership : [], marks: hinted ? hints(hinted) : [], open: mayMove ? position.legal : [], pick: (point) => this.play(point) };
    drawBoard($("board"), this.size, position, options);
  }

  drawReviewed(position, marks, analysis) {
    drawBoard($("board"), this.size, position, { marks, ownership: analysis?.ownership });
  }

  noteOn({ game, has_komi }) {
    return `Komi ${game.komi}${has_komi ? "" : ", assumed"}.`;
  }

  describe() {
    const { position: { last, to_play, passes }, count, hinted, human, game: { komi, moves } } = this;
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
