// Stepping through a game: with buttons, a slider, the keyboard, or a click on its graph.

import { Chart } from "./chart.js";
import { onStepKeys, STEP_KEYS } from "./keys.js";
import { $, COLOURS, html, percent } from "./page.js";

export class Stepper {
  constructor(onStep) {
    Object.assign(this, { onStep, at: 0, last: 0, chart: new Chart($("chances")) });
    const step = (way) => this.go(way(this.at, this.last));
    const buttons = Object.values(STEP_KEYS).map(([name, sign, way]) => html("button", { "aria-label": name, onclick: () => step(way) }, sign));
    this.slider = html("input", { type: "range", min: 0, max: 0, "aria-label": "Move", oninput: () => this.go(+this.slider.value) });
    $("stepper").replaceChildren(html("div", { class: "row" }, ...buttons, this.slider));
    onStepKeys($("stepper"), step);
  }

  begin(positions, at = 0) {
    this.last = this.slider.max = positions - 1;
    this.go(at);
  }

  go(to) {
    this.at = this.slider.value = Math.max(0, Math.min(this.last, to));
    this.chart.mark(this.at);
    this.onStep(this.at);
  }

  /** Draw player 0's chances in each position, as far as they are known. `marks` are {at, note}, in order. */
  plot(chances, colour = "series-0", marks = []) {
    const dots = { colour: "bad", dots: true, x: marks.map(({ at }) => at), y: marks.map(({ at }) => chances[at]), notes: marks.map(({ note }) => note) };
    this.chart.show({
      lines: [{ colour, x: chances.map((_, at) => at), y: chances }, dots],
      lastX: this.last,
      rangeY: [0, 1],
      stepsX: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000],
      stepsY: [0.5],
      writeY: percent,
      pick: (x) => this.go(Math.round(x)),
    });
  }

  /** In chess a move has a `number`, which counts each pair once. */
  describe(positions) {
    const { last } = positions[this.at];
    const move = last?.player == null ? last?.vertex : `${COLOURS[last.player]} ${last.vertex === "pass" ? "passes" : last.vertex}`;
    return last ? `Move ${last.number ?? this.at} of ${positions.at(-1).last.number ?? this.last}: ${move}.` : "The start of the game.";
  }
}
