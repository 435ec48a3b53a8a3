// The dashboard: it asks for each run's overview every few seconds, and shows what has changed.

import { readAddress, writeAddress } from "./address.js";
import { Chart } from "./chart.js";
import { $, ask, counted, duration, html, notify, percent, refill, refillRows, whole } from "./page.js";
import { AXES, colourOfRun, eloChart, SCALES, trendChart, TRENDS } from "./trends.js";
import { NO_GAME, Viewer, boardName } from "./viewer.js";

const REFRESH_MS = 2000;
const TREND_WORDS = { true: "Still improving", false: "Not improving", null: "No clear gain" };

let runs = []; // those that can be read, each with its `place` on the command line
let training = null; // what is known of the `kosumi train` that serves this page, if one does
const viewer = new Viewer();
const elo = new Chart($("elo"));
const charts = TRENDS.map(({ title, isAlone }) => {
  const box = html("div", { class: "chart" });
  const whose = isAlone ? [html("p", { class: "whose" })] : [];
  $("charts").append(html("section", { class: "card" }, html("h2", {}, title), ...whose, box));
  return new Chart(box);
});

function draw() {
  const wanted = readAddress();
  const run = runs.find(({ location }) => location === wanted.run) ?? runs[0];
  // A run with no history knows only its networks' numbers.
  const axes = runs.every((each) => each.has_history || !each.candidates) ? Object.keys(AXES) : ["network"];
  const axis = axes.includes(wanted.axis) ? wanted.axis : axes[0];
  const scales = run.strength ? Object.keys(SCALES) : ["own"];
  const scale = scales.includes(wanted.scale) ? wanted.scale : scales[0];
  if (wanted.run && wanted.run !== run.location) writeAddress({ run: run.location, ...NO_GAME });
  document.title = `${run.location} · Kosumi`;
  $("name").textContent = run.location;
  $("title").textContent = run.title;
  if (!training?.has_ended) tell(run.state, run.sentence);
  $("runs").hidden = runs.length < 2;
  $("scales").hidden = scales.length < 2;
  choices("runs", runs.map((each) => [each.location, each.location, each.place]), "run", run.location);
  choices("axes", axes.map((each) => [each, AXES[each].name]), "axis", axis);
  choices("scales", scales.map((each) => [each, SCALES[each].name]), "scale", scale);
  for (const label of document.querySelectorAll(".whose")) {
    label.hidden = runs.length < 2;
    refill(label, [run.place, run.location], () => [swatch(run.place), run.location]);
  }
  refillRows($("tiles"), tiles(run), tile);
  refillRows($("assessment"), run.strength?.sentences ?? [], (sentence) => html("span", {}, `${sentence} `));
  elo.show(eloChart(runs, run, axis, scale));
  $("scale").textContent = [SCALES[scale].about, ...run.yardsticks.map(describeYardstick)].join(" ");
  TRENDS.forEach((trend, place) => charts[place].show(trendChart(trend, runs, run, axis)));
  const matches = [...(run.playing ? [run.playing] : []), ...run.matches];
  refillRows($("matches"), matches.length ? matches : [null], matchRow);
  $("revision").textContent = `Recipe, revision ${run.revision}`;
  refill($("recipe"), run.recipe, () => [written(run.recipe)]);
  viewer.follow(run);
}

function tell(state, ...sentence) {
  $("state").className = `badge ${state.split(" ").at(-1)}`;
  $("state").textContent = state;
  refill($("sentence"), [state, sentence], () => sentence.map((part, at) => (at % 2 ? html("code", {}, part) : part)));
}

function swatch(place) {
  const sample = html("i", { class: "swatch" });
  sample.style.background = `var(--${colourOfRun(place)})`;
  return sample;
}

function choices(id, options, key, current) {
  const choose = (value) => () => {
    const isAnotherRun = key === "run" && value !== $("name").textContent;
    writeAddress({ [key]: value, ...(isAnotherRun && NO_GAME) });
    draw();
  };
  refillRows($(id), options, ([value, name, place]) =>
    html("button", { class: "small", onclick: choose(value) }, ...(place == null ? [] : [swatch(place)]), name));
  options.forEach(([value], place) => $(id).children[place].setAttribute("aria-pressed", value === current));
}

function tiles(run) {
  const { trend, promotions, candidates, games, steps, spans, actors } = run;
  const gain = trend?.error ? `${trend.gain < 0 ? "" : "+"}${whole(trend.gain)} ± ${whole(trend.error)} Elo` : "No promotion";
  return [
    strengthTile(run),
    trend ? ["Trend", TREND_WORDS[trend.improving], `${gain} since network ${trend.start}`] : ["Trend", "Too early", "It needs a few more matches"],
    ["Promotions", whole(promotions), `from ${counted(candidates, "candidate")}`],
    ["Games", whole(games), `${counted(steps, "step")}${spans.length ? ` in ${duration(spans.at(-1).seconds)}` : ""}, ${counted(actors, "actor")} now`],
  ];
}

function strengthTile({ strength, promoted, champion }) {
  if (strength) {
    const { elo, error, bound, network, simulations } = strength;
    const figure = bound ? `${bound} ${whole(elo)}` : `${whole(elo)} ± ${whole(error)}`;
    return ["Strength, in Elo", figure, `network ${network}, at ${counted(simulations, "simulation")}`];
  }
  const isRated = promoted.network.at(-1) === champion;
  const error = isRated && champion ? `± ${whole(promoted.error.at(-1))}, ` : "";
  return ["Elo from network 0", isRated ? whole(promoted.elo.at(-1)) : "unrated", `${error}network ${champion}`];
}

const tile = ([name, figure, aside]) =>
  html("div", { class: "card" }, html("p", { class: "muted" }, name), html("p", { class: "figure" }, figure), html("p", { class: "muted" }, aside));

function describeYardstick({ name, games, points, elo, error, bound, trouble }) {
  const standing = elo == null
    ? `${name} has not been met yet.`
    : `${name} is ${bound ?? "at"} ${whole(elo)} ± ${whole(error)} from network 0: champions took ${points} of ${games}.`;
  return trouble ? `${standing} Its last game failed: ${trouble}` : standing;
}

function matchRow(match) {
  if (!match) return html("tr", {}, html("td", { colspan: 6, class: "muted" }, "No match has been played yet."));
  const { network, opponent, purpose, points, games, verdict, board } = match;
  const watch = async () => {
    await viewer.show({ source: purpose, number: network });
    $("board").scrollIntoView({ behavior: "smooth", block: "start" });
  };
  const cell = (text, kind = "") => html("td", { class: kind }, text);
  return html(
    "tr",
    {},
    cell(network),
    cell(board ? `${opponent}, on ${boardName(board)}` : opponent),
    cell(purpose === "gate" ? "the gate" : "a rating", "wide-only"),
    html("td", {}, games ? `${points} of ${games}` : "–", html("span", { class: "muted wide-only" }, games ? ` (${percent(points / games)})` : "")),
    cell(verdict ?? "playing", verdict ?? "playing"),
    cell(verdict && games ? html("button", { class: "small", onclick: watch }, "Watch") : ""),
  );
}

const written = (recipe) => Object.entries(recipe)
  .map(([name, section]) => [`[${name}]`, ...Object.entries(section).map(([key, value]) => `${key} = ${JSON.stringify(value)}`)].join("\n"))
  .join("\n\n");

/** A run that cannot be read is named, and leaves the others. */
async function read() {
  training = await ask("training");
  const locations = await ask("runs");
  const answers = await Promise.allSettled(locations.map((_, place) => ask(`runs/${place}`)));
  const failures = answers.flatMap(({ reason }) => reason ?? []);
  const outage = failures.find(({ status }) => !status);
  if (outage) throw outage;
  runs = answers.flatMap(({ value }, place) => (value ? [{ ...value, place }] : []));
  $("shown").hidden = !runs.length;
  if (runs.length) draw();
  else tell("no run", "This page will show it when it can be read.");
  notify(failures.length ? { message: failures.map(({ message }) => message).join(" ") } : null);
}

const farewell = () => ["This page no longer updates. To look again, run ", training.command];

async function refresh() {
  try {
    if (!document.hidden || !runs.length || training) await read();
  } catch (error) {
    // A hidden page is woken too seldom to be sure of hearing that the training has ended.
    if (training && !error.status) tell("training finished, or out of reach", ...farewell());
    notify(training && !error.status ? null : error);
  }
  if (training?.has_ended) tell("training finished", ...farewell());
  setTimeout(refresh, REFRESH_MS);
}

addEventListener("hashchange", () => runs.length && draw());
refresh();
