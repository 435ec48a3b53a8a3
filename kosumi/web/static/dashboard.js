// The dashboard: it asks for each run's overview every few seconds, and shows what has changed.

import { Chart } from "./chart.js";
import { $, ask, duration, html, notify, percent, refill, whole } from "./page.js";
import { AXES, eloChart, trendChart, TRENDS } from "./trends.js";
import { Viewer } from "./viewer.js";

const REFRESH_MS = 2000;

const view = { runs: [], chosen: 0, axis: "seconds" };
const viewer = new Viewer();
const elo = new Chart($("elo"));
const charts = TRENDS.map(({ title }) => {
  const box = html("div", { class: "chart" });
  $("charts").append(html("section", { class: "card" }, html("h2", {}, title), box));
  return new Chart(box);
});

function draw() {
  const { runs, chosen } = view;
  const run = runs[chosen];
  // A run with no history knows only its networks' numbers.
  const axes = runs.every((each) => each.has_history || !each.candidates) ? Object.keys(AXES) : ["network"];
  const axis = axes.includes(view.axis) ? view.axis : axes[0];
  document.title = `${run.location} · Kosumi`;
  $("name").textContent = run.location;
  $("title").textContent = run.title;
  $("state").className = `badge ${($("state").textContent = run.state)}`;
  $("sentence").textContent = run.sentence;
  $("runs").hidden = runs.length < 2;
  choices("runs", runs.map(({ location }, place) => [place, location]), "chosen", chosen);
  choices("axes", axes.map((each) => [each, AXES[each].name]), "axis", axis);
  const figures = tiles(run);
  refill($("tiles"), figures, () => figures.map(tile));
  elo.show(eloChart(runs, chosen, axis));
  $("yardsticks").textContent = run.yardsticks.map(describeYardstick).join(" ");
  TRENDS.forEach((trend, place) => charts[place].show(trendChart(trend, runs, chosen, axis)));
  const matches = [...(run.playing ? [run.playing] : []), ...run.matches];
  const none = html("tr", {}, html("td", { colspan: 6, class: "muted" }, "No match has been played yet."));
  refill($("matches"), matches, () => (matches.length ? matches.map(matchRow) : [none]));
  $("revision").textContent = `Recipe, revision ${run.revision}`;
  refill($("recipe"), run.recipe, () => [written(run.recipe)]);
  viewer.follow(chosen, run);
}

function choices(id, options, key, current) {
  refill($(id), options, () => options.map(([value, name]) =>
    html("button", { class: "small", onclick: () => { view[key] = value; draw(); } }, name)));
  options.forEach(([value], place) => $(id).children[place].setAttribute("aria-pressed", value === current));
}

function tiles({ promoted, champion, promotions, candidates, games, positions, steps, spans, actors }) {
  const isRated = promoted.network.at(-1) === champion;
  const error = isRated && champion ? `± ${whole(promoted.error.at(-1))}, ` : "";
  const trained = spans.length ? `in ${duration(spans.at(-1).seconds)}, ` : "";
  return [
    ["Champion's Elo", isRated ? whole(promoted.elo.at(-1)) : "unrated", `${error}network ${champion}`],
    ["Promotions", whole(promotions), `from ${whole(candidates)} candidates`],
    ["Games", whole(games), `${whole(positions)} positions`],
    ["Training steps", whole(steps), `${trained}${actors} ${actors === 1 ? "actor" : "actors"} now`],
  ];
}

const tile = ([name, figure, aside]) =>
  html("div", { class: "card" }, html("p", { class: "muted" }, name), html("p", { class: "figure" }, figure), html("p", { class: "muted" }, aside));

function describeYardstick({ name, games, points, elo, error, bound, trouble }) {
  const standing = elo == null
    ? `${name} has not been met yet.`
    : `${name} is ${bound ?? "at"} ${whole(elo)} ± ${whole(error)}: champions took ${points} of ${games}.`;
  return trouble ? `${standing} Its last game failed: ${trouble}` : standing;
}

function matchRow({ network, opponent, purpose, points, games, verdict }) {
  const watch = async () => {
    $("viewer").scrollIntoView({ behavior: "smooth", block: "nearest" });
    await viewer.list(purpose, network);
  };
  const cell = (text, kind = "") => html("td", { class: kind }, text);
  return html(
    "tr",
    {},
    cell(network),
    cell(opponent),
    cell(purpose === "gate" ? "the gate" : "a rating", "wide-only"),
    html("td", {}, games ? `${points} of ${games}` : "–", html("span", { class: "muted wide-only" }, games ? ` (${percent(points / games)})` : "")),
    cell(verdict ?? "playing", verdict ?? "playing"),
    cell(verdict && games ? html("button", { class: "small", onclick: watch }, "Watch") : ""),
  );
}

const written = (recipe) => Object.entries(recipe)
  .map(([name, section]) => [`[${name}]`, ...Object.entries(section).map(([key, value]) => `${key} = ${JSON.stringify(value)}`)].join("\n"))
  .join("\n\n");

async function refresh() {
  try {
    if (!document.hidden || !view.runs.length) {
      const locations = await ask("runs");
      view.runs = await Promise.all(locations.map((_, place) => ask(`runs/${place}`)));
      view.chosen = Math.min(view.chosen, locations.length - 1);
      draw();
      notify(null);
    }
  } catch (error) {
    notify(error);
  }
  setTimeout(refresh, REFRESH_MS);
}

refresh();
