// A uPlot chart that follows the theme and its box, and whose lines each have their own points.

import { compact, html } from "./page.js";

const FONT = "12px system-ui, sans-serif";
const SNAP_PIXELS = 10; // a point so near to the pointer is the one that is meant
const colourOf = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Add the transparency to a colour of the form #rrggbb. */
const faint = (name) => `${colourOf(name)}26`;

export class Chart {
  constructor(box) {
    this.box = box;
    this.empty = html("p", { class: "empty" });
    this.tip = html("div", { class: "tip", hidden: "" });
    this.legend = html("div", { class: "legend" });
    box.append(this.empty, this.tip);
    box.after(this.legend);
    box.chart = this;
    box.onmouseleave = () => this.plot?.setCursor({ left: -10, top: -10 });
    new ResizeObserver(() => this.plot?.setSize(this.size())).observe(box);
    addEventListener("themechange", () => this.spec && this.draw());
  }

  /**
   * lines: {label, colour, x, y}, and perhaps error, notes, dashed, dots (alone), marked or isUnlisted.
   * A line that hasGaps is open at each null.
   * levels: {label, y}, drawn across the chart. events: {label, note, x}, drawn up it.
   * The rest say how to write and bound the axes.
   */
  show(spec) {
    const shown = JSON.stringify(spec);
    if (shown === this.shown) return;
    this.shown = shown;
    this.spec = { levels: [], events: [], writeX: compact, writeY: compact, ...spec };
    this.draw();
  }

  /** Draw an upright line at this x. */
  mark(x) {
    this.marked = x;
    this.plot?.redraw(false);
  }

  size() {
    return { width: this.box.clientWidth, height: this.box.clientHeight };
  }

  draw() {
    const { spec } = this;
    const lines = spec.lines.filter(({ y }) => y.some((value) => value != null));
    const { left, top } = this.plot?.cursor ?? {};
    this.plot?.destroy();
    this.plot = null;
    this.empty.textContent = spec.empty ?? "";
    this.empty.hidden = lines.length > 0;
    this.tip.hidden ||= !lines.length;
    this.legend.replaceChildren(...lines.filter(({ label, isUnlisted }) => label && !isUnlisted).map(key));
    if (!lines.length) return;

    const tables = lines.map(({ x, y }) => [x, y]);
    const series = [{}, ...lines.map(stroke)];
    const bands = [];
    for (const { x, y, error, colour, hasGaps } of lines.filter((line) => line.error)) {
      bands.push({ series: [series.length, series.length + 1], fill: faint(colour) });
      for (const way of [1, -1]) {
        tables.push([x, y.map((value, at) => (value == null ? null : value + way * error[at]))]);
        series.push({ auto: false, stroke: "transparent", spanGaps: !hasGaps, points: { show: false } });
      }
    }
    const axis = (write) => ({
      font: FONT,
      stroke: colourOf("muted"),
      grid: { stroke: colourOf("line"), width: 1 },
      ticks: { show: false },
      values: (_, ticks) => ticks.map((tick) => write(tick)),
    });
    const options = {
      ...this.size(),
      series,
      bands,
      padding: [8, 14, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      scales: {
        x: { time: false, range: (_, low, high) => [0, Math.max(spec.lastX ?? high, 1)] },
        y: { range: (_, low, high) => spec.rangeY ?? padded(low, high, spec) },
      },
      axes: [
        { ...axis(spec.writeX), size: 26, space: 70, ...(spec.stepsX && { incrs: spec.stepsX }) },
        { ...axis(spec.writeY), size: 48, space: 28, ...(spec.stepsY && { incrs: spec.stepsY }) },
      ],
      hooks: {
        ready: [(plot) => left >= 0 && plot === this.plot && plot.setCursor({ left, top })], // so that a tip outlasts new data
        draw: [(plot) => this.annotate(plot)],
        setCursor: [(plot) => this.explain(plot, lines)],
      },
    };
    this.plot = new uPlot(options, uPlot.join(tables), this.box);
    this.plot.over.onclick = ({ offsetX }) => spec.pick?.(this.plot.posToVal(offsetX, "x"));
  }

  annotate(plot) {
    const { ctx, bbox } = plot;
    const scale = uPlot.pxRatio;
    const rule = (x, y, toX, toY) => {
      ctx.beginPath();
      ctx.moveTo(x, y);
      ctx.lineTo(toX, toY);
      ctx.stroke();
    };
    ctx.save();
    ctx.lineWidth = scale;
    ctx.strokeStyle = ctx.fillStyle = colourOf("text");
    if (this.marked != null) {
      const x = plot.valToPos(this.marked, "x", true);
      rule(x, bbox.top, x, bbox.top + bbox.height);
    }
    this.drawEvents(plot, rule);
    this.drawLoneErrors(plot, rule);
    Object.assign(ctx, { font: `600 ${13 * scale}px system-ui, sans-serif`, textAlign: "left", textBaseline: "bottom" });
    ctx.setLineDash([5 * scale, 4 * scale]);
    let free = { x: 0, y: -Infinity }; // beside the last label, for one that would cover it
    for (const level of this.spec.levels.toSorted((a, b) => b.y - a.y)) {
      const y = plot.valToPos(level.y, "y", true);
      const x = y - free.y < 16 * scale ? free.x : bbox.left + 8 * scale;
      rule(bbox.left, y, bbox.left + bbox.width, y);
      ctx.fillText(level.label, x, y - 3 * scale);
      free = { x: x + ctx.measureText(level.label).width + 16 * scale, y };
    }
    ctx.restore();
  }

  /** A point with no neighbour has no band, so its interval is a bar. */
  drawLoneErrors(plot, rule) {
    const { ctx, bbox } = plot;
    const height = (value) => Math.min(Math.max(plot.valToPos(value, "y", true), bbox.top), bbox.top + bbox.height);
    ctx.save();
    for (const { x, y, error, colour } of this.spec.lines.filter((line) => line.error)) {
      ctx.strokeStyle = colourOf(colour);
      y.forEach((value, at) => {
        if (value == null || y[at - 1] != null || y[at + 1] != null) return;
        const across = plot.valToPos(x[at], "x", true);
        rule(across, height(value - error[at]), across, height(value + error[at]));
      });
    }
    ctx.restore();
  }

  /** A label is left out where it would cover the one before. The tip still has it. */
  drawEvents(plot, rule) {
    const { ctx, bbox } = plot;
    const scale = uPlot.pxRatio;
    ctx.save();
    Object.assign(ctx, { font: `${11 * scale}px system-ui, sans-serif`, textAlign: "left", textBaseline: "bottom" });
    ctx.strokeStyle = ctx.fillStyle = colourOf("muted");
    ctx.setLineDash([2 * scale, 3 * scale]);
    let free = -Infinity;
    for (const event of this.spec.events.filter(({ x }) => x <= plot.scales.x.max)) {
      const [x, width] = [plot.valToPos(event.x, "x", true), ctx.measureText(event.label).width + 4 * scale];
      rule(x, bbox.top, x, bbox.top + bbox.height);
      const start = x + width < bbox.left + bbox.width ? x + 4 * scale : x - width;
      if (start < free) continue;
      ctx.fillText(event.label, start, bbox.top + bbox.height - 3 * scale);
      free = start + width;
    }
    ctx.restore();
  }

  explain(plot, lines) {
    const { left } = plot.cursor;
    this.tip.hidden = !(left >= 0);
    if (this.tip.hidden) return;
    const { writeX, writeY } = this.spec;
    const pointed = plot.posToVal(left, "x");
    const nearest = lines.flatMap(({ x }) => x).reduce((best, each) => (Math.abs(each - pointed) < Math.abs(best - pointed) ? each : best));
    const wanted = Math.abs(plot.valToPos(nearest, "x") - left) <= SNAP_PIXELS ? nearest : Math.round(pointed);
    const rows = lines.flatMap((line) => {
      const value = valueAt(line, wanted, writeY);
      return value == null ? [] : [[line.label ?? "", value].filter(Boolean).join(": ")];
    });
    const events = this.spec.events.filter(({ x }) => Math.abs(plot.valToPos(x, "x") - left) <= SNAP_PIXELS);
    this.tip.textContent = [writeX(Math.round(wanted)), ...rows, ...events.map(({ label, note }) => `${label}: ${note}`)].join("\n");
    const isLeft = left < plot.over.clientWidth / 2;
    Object.assign(this.tip.style, { left: isLeft ? "" : "0", right: isLeft ? "0" : "" });
  }
}

/** Write what a line shows at this x: a point, or a place between two. Beyond its ends, nothing. */
function valueAt({ x, y, notes, dots, hasGaps }, wanted, write) {
  const before = x.findLastIndex((each, at) => each <= wanted && y[at] != null);
  const after = x.findIndex((each, at) => each > wanted && y[at] != null);
  if (x[before] === wanted) return notes?.[before] ?? write(y[before]);
  if (dots || before < 0 || after < 0) return null;
  if (hasGaps && after > before + 1) return "not measured";
  return `about ${write(y[before] + ((y[after] - y[before]) * (wanted - x[before])) / (x[after] - x[before]))}`;
}

function stroke({ colour, dashed, dots, marked, hasGaps, x }) {
  const shade = colourOf(colour);
  const show = Boolean(dots || (marked && x.length < 80) || x.length < 3);
  return {
    stroke: shade,
    width: 2,
    spanGaps: !hasGaps,
    dash: dashed ? [5, 4] : undefined,
    points: { show, size: 7, width: 1.5, fill: dots ? colourOf("card") : shade },
    ...(dots && { paths: () => null }),
  };
}

function key({ label, colour, dashed, dots }) {
  const sample = html("i", { class: dots ? "dots" : dashed ? "dashed" : "" });
  sample.style.color = `var(--${colour})`;
  return html("span", {}, sample, label);
}

function padded(low, high, { levels, fromZero, leastY = -Infinity }) {
  const all = [low ?? 0, high ?? 0, ...levels.map(({ y }) => y)];
  const bottom = fromZero ? 0 : Math.min(...all);
  const top = Math.max(...all, leastY);
  const margin = (top - bottom || 1) * 0.08;
  return [bottom && bottom - margin, top + margin];
}
