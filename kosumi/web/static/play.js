// The page of `kosumi play`: its settings, and changing between a game and a review.

import { ChessGame } from "./chess-game.js";
import { GoGame } from "./go-game.js";
import { $, ask, html, notify, setSides } from "./page.js";
import { Review } from "./review.js";

const FEWEST_REVIEW_SIMULATIONS = 100;

function settings() {
  const network = $("network").value;
  return { network: network ? +network : null, simulations: +$("strength").value };
}

function listNetworks({ networks, champions, network }) {
  const chosen = $("network").value || network;
  const group = (label, numbers) => html("optgroup", { label }, ...numbers.toReversed().map((each) => html("option", {}, each)));
  $("network-field").hidden = !networks.length;
  $("network").replaceChildren(
    group("Champions", networks.filter((each) => champions.includes(each))),
    group("Other candidates", networks.filter((each) => !champions.includes(each))),
  );
  $("network").value = chosen;
}

function start(about) {
  const { name, rules, sides, suffix } = about;
  const [kind, Table] = rules === "chess" ? ["chess", ChessGame] : ["go", GoGame];
  setSides(sides);
  for (const node of document.querySelectorAll("[data-game]")) {
    for (const part of [node, ...node.querySelectorAll("input")]) part.disabled = node.dataset.game !== kind;
    node.hidden = node.disabled;
  }
  for (const node of document.querySelectorAll(".format")) node.textContent = suffix.slice(1).toUpperCase();
  $("file").accept = suffix;
  const game = new Table(about, settings);
  const review = new Review(game);
  const showGame = (isShown) => {
    $("game").hidden = !($("review").hidden = game.isShown = isShown);
    if (isShown) review.close();
  };
  const newGame = () => {
    showGame(true);
    game.begin({ human: +$("colour").value, game: game.setup() });
  };
  const openRecord = async (file) => {
    const record = await ask("open", file);
    notify(null);
    showGame(false);
    review.open(record, { ...settings(), simulations: Math.max(settings().simulations, FEWEST_REVIEW_SIMULATIONS) });
  };

  document.title = `Play ${name} · Kosumi`;
  $("name").textContent = name === "bundled" ? "The bundled network" : name;
  $("title").textContent = game.title;
  listNetworks(about);
  $("setup").onsubmit = (event) => {
    event.preventDefault();
    newGame();
    ask("about").then(listNetworks, notify);
  };
  $("open").onclick = () => $("file").click();
  $("file").onchange = () => openRecord($("file").files[0]).catch(notify).finally(() => { $("file").value = ""; });
  $("review-this").onclick = () => game.record().then(openRecord).catch(notify);
  $("save").onclick = () => game.record().then((file) => html("a", { href: URL.createObjectURL(file), download: `kosumi${suffix}` }).click(), notify);
  $("back").onclick = () => {
    showGame(true);
    game.draw();
  };

  const saved = JSON.parse(sessionStorage.getItem("game")); // so that a reload loses nothing
  if (saved && saved.size === about.size) game.begin(saved); // chess has none
  else newGame();
}

ask("about").then(start, notify);
