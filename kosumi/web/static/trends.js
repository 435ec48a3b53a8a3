// What each of the dashboard's charts shows. The chosen run is drawn in full, and others over it.

import { compact, duration, percent, whole } from "./page.js";

const CLOCK_STEPS = [1, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400, 172800, 604800, 2592000, 31536000];
const WHOLE_STEPS = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();
const [SERIES_COLOURS, TERM_COLOURS] = [6, 4];

export const AXES = {
  seconds: { name: "Time", writeX: duration, stepsX: CLOCK_STEPS },
  games: { name: "Games", writeX: compact, stepsX: WHOLE_STEPS },
  steps: { name: "Steps", writeX: compact, stepsX: WHOLE_STEPS },
  network: { name: "Networks", writeX: compact, stepsX: WHOLE_STEPS },
};

export function aboutScale({ has_ladder, strength }) {
  if (!has_ladder) return "With no ladder, ratings come from the run's own matches, with its first network at 0, so they do not compare with another run's. The band is the 95% interval of that distance, and neighbours are known far better than it suggests.";
  const how = strength?.playing_elo == null ? "" : " Each is shown as it would play a person.";
  return `Champions are measured against a ladder of reference players, so any two runs on this board compare.${how} The band is the 95% interval, and the line is open where many champions were not measured.`;
}

export const colourOfRun = (place) => `series-${place % SERIES_COLOURS}`;
const colourOfTerm = (place) => `term-${place % TERM_COLOURS}`; // which no run has
const changesOf = ({ changes }, axis) => changes.map((change) => ({ label: change.label, note: change.note, x: change[axis] }));
const decimals = (value) => value.toFixed(2);

/** Each line is a label, a way to read a span, and its look. Other runs show only the first. */
export const TRENDS = [
  {
    title: "Total loss",
    writeY: decimals,
    lines: () => [
      ["Training", (span) => span.losses.total],
      ["Held out", (span) => span.held_out_losses.total, { dashed: true }],
    ],
  },
  {
    title: "Each loss; held out in dashes",
    writeY: decimals,
    fromZero: true,
    isAlone: true,
    lines: ({ spans }) => Object.keys(spans.at(-1)?.losses ?? {}).filter((term) => term !== "total").flatMap((term, place) => [
      [term, (span) => span.losses[term], { colour: colourOfTerm(place) }],
      [`${term}, held out`, (span) => span.held_out_losses[term], { isUnlisted: true, colour: colourOfTerm(place), dashed: true }],
    ]),
  },
  { title: "Positions played a second", fromZero: true, lines: () => [["", (span) => span.positions_rate]] },
  { title: "Training steps a second", fromZero: true, lines: () => [["", (span) => span.steps_rate]] },
  { title: "Actors connected", fromZero: true, stepsY: WHOLE_STEPS, lines: () => [["", (span) => span.actors]] },
  { title: "Moves in a game", fromZero: true, lines: () => [["", (span) => span.game_length]] },
  {
    title: "Wins by colour",
    writeY: percent,
    rangeY: [0, 1],
    isAlone: true,
    lines: ({ sides }) => [
      ...sides.map((side, player) => [side, (span) => span.outcomes[2 * player], { colour: ["White", "Second"].includes(side) ? "white-wins" : "black-wins" }]),
      ["Draws", (span) => span.outcomes[1], { colour: colourOfTerm(1), dashed: true }],
    ],
  },
  {
    title: "False resignations",
    writeY: (share) => `${+(100 * share).toFixed(1)}%`,
    fromZero: true,
    empty: "There are too few games yet to set a threshold for resigning.",
    lines: ({ recipe }) => [[recipe.actor.resign ? "" : "If it resigned, which this recipe does not", (span) => span.false_resignations]],
  },
];

export function trendChart({ lines, isAlone, ...looks }, runs, chosen, axis) {
  const several = runs.length > 1 && !isAlone;
  const drawn = (several ? runs : [chosen]).flatMap((run) =>
    lines(run).slice(0, run === chosen ? undefined : 1).map(([label, read, look], rank) => ({
      label: several ? [run.location, rank && label.toLowerCase()].filter(Boolean).join(", ") : label,
      colour: colourOfRun(run.place),
      x: run.spans.map((span) => span[axis]),
      y: run.spans.map((span) => read(span) ?? null),
      ...look,
    })));
  const empty = chosen.has_history ? looks.empty : "This begins with the next candidate.";
  return { ...AXES[axis], ...looks, empty: empty ?? "Nothing yet.", lines: drawn, events: changesOf(chosen, axis) };
}

/** Other runs are drawn too, if they are on the same ladder. */
export function eloChart(runs, chosen, axis) {
  const drawn = runs.filter((run) => run === chosen || (run.strength && run.strength.ladder === chosen.strength?.ladder));
  const several = drawn.length > 1;
  const lines = drawn.map((run) => {
    const { error, ...line } = eloLine(run, run.promoted, axis);
    return { ...line, label: several ? run.location : "Champions", error: run === chosen ? error : undefined, marked: true, hasGaps: true };
  });
  const { error, ...rejected } = eloLine(chosen, chosen.rejected, axis);
  lines.push({ ...rejected, label: several ? `${chosen.location}, rejected` : "Rejected candidates", dots: true });
  const hasRatings = chosen.strength || chosen.promoted.elo.length + chosen.rejected.elo.length > 1;
  const levels = chosen.levels.map(({ name, elo, bound }) => ({ y: elo, label: bound ? `${name}: ${bound} this` : name }));
  const empty = chosen.has_ladder
    ? "The curve begins when the first champion has played on the ladder."
    : "Every run begins at Elo 0. The curve appears when the first candidate has played its match.";
  return { ...AXES[axis], lines: hasRatings ? lines : [], levels, events: changesOf(chosen, axis), writeY: whole, leastY: 100, empty };
}

/** A point with no Elo, halfway across each gap, opens the line there. */
function eloLine(run, points, axis) {
  const line = { x: [], y: [], error: [], notes: [], colour: colourOfRun(run.place) };
  const add = (...point) => ["x", "y", "error", "notes"].forEach((key, at) => line[key].push(point[at] ?? null));
  points.network.forEach((number, at) => {
    const [x, elo, error] = [points[axis][at], points.elo[at], points.error[at]];
    if (points.after_gaps?.includes(number)) add((line.x.at(-1) + x) / 2);
    add(x, elo, error, `network ${number}, ${whole(elo)} ± ${whole(error)}`);
  });
  return line;
}
