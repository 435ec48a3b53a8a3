// Reviewing a game. The server does a little more at each request, and this shows how far it is.

import { listMoves } from "./moves.js";
import { $, ask, COLOURS, counted, enable, firstChances, html, keep, notify, onPress, percent, recall, refill, request, saveAs } from "./page.js";
import { Stepper } from "./stepper.js";

export const hints = ({ lines }) => {
  const most = Math.max(...lines.map(({ visits }) => visits));
  return lines.map(({ action, visits, win_rate }, rank) => ({ action, text: Math.round(100 * win_rate), weight: rank ? visits / most : 1, best: rank === 0 }));
};

export const outlook = ({ lead, ...facts }) =>
  `${COLOURS[0]}'s chances: ${percent(firstChances(facts))}.${lead == null ? "" : ` ${COLOURS[+(lead < 0)]} leads by ${Math.abs(lead).toFixed(1)}.`}`;

function titleOf({ players, result }) {
  const [first, second] = players.map((name, side) => name || COLOURS[side]);
  return `${first} against ${second}${result ? `: ${result}` : ""}`;
}

export class Review {
  /** `table` is the game that knows how to draw a position. A reload finds the review under `key`. */
  constructor(table, key) {
    Object.assign(this, { table, key, stepper: new Stepper((at) => this.draw(at)) });
    $("collection").onchange = () => this.choose(+$("collection").value, 0);
    $("resume").onclick = () => this.follow();
    onPress("save-review", () => this.save().catch(notify));
  }

  /** `settings` has the rules for a game that names none. */
  open({ games, skipped, has_more }, settings, [place, at] = [0, 0]) {
    keep(this.key, [{ games, skipped, has_more }, settings]);
    Object.assign(this, { games, settings });
    $("collection-field").hidden = games.length < 2;
    $("collection").replaceChildren(...games.map((game, value) => html("option", { value }, `${value + 1}. ${titleOf(game)} (${game.title})`)));
    const notes = [
      skipped.length ? `${skipped.length} more cannot be read, the first because of this. ${skipped[0]}.` : "",
      has_more ? "Only the first games of this file are listed. `kosumi analyse` reviews them all." : "",
    ].join(" ").trim();
    Object.assign($("left-out"), { hidden: !notes, textContent: notes });
    this.choose(place, at);
  }

  restore() {
    const saved = recall(this.key);
    if (saved) this.open(...saved, recall(`place in ${this.key}`) ?? undefined);
    return Boolean(saved);
  }

  hide() {
    this.question = this.shown = null;
    $("board").inert = false;
  }

  discard() {
    keep(this.key, null);
  }

  /** A server that has lost the review makes it again, which shows as progress. */
  async save() {
    const { question } = this;
    if (!(await this.follow())) return;
    saveAs(await (await request("reviewed", question)).blob(), `kosumi-review${this.table.about.suffix}`);
  }

  choose(place, at) {
    Object.assign(this, { place, shown: null, analyses: [], mistakes: [], question: { ...this.settings, record: this.games[place].record } });
    keep(`place in ${this.key}`, [place, at]);
    this.table.beginReview?.(this.games[place]);
    $("collection").value = place;
    $("title").textContent = this.games[place].title;
    $("reviewed").textContent = titleOf(this.games[place]);
    $("progress").textContent = "Getting ready.";
    $("board").inert = true; // it still shows the game, or another review
    $("caption").textContent = "";
    $("recorded").hidden = true;
    $("mistakes").replaceChildren();
    $("mistakes").shown = null;
    this.follow();
  }

  /** Ask until the review is whole, and say whether it is. */
  async follow() {
    const { question, analyses } = this;
    $("resume").hidden = true;
    enable("save-review", false);
    notify(null);
    try {
      do {
        const answer = await ask("review", { ...question, known: this.shown ? analyses.length : null });
        if (this.question !== question) return false;
        analyses.splice(answer.first, Infinity, ...answer.analyses);
        if (!this.shown) this.begin(answer);
        this.update(answer);
      } while (analyses.length !== this.shown.positions.length);
      enable("save-review", true);
      return true;
    } catch (error) {
      if (this.question !== question) return false;
      notify(error);
      $("resume").hidden = false;
      return false;
    }
  }

  begin(shown) {
    const [, at] = recall(`place in ${this.key}`);
    this.shown = shown;
    $("board").inert = false;
    this.labels = shown.positions.slice(1).map(({ last }, place) => `${shown.numbers[place]} ${last.vertex}`);
    this.stepper.begin(shown.positions.length);
    this.stepper.go(at);
  }

  update({ chances, mistakes, first, searched }) {
    const { analyses, shown: { positions, numbers, terms, caveat, credit }, stepper } = this;
    const { warning } = this.games[this.place];
    const isDone = analyses.length === positions.length;
    const movesIn = (plies) => new Set(numbers.slice(0, plies).map((each) => parseInt(each))).size;
    const moves = movesIn(positions.length - 1);
    const doing = searched < positions.length ? `Reviewing move ${movesIn(searched)} of ${moves}.` : "Checking the mistakes.";
    const progress = isDone ? `Reviewed ${counted(moves, "move")}. ${credit}` : doing;
    $("progress").textContent = [terms, progress, caveat, warning && `Note that ${warning}.`].filter(Boolean).join(" ");
    this.mistakes = mistakes.map(({ move }) => move);
    const marks = mistakes.map(({ move, played, loss }) => ({ at: move, note: `${played} loses ${loss}` }));
    stepper.plot(chances, undefined, marks.sort((a, b) => a.at - b.at));
    this.listMoves();
    refill($("mistakes"), [mistakes, isDone], () => [0, 1].map((player) => this.mistakesOf(player, mistakes, isDone)));
    if (stepper.at >= first && stepper.at < analyses.length) this.draw(stepper.at);
  }

  mistakesOf(side, mistakes, isDone) {
    const own = mistakes.filter(({ player }) => player === side);
    const cells = (tag, ...texts) => texts.map((text) => html(tag, {}, text));
    const rows = own.map(({ move, number, played, better, loss }) => html(
      "tr",
      { onclick: () => this.jump(move - 1) },
      ...cells("td", html("button", { class: "small" }, `${number} ${played}`), better, loss.replace(" and", ",")),
    ));
    const tally = own.length ? counted(own.length, "mistake") : `no mistake ${isDone ? "was found" : "so far"}`;
    const table = html("table", {}, html("thead", {}, html("tr", {}, ...cells("th", "Played", "Better", "Cost"))), html("tbody", {}, ...rows));
    return html("div", { "data-player": side }, html("h2", {}, `${COLOURS[side]}: ${tally}`), ...(own.length ? [html("div", { class: "scroll" }, table)] : []));
  }

  jump(at) {
    this.stepper.go(at);
    $("board").scrollIntoView({ block: "nearest" });
  }

  draw(at) {
    if (!this.shown) return;
    const [position, next] = this.shown.positions.slice(at);
    const analysis = this.analyses[at];
    keep(`place in ${this.key}`, [this.place, at]);
    this.table.drawReviewed(position, analysis && next ? hints(analysis) : [], { ownership: analysis?.ownership, next: next?.last });
    const following = next ? `Next came ${next.last.vertex}${next.last.vertex === "pass" ? "" : ", marked in orange"}.` : "";
    const ending = !next && position.ending;
    const verdict = ending ? (ending === "checkmate" ? "Checkmate." : `A draw, by ${ending}.`) : analysis ? outlook(analysis) : "";
    $("caption").textContent = [this.stepper.describe(this.shown.positions), verdict, following].join(" ");
    this.listMoves();
  }

  listMoves() {
    listMoves($("recorded"), this.labels, this.stepper.at, (to) => this.jump(to), this.mistakes);
  }
}
