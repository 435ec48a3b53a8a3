// The dashboard: it asks for each run's overview every few seconds, and shows what has changed.

import { readAddress, writeAddress } from "./address.js";
import { Chart } from "./chart.js";
import { $, counted, duration, html, look, notify, percent, refill, refillRows, whole } from "./page.js";
import { aboutScale, AXES, colourOfRun, eloChart, trendChart, TRENDS } from "./trends.js";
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
  const run = chosenRun(wanted);
  // A run with no history knows only its networks' numbers.
  const axes = runs.every((each) => each.has_history || !each.candidates) ? Object.keys(AXES) : ["network"];
  const axis = axes.includes(wanted.axis) ? wanted.axis : axes[0];
  document.title = `${run.location} · Kosumi`;
  $("name").textContent = run.location;
  $("title").textContent = run.title;
  if (!training?.has_ended) tell(run.state, run.sentence);
  $("runs").hidden = runs.length < 2;
  choices("runs", runs.map((each) => [each.location, each.location, each.place]), "run", run.location);
  choices("axes", axes.map((each) => [each, AXES[each].name]), "axis", axis);
  for (const label of document.querySelectorAll(".whose")) {
    label.hidden = runs.length < 2;
    refill(label, [run.place, run.location], () => [swatch(run.place), run.location]);
  }
  refillRows($("tiles"), tiles(run), tile);
  refillRows($("assessment"), run.strength?.sentences ?? [], (sentence) => html("span", {}, `${sentence} `));
  elo.show(eloChart(runs, run, axis));
  $("scale").textContent = [aboutScale(run), ...run.yardsticks.map(describeYardstick)].join(" ");
  showLimit(run);
  TRENDS.forEach((trend, place) => charts[place].show(trendChart(trend, runs, run, axis)));
  const matches = [...(run.playing ? [run.playing] : []), ...run.matches];
  refillRows($("matches"), matches.length ? matches : [null], matchRow);
  $("revision").textContent = `Recipe, revision ${run.revision}`;
  refill($("recipe"), run.recipe, () => [written(run.recipe)]);
  viewer.follow(run);
}

/** An address names a run by its id too, as its path may be spelt otherwise, or be another's now. */
function chosenRun(wanted) {
  const alike = runs.filter(({ id }) => !wanted.id || id?.startsWith(wanted.id));
  const found = alike.find(({ location }) => location === wanted.run) ?? (wanted.id || !wanted.run ? alike[0] : null);
  if (found) return found;
  const run = runs.find(({ location }) => location === wanted.run) ?? runs[0];
  const whose = run.location === wanted.run ? `an earlier run at ${wanted.run}` : `the run ${wanted.run ?? wanted.id}`;
  Object.assign($("absent"), { hidden: false, textContent: `This address was for ${whose}, which is not served here. You see ${run.location} instead.` });
  writeAddress({ run: run.location, ...NO_GAME });
  return run;
}

function showLimit({ limit, hosts }) {
  $("pace").hidden = !limit;
  if (!limit) return;
  $("limit").textContent = limit.sentence;
  $("waiting").textContent = `Time spent waiting: ${Object.entries(limit.waiting).map(([role, share]) => `${role} ${percent(share)}`).join(", ")}.`;
  refillRows($("hosts"), hosts, ({ host, actors, positions_per_second: rate }) =>
    html("tr", {}, ...[host || "unnamed", whole(actors), whole(rate)].map((text) => html("td", {}, text))));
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
    $("absent").hidden = true;
    writeAddress({ [key]: value, ...(isAnotherRun && NO_GAME) });
    draw();
  };
  refillRows($(id), options, ([value, name, place]) =>
    html("button", { class: "small", onclick: choose(value) }, ...(place == null ? [] : [swatch(place)]), name));
  options.forEach(([value], place) => $(id).children[place].setAttribute("aria-pressed", value === current));
}

function tiles(run) {
  const { trend, promotions, candidates, games, steps, seconds, actors } = run;
  const gain = trend?.error ? `${trend.gain < 0 ? "" : "+"}${whole(trend.gain)} ± ${whole(trend.error)} Elo` : "No promotion";
  return [
    strengthTile(run),
    trend ? ["Trend", TREND_WORDS[trend.improving], `${gain} in the last doubling of its time`] : ["Trend", "Too early", "It needs a few more matches"],
    ["Promotions", whole(promotions), `from ${counted(candidates, "candidate")}`],
    ["Games", whole(games), `${seconds ? `in ${duration(seconds)}, ` : ""}at step ${whole(steps)}, ${counted(actors, "actor")} now`],
  ];
}

function strengthTile({ strength, has_ladder, promoted, champion }) {
  if (strength) {
    const { bound, network, simulations } = strength;
    const isPlaying = strength.playing_elo != null;
    const figure = isPlaying ? writtenElo(strength.playing_elo, strength.playing_error, bound) : writtenElo(strength.elo, strength.error, bound);
    return ["Strength, in Elo", figure, `network ${network}, ${isPlaying ? "as it plays people" : `at ${counted(simulations, "simulation")}`}`];
  }
  if (has_ladder) return ["Strength, in Elo", "Not measured yet", "A champion must play first"];
  const isRated = promoted.network.at(-1) === champion;
  const error = isRated && champion ? `± ${whole(promoted.error.at(-1))}, ` : "";
  return ["Elo from network 0", isRated ? whole(promoted.elo.at(-1)) : "unrated", `${error}network ${champion}`];
}

/** After a clean sweep, only one end of the interval means anything. */
const writtenElo = (elo, error, bound) =>
  bound ? `${bound} ${whole(bound === "above" ? elo - error : elo + error)}` : `${whole(elo)} ± ${whole(error)}`;

const tile = ([name, figure, aside]) =>
  html("div", { class: "card" }, html("p", { class: "muted" }, name), html("p", { class: "figure" }, figure), html("p", { class: "muted" }, aside));

function describeYardstick({ name, games, points, elo, error, strength, strength_error, bound, trouble }) {
  const figure = strength == null ? `${writtenElo(elo, error, bound)} from network 0` : writtenElo(strength, strength_error, bound);
  const standing = games ? `${name} is ${figure}: champions took ${points} of ${games}.` : `${name} has not been met yet.`;
  return trouble ? `${standing} Its last game failed: ${trouble}` : standing;
}

function matchRow(match) {
  if (!match) return html("tr", {}, html("td", { colspan: 6, class: "muted" }, "No match has been played yet."));
  const { network, opponent, purpose, points, games, verdict, board } = match;
  const watch = async () => {
    if (await viewer.choose({ source: purpose, number: network })) $("board").scrollIntoView({ behavior: "smooth", block: "start" });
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
  training = await look("training");
  const locations = await look("runs");
  const answers = await Promise.allSettled(locations.map((_, place) => look(`runs/${place}`)));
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
    if (!training?.has_ended) notify(error);
  }
  if (training?.has_ended) tell("training finished", ...farewell());
  setTimeout(refresh, REFRESH_MS);
}

$("notice").onclick = () => notify(null);
addEventListener("hashchange", () => runs.length && draw());
refresh();
