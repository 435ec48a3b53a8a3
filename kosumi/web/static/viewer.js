// The dashboard's game viewer, for self-play and for matches.

import { readAddress, writeAddress } from "./address.js";
import { drawBoard } from "./board.js";
import { drawChessboard, squaresOf } from "./chessboard.js";
import { drawGrid } from "./grid.js";
import { $, COLOURS, counted, firstChances, html, look, notify, percent, refill, setSides } from "./page.js";
import { Stepper } from "./stepper.js";
import { colourOfRun } from "./trends.js";

export const NO_GAME = { id: null, games: null, game: null, move: null }; // as an address has it

/** For each game: the name of its files, what its marks mean, an empty board, and a position with the search's marks. */
const GAMES = {
  go: {
    format: "SGF",
    key: "Circles give the search's shares of the next move, in per cent: green for the one that was played, blue for the others. A red ring is the last move, and ? a stone that was placed at random.",
    empty: ({ size }) => drawBoard($("board"), size, { stones: ".".repeat(size ** 2) }),
    draw: (position, marks, { size }, random) => drawBoard($("board"), size, position, { marks, random }),
  },
  chess: {
    format: "PGN",
    key: "Arrows give the search's shares of the next move, in per cent: green for the one that was played, blue for the others. The last move's squares are yellow.",
    empty: () => drawChessboard($("board"), { men: ".".repeat(64) }),
    draw: (position, marks, game) => drawChessboard($("board"), position, {
      arrows: marks.map((mark) => ({ ...mark, squares: squaresOf(mark.action, position.to_play, game) })),
    }),
  },
};
const OTHER_GAME = {
  format: "JSON",
  key: "Circles give the search's shares of the next move, in per cent: green for the one that was played, blue for the others. A red ring is the last move.",
  empty: () => $("board").replaceChildren(),
  draw: (position, marks, { grid }) => (grid
    ? drawGrid($("board"), grid, position, { marks })
    : $("board").replaceChildren(html("p", { class: "muted" }, "Drawing this game would run its code. To see the board and the chances, name its class with --allow."))),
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
    $("games").onchange = () => this.choose({ ...this.wanted, place: +$("games").value, move: 0 });
    $("shard").onchange = () => this.choose({ source: "self-play", number: +$("shard").value });
    $("newest").onclick = () => this.choose({ source: "self-play", number: +$("shard").max });
  }

  /** Take in a run's news, and the address. A game that is being looked at stays. */
  follow({ id, place, location, shards, games, recipe, sides }) {
    $("shard").max = Math.max(0, shards - 1);
    if (id !== this.id || place !== this.run) {
      const style = GAMES[recipe.game.name] ?? OTHER_GAME;
      Object.assign(this, { id, location, style, run: place, settings: recipe.game, wanted: null, isChosen: false });
      this.isMixed = [recipe.game, ...(recipe.growth?.stages ?? [])].some(({ mix }) => Object.keys(mix ?? {}).length);
      this.asked++;
      setSides(sides);
      $("download").textContent = `Download ${style.format}`;
      $("key").textContent = style.key;
      this.clear("The first games will appear here.");
    }
    const asked = wantedBy(readAddress());
    if (asked && JSON.stringify(asked) !== JSON.stringify(this.wanted)) this.open(asked);
    else if (this.wanted ? this.mayRecover : games) this.show(this.wanted ?? { source: "self-play", number: shards - 1 });
  }

  /** Show the game that an address names, and bring it into view. */
  async open(wanted) {
    const isReload = !this.wanted && performance.getEntriesByType("navigation")[0]?.type === "reload";
    await this.choose(wanted);
    if (!isReload) requestAnimationFrame(() => $("board").scrollIntoView({ block: "start" }));
  }

  /** The address names only a game that someone has chosen, or stepped through. */
  choose(wanted) {
    this.isChosen = true;
    return this.show(wanted);
  }

  /** Show a move of a game, which has a `place` among those of a shard or of a match. Say if it could. */
  async show({ source, number, place = 0, move = 0 }) {
    if (!this.style) return false; // no run has been heard of yet
    const [asked, isMatch] = [++this.asked, source !== "self-play"];
    if (this.game) this.onShow = { game: this.game, wanted: this.wanted };
    Object.assign(this, { game: null, mayRecover: false });
    this.want({ source, number, place, move });
    try {
      const found = await look(`runs/${this.run}/${source}/${number}`);
      const path = `runs/${this.run}/${source}/${found.number}/${place}`;
      const game = found.games.length && (await look(path));
      if (asked !== this.asked) return false;
      this.want({ ...this.wanted, number: found.number });
      if (!isMatch) $("shard").value = found.number;
      $("source").textContent = isMatch ? `The ${source} match of network ${number}` : "Self-play games";
      if (!game) {
        this.clear(NO_GAMES[source]);
        return true;
      }
      refill($("games"), [isMatch, found.games], () => found.games.map((each, at) => option(each, at, this.isMixed)));
      Object.assign($("games"), { value: place, hidden: false });
      Object.assign($("download"), { href: `api/${path}/file`, hidden: false });
      $("players").textContent = isMatch ? `${game.players[0]} (${COLOURS[0]}) against ${game.players[1]}` : game.players[0];
      this.game = game;
      this.stepper.begin(game.positions.length, move);
      this.stepper.plot(game.positions.map((each) => firstChances(each) ?? null), colourOfRun(this.run));
      return true;
    } catch (error) {
      if (asked === this.asked) this.fail(error);
      return false;
    }
  }

  /** If the server is gone, the game on show is the only one to be had, so it stays. */
  fail(error) {
    if (error.status || !this.onShow) {
      this.clear(error.message);
      this.mayRecover = !(error.status < 500);
      return;
    }
    this.game = this.onShow.game;
    this.want(this.onShow.wanted);
    $("games").value = this.wanted.place;
    notify(error);
  }

  want(wanted) {
    const { source, number, place, move } = (this.wanted = wanted);
    if (this.isChosen) writeAddress({ run: this.location, id: this.id?.slice(0, 8), games: `${source}-${number}`, game: place + 1, move });
  }

  clear(reason) {
    this.onShow = null;
    $("players").textContent = "";
    this.game = null;
    $("games").hidden = $("download").hidden = true;
    this.stepper.begin(1);
    this.stepper.plot([]);
    $("caption").textContent = reason;
    this.style.empty(this.settings);
  }

  draw(at) {
    if (!this.game) return;
    this.isChosen ||= at !== this.wanted.move;
    this.want({ ...this.wanted, move: at });
    const { size, komi, positions, result, random_moves: opening } = this.game;
    const shares = at < opening ? [] : positions[at].shares;
    const next = positions[at + 1]?.last.action;
    const marks = shares.map(([action, share]) => ({ action, text: Math.round(100 * share), weight: share, best: action === next }));
    const random = positions.slice(1, Math.min(at, opening) + 1).map(({ last }) => last.action)
      .filter((action) => !positions.slice(opening + 1, at + 1).some(({ last }) => last.action === action));
    this.style.draw(positions[at], marks, this.game, random);
    const passing = shares.find(([action, share]) => action === size * size && share >= 0.01);
    const chances = firstChances(positions[at]);
    const outlook = chances == null ? "" : `${COLOURS[0]}'s chances: ${percent(chances)}.`;
    $("caption").textContent = [
      this.stepper.describe(positions),
      opening && at <= opening ? `A match's first ${counted(opening, "move")} ${opening > 1 ? "are" : "is"} random.` : "",
      next === undefined ? `Result: ${written(result)}${komi == null ? "" : `, with komi ${komi}`}.` : outlook,
      passing ? `A pass has a share of ${percent(passing[1])}.` : "",
    ].join(" ");
  }
}

/** Read the game that an address names, if it names one. */
function wantedBy({ games = "", game, move }) {
  const [, source, number] = games.match(/^(self-play|gate|rating)-(\d{1,11})$/) ?? [];
  const count = (text) => Math.max(0, parseInt(text, 10) || 0);
  return source && { source, number: +number, place: Math.max(0, count(game) - 1), move: count(move) };
}

const option = ({ result, moves, rules }, place, isMixed) =>
  html("option", { value: place }, `${isMixed ? `${boardName(rules)}, ` : ""}${written(result)} in ${moves} moves`);

const written = (result) => (["0", "1/2-1/2"].includes(result) ? "A draw" : result);

export const boardName = (rules) => rules.replace(/^go-/, "");
