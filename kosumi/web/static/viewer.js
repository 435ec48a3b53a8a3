// The dashboard's game viewer, for self-play and for matches.

import { drawBoard } from "./board.js";
import { drawChessboard, squaresOf } from "./chessboard.js";
import { $, ask, COLOURS, firstChances, html, percent, setSides } from "./page.js";
import { Stepper } from "./stepper.js";

/** For each game: the name of its files, an empty board, and a position with the search's marks. */
const GAMES = {
  go: {
    format: "SGF",
    empty: ({ size }) => drawBoard($("board"), size, { stones: ".".repeat(size ** 2) }),
    draw: (position, marks, { size }) => drawBoard($("board"), size, position, { marks }),
  },
  chess: {
    format: "PGN",
    empty: () => drawChessboard($("board"), { men: ".".repeat(64) }),
    draw: (position, marks, game) => drawChessboard($("board"), position, {
      arrows: marks.map((mark) => ({ ...mark, squares: squaresOf(mark.action, position.to_play, game) })),
    }),
  },
};
const OTHER_GAME = {
  format: "JSON",
  empty: () => $("board").replaceChildren(html("p", { class: "muted" }, "This page has no board for this game. Moves are shown by their numbers.")),
  draw() { this.empty(); },
};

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
  follow(run, { shards, games, recipe, sides }) {
    $("shard").max = Math.max(0, shards - 1);
    if (run === this.run && (this.hasListed || !games)) return;
    Object.assign(this, { run, settings: recipe.game, look: GAMES[recipe.game.name] ?? OTHER_GAME, hasListed: games > 0 });
    setSides(sides);
    $("download").textContent = `Download ${this.look.format}`;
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
    $("games").replaceChildren(...found.games.map(({ players: [first, second], result, moves }, place) => {
      const who = isMatch ? `${first} (${COLOURS[0]}) against ${second}` : first;
      return html("option", { value: place }, `${written(result)} in ${moves} moves: ${who}`);
    }));
    $("games").hidden = false;
    await this.open(0);
  }

  async open(place) {
    const game = await this.fetched(`${this.path}/${place}`);
    if (!game) return;
    this.game = game;
    Object.assign($("download"), { href: `api/${this.path}/${place}/file`, hidden: false });
    this.stepper.begin(game.positions.length);
    this.stepper.plot(game.positions.map(firstChances));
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
    this.look.empty(this.settings);
  }

  draw(at) {
    if (!this.game) return;
    const { size, komi, positions, result } = this.game;
    const { shares } = positions[at];
    const next = positions[at + 1]?.last.action;
    const marks = shares.map(([action, share]) => ({ action, text: Math.round(100 * share), weight: share, best: action === next }));
    this.look.draw(positions[at], marks, this.game);
    const passing = shares.find(([action]) => action === size * size);
    $("caption").textContent = [
      this.stepper.describe(positions[at]),
      next === undefined ? `Result: ${written(result)}${komi == null ? "" : `, with komi ${komi}`}.` : `${COLOURS[0]}'s chances: ${percent(firstChances(positions[at]))}.`,
      passing ? `A pass has a share of ${percent(passing[1])}.` : "",
    ].join(" ");
  }
}

const written = (result) => (["0", "1/2-1/2"].includes(result) ? "A draw" : result);
