// Reviewing a game. The server does a little more at each request, and this shows how far it is.

import { listMoves } from "./moves.js";
import { $, ask, COLOURS, counted, firstChances, html, keep, notify, percent, recall, refill, request, saveAs } from "./page.js";
import { Stepper } from "./stepper.js";

const LISTED_MISTAKES = 5; // for each player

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
    $("save-review").onclick = () => request("reviewed", this.question)
      .then((answer) => answer.blob())
      .then((file) => saveAs(file, `kosumi-review${table.about.suffix}`), notify);
  }

  /** `settings` are the network, the simulations, and the rules for a game that names none. */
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

  close() {
    this.question = this.shown = null;
    keep(this.key, null);
  }

  choose(place, at) {
    Object.assign(this, { place, shown: null, analyses: [], question: { ...this.settings, record: this.games[place].record } });
    keep(`place in ${this.key}`, [place, at]);
    this.table.beginReview?.(this.games[place]);
    $("collection").value = place;
    $("title").textContent = this.games[place].title;
    $("reviewed").textContent = titleOf(this.games[place]);
    $("progress").textContent = "Getting ready.";
    $("mistakes").replaceChildren();
    $("mistakes").shown = null;
    this.follow();
  }

  async follow() {
    const { question, analyses } = this;
    $("resume").hidden = $("save-review").disabled = true;
    notify(null);
    try {
      while (analyses.length !== this.shown?.positions.length) {
        const answer = await ask("review", { ...question, known: this.shown ? analyses.length : null });
        if (this.question !== question) return;
        analyses.splice(answer.first, Infinity, ...answer.analyses);
        if (!this.shown) this.begin(answer);
        this.update(answer);
      }
      $("save-review").disabled = false;
    } catch (error) {
      if (this.question !== question) return;
      notify(error);
      $("resume").hidden = false;
    }
  }

  begin(shown) {
    const [, at] = recall(`place in ${this.key}`);
    this.shown = shown;
    this.labels = shown.positions.slice(1).map(({ last }, place) => `${shown.numbers[place]} ${last.vertex}`);
    this.stepper.begin(shown.positions.length);
    this.stepper.go(at);
  }

  update({ chances, mistakes, first }) {
    const { analyses, shown: { positions, numbers, terms, caveat }, stepper } = this;
    const { warning } = this.games[this.place];
    const isDone = analyses.length === positions.length;
    const movesIn = (plies) => new Set(numbers.slice(0, plies).map((each) => parseInt(each))).size;
    const moves = movesIn(positions.length - 1);
    const progress = isDone ? `Reviewed ${counted(moves, "move")}.` : `Reviewing move ${movesIn(analyses.length)} of ${moves}.`;
    $("progress").textContent = [terms, progress, caveat, warning && `Note that ${warning}.`].filter(Boolean).join(" ");
    stepper.plot(chances);
    refill($("mistakes"), [mistakes, isDone], () => [0, 1].map((player) => this.mistakesOf(player, mistakes, isDone)));
    if (stepper.at >= first && stepper.at < analyses.length) this.draw(stepper.at);
  }

  mistakesOf(side, mistakes, isDone) {
    const own = mistakes.filter(({ player }) => player === side);
    const cells = (tag, ...texts) => texts.map((text) => html(tag, {}, text));
    const rows = own.slice(0, LISTED_MISTAKES).map(({ move, number, played, better, loss }) => html(
      "tr",
      { onclick: () => this.jump(move - 1) },
      ...cells("td", html("button", { class: "small" }, `${number} ${played}`), better, loss.replace(" and", ",")),
    ));
    const tally = own.length ? counted(own.length, "mistake") : `no mistake ${isDone ? "was found" : "so far"}`;
    const table = html("table", {}, html("thead", {}, html("tr", {}, ...cells("th", "Played", "Better", "Cost"))), html("tbody", {}, ...rows));
    return html("div", { "data-player": side }, html("h2", {}, `${COLOURS[side]}: ${tally}`), ...(own.length ? [table] : []));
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
    listMoves($("recorded"), this.labels, at, (to) => this.jump(to));
  }
}
