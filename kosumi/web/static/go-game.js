// Go's share of the page of `kosumi play`: the board and rules, passes, ownership and the count.

import { drawBoard, vertex } from "./board.js";
import { Game } from "./game.js";
import { $, COLOURS, counted, html, keep, notify, onPress, recall } from "./page.js";
import { Pointing } from "./pointing.js";
import { hints, outlook } from "./review.js";

const HANDICAP_KOMI = 0.5;
const USUAL_SIZES = [9, 13, 19];
const RULES_TITLES = { area: "Plain area", "new-zealand": "New Zealand" };

export class GoGame extends Game {
  constructor(about, settings) {
    super(about, settings);
    Object.assign(this, { isShaded: Boolean(recall("shaded")), pointing: new Pointing(this) });
    onPress("pass", () => this.play(this.game.size ** 2));
    $("shading").setAttribute("aria-pressed", this.isShaded);
    $("shading").onclick = () => {
      $("shading").setAttribute("aria-pressed", (this.isShaded = !this.isShaded));
      keep("shaded", this.isShaded);
      this.advance();
    };
    this.fillForm();
  }

  fillForm() {
    const { size, komi, ruleset, rulesets, boards } = this.about;
    const option = (value, text) => html("option", { value }, text);
    const sizes = Object.keys(boards).map(Number).sort((a, b) => USUAL_SIZES.includes(b) - USUAL_SIZES.includes(a));
    $("size").append(...sizes.map((each) => option(each, `${each}x${each}`)));
    $("rules").append(...Object.keys(rulesets).map((name) => option(name, this.titleOf(name))));
    [$("size").value, $("rules").value] = [size, ruleset];
    $("rules").onchange = $("handicap").onchange = () => {
      const usual = $("rules").value === ruleset ? komi : rulesets[$("rules").value].komi;
      $("komi").value = +$("handicap").value ? HANDICAP_KOMI : usual;
    };
    $("size").onchange = () => {
      const [{ handicaps, caveat }, chosen] = [boards[$("size").value], $("handicap").value];
      $("handicap").replaceChildren(option(0, "None"), ...Object.keys(handicaps).map((count) => option(count, `${count} stones`)));
      $("handicap").value = chosen in handicaps ? chosen : 0;
      if ($("handicap").value !== chosen) $("handicap").onchange();
      Object.assign($("caveat"), { hidden: !caveat, textContent: caveat });
    };
    $("size").onchange();
  }

  titleOf(rules) {
    return RULES_TITLES[rules] ?? this.about.rulesets[rules].title;
  }

  title() {
    const { size, rules, komi } = this.game;
    return `${size}x${size} Go, ${this.titleOf(rules)} rules, komi ${komi}`.replace("Plain area rules", "counted by area");
  }

  setup() {
    const [size, rules] = [+$("size").value, $("rules").value];
    const black = this.about.boards[size].handicaps[$("handicap").value] ?? [];
    return { size, rules, komi: +$("komi").value, black, to_play: black.length ? 1 : 0, moves: [] };
  }

  advance() {
    this.pointing.isTapped = false;
    return super.advance();
  }

  hasEnded() {
    return this.position.passes >= 2;
  }

  async settle(answer) {
    if (this.resigned == null && this.hasEnded()) this.count = await answer("count", { dead: this.dead });
    else if (this.isShaded) this.ownership = (await answer("analysis", { is_for_shading: true })).ownership;
    this.dead = this.count?.dead ?? null;
    this.store("game");
  }

  pick(point) {
    if (!this.isShown) return;
    if (this.count) return this.toggleChain(point);
    if (!this.mayMove) return;
    const { stones, barred } = this.position;
    const reason = stones[point] === "." ? barred[point] : "the point is occupied";
    if (!reason) return this.play(point);
    notify(new Error(`You cannot play ${vertex(point, this.game.size)}: ${reason}.`));
    this.draw();
  }

  toggleChain(point) {
    const { chains, dead } = this.count;
    const chain = chains.find((each) => each.includes(point));
    if (!chain) return;
    this.dead = dead.includes(point) ? dead.filter((each) => !chain.includes(each)) : [...dead, ...chain];
    this.advance();
  }

  result() {
    return this.resigned == null ? (this.count?.result ?? "") : `${"WB"[this.resigned]}+R`;
  }

  drawPosition(mayMove) {
    const { position, count, hinted, pointing, game: { size } } = Object.assign(this, { mayMove });
    const isMove = (point) => !count && position.stones[point] === "." && !position.barred[point];
    const options = count
      ? { dead: count.dead, ownership: count.owners, open: count.chains.flat() }
      : { ownership: this.isShaded ? this.ownership : [], marks: hinted ? hints(hinted) : [], open: mayMove ? [...position.stones].map((_, point) => point) : [] };
    const pointed = { cursor: pointing.cursor, isTapped: mayMove && pointing.isTapped, pick: (point) => pointing.click(point, isMove(point)) };
    drawBoard($("board"), size, position, { ...options, ...pointed });
    $("captures").textContent = `Captured: ${position.prisoners[0]} by Black, ${position.prisoners[1]} by White.`;
  }

  drawReviewed(position, marks, { ownership, next } = {}) {
    drawBoard($("board"), Math.sqrt(position.stones.length), position, { marks, ownership, next });
  }

  describeCount() {
    const { count: { points, prisoners, compensation, komi, result, chains }, human, game } = this;
    const winner = result[0] === "BW"[human] ? "You win" : "Kosumi wins";
    const [black, white] = [0, 1].map((side) => `${points[side]} of territory and ${counted(prisoners[side], "prisoner")}`);
    const sums = this.about.rulesets[game.rules].by_territory
      ? `Black has ${black}, and White ${white}`
      : `By area, Black has ${points[0]} and White ${points[1]}`;
    const extras = `with komi ${komi}${compensation ? ` and ${compensation} for the handicap` : ""}`;
    const marking = chains.length ? "Faint stones are dead; click a chain to change that." : "The board is counted as it stands.";
    return [result === "0" ? "A draw" : `${winner}: ${result}`, `${sums}, ${extras}. ${marking}`];
  }

  describe() {
    const { position: { last, to_play, passes }, count, hinted, human, pointing, game: { size, komi, moves } } = this;
    if (count) return this.describeCount();
    if (passes >= 2) return ["Counting…", "Both have passed."];
    const made = last ? `Move ${moves.length}: ${COLOURS[last.player]} ${last.vertex === "pass" ? "passes" : last.vertex}.` : `Komi ${komi}.`;
    if (to_play !== human) return ["Kosumi is thinking…", made];
    if (pointing.isTapped) return [`Tap ${vertex(pointing.cursor, size)} again to play it`, made];
    if (hinted) return [`Try ${hinted.lines[0].vertex === "pass" ? "passing" : hinted.lines[0].vertex}`, `${outlook(hinted)} Circles give your chances after each move.`];
    return passes ? ["Kosumi passes", "Pass too, and the board is counted."] : [`Your move, as ${COLOURS[human]}`, made];
  }
}
