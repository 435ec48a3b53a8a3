// The dashboard's game viewer, for self-play and for matches.

import { drawBoard } from "./board.js";
import { $, ask, html, percent } from "./page.js";
import { Stepper } from "./stepper.js";

const NO_GAMES = {
  "self-play": "No self-play games are stored from this point of the run.",
  gate: "No games of this match were kept.",
  rating: "No games of this match were kept.",
};

export class Viewer {
  constructor() {
    this.stepper = new Stepper((at) => this.draw(at));
    this.asked = 0; // so that a slow answer cannot replace a later one
    $("games").onchange = () => this.open(+$("games").value);
    $("shard").onchange = () => this.list("self-play", +$("shard").value);
    $("newest").onclick = () => this.list("self-play", +$("shard").max);
  }

  /** Take in a run's news. A game that is being looked at stays. */
  follow(run, { shards, games, recipe }) {
    $("shard").max = Math.max(0, shards - 1);
    if (run === this.run && (this.hasListed || !games)) return;
    Object.assign(this, { run, size: recipe.game.size, hasListed: games > 0 });
    this.clear("The first games will appear here.");
    if (games) this.list("self-play", shards - 1);
  }

  async list(source, number) {
    const found = await this.fetched(`runs/${this.run}/${source}/${number}`);
    if (!found) return;
    this.path = `runs/${this.run}/${source}/${found.number}`;
    const isMatch = source !== "self-play";
    if (!isMatch) $("shard").value = found.number;
    $("source").textContent = isMatch ? `The ${source} match of network ${number}` : "Self-play games";
    if (!found.games.length) return this.clear(NO_GAMES[source]);
    $("games").replaceChildren(...found.games.map(({ players: [black, white], result, moves }, place) => {
      const who = isMatch ? `${black} (Black) against ${white}` : black;
      return html("option", { value: place }, `${written(result)} in ${moves} moves: ${who}`);
    }));
    $("games").hidden = false;
    await this.open(0);
  }

  async open(place) {
    const game = await this.fetched(`${this.path}/${place}`);
    if (!game) return;
    this.game = game;
    Object.assign($("download"), { href: `api/${this.path}/${place}/sgf`, hidden: false });
    this.stepper.begin(game.positions.length);
    this.stepper.plot(game.positions.map(({ black }) => black));
  }

  async fetched(path) {
    const asked = ++this.asked;
    const answer = await ask(path).catch((error) => asked === this.asked && this.clear(error.message));
    return asked === this.asked && answer;
  }

  clear(reason) {
    this.game = null;
    $("games").hidden = $("download").hidden = true;
    this.stepper.begin(1);
    this.stepper.plot([]);
    $("caption").textContent = reason;
    drawBoard($("board"), this.size, { stones: ".".repeat(this.size ** 2) });
  }

  draw(at) {
    if (!this.game) return;
    const { size, komi, positions, result } = this.game;
    const { shares, black } = positions[at];
    const next = positions[at + 1]?.last.action;
    const marks = shares.map(([action, share]) => ({ action, text: Math.round(100 * share), weight: share, best: action === next }));
    drawBoard($("board"), size, positions[at], { marks });
    const passing = shares.find(([action]) => action === size * size);
    $("caption").textContent = [
      this.stepper.describe(positions[at]),
      next === undefined ? `Result: ${written(result)}, with komi ${komi}.` : `Black's chances: ${percent(black)}.`,
      passing ? `A pass has a share of ${percent(passing[1])}.` : "",
    ].join(" ");
  }
}

const written = (result) => (result === "0" ? "A draw" : result);
