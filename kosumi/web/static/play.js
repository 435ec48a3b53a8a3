// The page of `kosumi play`: its settings, and changing between a game and a review.

import { Game } from "./game.js";
import { $, ask, html, notify } from "./page.js";
import { Review } from "./review.js";

const HANDICAP_KOMI = 0.5;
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
  const { name, size, komi, handicaps } = about;
  const [game, review] = [new Game(size, settings), new Review(size)];
  const showGame = (isShown) => {
    $("game").hidden = !($("review").hidden = game.isShown = isShown);
    if (isShown) review.close();
  };
  const newGame = () => {
    const black = handicaps[$("handicap").value] ?? [];
    showGame(true);
    game.begin({ human: +$("colour").value, game: { komi: +$("komi").value, black, to_play: black.length ? 1 : 0, moves: [] } });
  };
  const openRecord = async (file) => {
    const record = await ask("open", file);
    notify(null);
    showGame(false);
    review.open(record, { ...settings(), simulations: Math.max(settings().simulations, FEWEST_REVIEW_SIMULATIONS) });
  };

  document.title = `Play ${name} · Kosumi`;
  $("name").textContent = name === "bundled" ? "The bundled network" : name;
  $("title").textContent = `${size}x${size} Go, counted by area`;
  $("komi").value = komi;
  $("handicap").append(html("option", { value: 0 }, "None"), ...Object.keys(handicaps).map((count) => html("option", { value: count }, `${count} stones`)));
  listNetworks(about);
  $("handicap").onchange = () => { $("komi").value = +$("handicap").value ? HANDICAP_KOMI : komi; };
  $("setup").onsubmit = (event) => {
    event.preventDefault();
    newGame();
    ask("about").then(listNetworks, notify);
  };
  $("open").onclick = () => $("file").click();
  $("file").onchange = () => openRecord($("file").files[0]).catch(notify).finally(() => { $("file").value = ""; });
  $("review-this").onclick = () => game.record().then(openRecord).catch(notify);
  $("save").onclick = () => game.record().then((file) => html("a", { href: URL.createObjectURL(file), download: "kosumi.sgf" }).click(), notify);
  $("back").onclick = () => {
    showGame(true);
    game.draw();
  };

  const saved = JSON.parse(sessionStorage.getItem("game")); // so that a reload loses nothing
  if (saved?.size === size) game.begin(saved);
  else newGame();
}

ask("about").then(start, notify);
