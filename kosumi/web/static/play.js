// The page of `kosumi play`: its settings, and changing between a game and a review.

import { ChessGame } from "./chess-game.js";
import { GoGame } from "./go-game.js";
import { GridGame } from "./grid-game.js";
import { $, ask, html, keep, notify, recall, saveAs, setSides } from "./page.js";
import { Review } from "./review.js";

const FIELDS = ["size", "rules", "colour", "handicap", "komi", "strength", "fen", "network"]; // each may reset those after it

function settings() {
  const [network, level] = [$("network").value, $("strength").selectedOptions[0]];
  return { network: network ? +network : null, simulations: +level.value || 1, temperature: +(level.dataset.temperature ?? 0) };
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

function keepForm(key) {
  for (const [id, value] of Object.entries(recall(key) ?? recall(key, localStorage) ?? {})) {
    if ($(id).options && ![...$(id).options].some((option) => option.value === value)) continue;
    $(id).value = value;
    $(id).onchange?.();
  }
  const save = () => {
    const { network, ...lasting } = Object.fromEntries(FIELDS.map((id) => [id, $(id).value]));
    keep(key, { ...lasting, network });
    keep(key, lasting, localStorage); // a new tab plays the newest champion
  };
  for (const event of ["input", "change"]) $("setup").addEventListener(event, save);
}

function start(about) {
  const { name, rules, sides, suffix } = about;
  const [kind, Table] = about.grid ? ["grid", GridGame] : rules === "chess" ? ["chess", ChessGame] : ["go", GoGame];
  setSides(sides);
  for (const node of document.querySelectorAll("[data-game]")) {
    for (const part of [node, ...node.querySelectorAll("input")]) part.disabled = node.dataset.game !== kind;
    node.hidden = node.disabled;
  }
  for (const node of document.querySelectorAll(".format")) node.textContent = suffix.slice(1).toUpperCase();
  const game = new Table(about, settings);
  const review = new Review(game, `review of ${kind}`);
  const showGame = (isShown) => {
    $("game").hidden = !($("review").hidden = game.isShown = isShown);
    if (isShown) review.hide();
    $("board").scrollIntoView({ block: "nearest" });
  };
  // A review has its own entry in the browser's history, so that Back returns to the game.
  const followHistory = () => {
    showGame(!(history.state?.isReview && review.restore()));
    game.draw();
  };
  const closeReview = () => {
    review.discard();
    showGame(true);
    if (history.state?.isReview) history.back();
  };
  const openFile = async (file, fileName) => {
    const opened = await ask(`open?name=${encodeURIComponent(fileName.slice(-100))}`, file);
    if (!history.state?.isReview) history.pushState({ isReview: true }, "");
    showGame(false);
    keep("flipped review", false);
    review.open(opened, { rules: $("rules").value || null });
  };

  document.title = `Play ${name} · Kosumi`;
  $("name").textContent = ["bundled", "bundled-chess"].includes(name) ? "The bundled network" : name;
  listNetworks(about);
  keepForm(`form for ${name}`);
  $("notice").onclick = () => notify(null);
  $("setup").onsubmit = async (event) => {
    event.preventDefault();
    const next = { human: +$("colour").value, game: game.setup() };
    if (!(await game.accepts(next.game))) return;
    closeReview();
    game.replace(next);
    ask("about").then(listNetworks, notify);
  };
  $("open").onclick = () => $("file").click();
  $("file").onchange = () => openFile($("file").files[0], $("file").files[0].name).catch(notify).finally(() => { $("file").value = ""; });
  $("review-this").onclick = () => game.record().then((file) => openFile(file, suffix)).catch(notify);
  $("save").onclick = () => game.record().then((file) => saveAs(file, `kosumi${suffix}`), notify);
  $("back").onclick = () => {
    closeReview();
    game.draw();
  };
  addEventListener("popstate", followHistory);

  game.begin(game.stored("game") ?? { human: +$("colour").value, game: game.setup() });
  if (history.state?.isReview) followHistory();
}

ask("about").then(start, notify);
