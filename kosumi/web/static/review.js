// Reviewing a game: each position is analysed in a request of its own, so none takes long.

import { $, ask, COLOURS, firstChances, html, notify, percent } from "./page.js";
import { Stepper } from "./stepper.js";

const LISTED_MISTAKES = 6;
const SMALLEST_COST = 0.03; // of the chance of winning
const COST_OF_A_POINT = 0.005; // which ranks the mistakes of a game that is already decided

export const hints = ({ lines }) => lines.map(({ action, visits, win_rate }, rank) => ({
  action,
  text: Math.round(100 * win_rate),
  weight: Math.min(1, visits / lines[0].visits),
  best: rank === 0,
}));

export const outlook = ({ lead, ...facts }) =>
  `${COLOURS[0]}'s chances: ${percent(firstChances(facts))}.${lead == null ? "" : ` ${COLOURS[+(lead < 0)]} leads by ${Math.abs(lead).toFixed(1)}.`}`;

export class Review {
  /** `table` is the game that knows how to draw a position. */
  constructor(table) {
    Object.assign(this, { table, stepper: new Stepper((at) => this.draw(at)) });
  }

  /** `settings` are the network and the simulations. */
  async open(record, settings) {
    const { game, positions, players, result } = (this.record = record);
    const analyses = (this.analyses = []);
    const [first, second] = players.map((name, side) => name || COLOURS[side]);
    const note = this.table.noteOn(record);
    $("reviewed").textContent = `${first} against ${second}${result ? `: ${result}` : ""}`;
    this.stepper.begin(positions.length);
    try {
      for (;;) {
        const isDone = analyses.length === positions.length;
        $("progress").textContent = `${note} ${isDone ? "Reviewed" : `Reviewing move ${analyses.length} of`} ${game.moves.length}${isDone ? " moves" : ""}.`;
        this.stepper.plot(analyses.map(firstChances));
        this.listMistakes(isDone);
        if (this.stepper.at === analyses.length - 1) this.draw(this.stepper.at);
        if (isDone) return;
        const moves = game.moves.slice(0, analyses.length);
        const mover = game.moves[moves.length]?.[0] ?? positions.at(-1).to_play;
        analyses.push(await ask("analysis", { ...settings, game: { ...game, moves }, mover }));
        if (this.record !== record) return;
      }
    } catch (error) {
      notify(error);
    }
  }

  close() {
    this.record = null;
  }

  listMistakes(isDone) {
    const { positions } = this.record;
    const mistakes = this.analyses.slice(1).map((after, at) => {
      const [before, { last }] = [this.analyses[at], positions[at + 1]];
      const sign = 1 - 2 * last.player;
      const [chances, points] = [sign * (firstChances(before) - firstChances(after)), sign * (before.lead - after.lead) || 0];
      return { at, last, better: before.lines[0], chances, points, cost: chances + COST_OF_A_POINT * points };
    });
    const rows = mistakes
      .filter(({ last, better, cost }) => cost >= SMALLEST_COST && better.action !== last.action)
      .sort((a, b) => b.cost - a.cost)
      .slice(0, LISTED_MISTAKES)
      .map(({ at, last, better, chances, points }) => html(
        "tr",
        {},
        html("td", {}, html("button", { class: "small", onclick: () => this.stepper.go(at) }, at + 1)),
        html("td", {}, `${COLOURS[last.player]} ${last.vertex}`),
        html("td", {}, better.vertex),
        html("td", {}, percent(Math.max(0, chances)), points > 0 ? `, ${points.toFixed(1)} points` : ""),
      ));
    const none = html("tr", {}, html("td", { colspan: 4, class: "muted" }, isDone ? "None was found." : "None so far."));
    $("mistakes").replaceChildren(...(rows.length ? rows : [none]));
  }

  draw(at) {
    const [position, next] = this.record.positions.slice(at);
    const analysis = this.analyses[at];
    this.table.drawReviewed(position, analysis && next ? hints(analysis) : [], analysis);
    const following = next ? `Next came ${next.last.vertex}.` : "";
    $("caption").textContent = [this.stepper.describe(position), analysis ? outlook(analysis) : "", following].join(" ");
  }
}
