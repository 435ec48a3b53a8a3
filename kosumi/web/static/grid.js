// A plain board of cells in SVG, for a game from outside Kosumi. One unit is a cell's side.

import { svg } from "./page.js";

const SHADES = ["black", "white"];
const WIDEST_TEXT = 3; // characters that fit in a cell at full size

/** Give the point that an action belongs to, or null for one such as a pass. */
export const pointOf = (action, { rows, columns, kinds }) =>
  (action < rows.length * columns.length * kinds ? Math.floor(action / kinds) : null);

export const pointName = (point, { columns }) => columns[point % columns.length] + (Math.floor(point / columns.length) + 1);

/**
 * A position has `stones` or `texts`. `marks` are {action, text, weight, best}, `open` are the points
 * that `pick` is called for, and `cursor` is the point that the keys have chosen.
 */
export function drawGrid(box, grid, { stones = "", texts, last, to_play }, { marks = [], open = [], pick, cursor } = {}) {
  const { rows, columns, goes_up } = grid;
  const [height, width] = [rows.length, columns.length];
  const place = (point) => {
    const row = Math.floor(point / width);
    return { cx: (point % width) + 0.5, cy: (goes_up ? height - 1 - row : row) + 0.5 };
  };
  const count = (length) => Array.from({ length: length + 1 }, (_, line) => line);
  const label = (x, y, text) => svg("text", { class: "coordinate", x, y: y + 0.1 }, text);
  const parts = [
    svg("path", { class: "lines", d: [...count(height).map((y) => `M0 ${y}H${width}`), ...count(width).map((x) => `M${x} 0V${height}`)].join("") }),
    ...columns.map((name, x) => label(x + 0.5, height + 0.3, name)),
    ...rows.map((name, y) => label(-0.3, y + 0.5, name)),
    ...[...stones].flatMap((stone, point) => (stone === "." ? [] : svg("circle", { class: `stone ${SHADES[+(stone === "O")]}`, r: 0.43, ...place(point) }))),
    ...(texts ?? []).flatMap((text, point) => (text ? cell(text, place(point)) : [])),
  ];
  // In a cell with text, the marks keep out of its way.
  const [ring, dotBelow, markAbove] = texts ? [0.42, 0.34, 0.3] : [0.2, 0, 0];
  if (last && pointOf(last.action, grid) != null) parts.push(svg("circle", { class: "last", r: ring, ...place(pointOf(last.action, grid)) }));
  for (const { action, text, weight, best } of marks.toReversed().filter((mark) => pointOf(mark.action, grid) != null)) {
    const { cx, cy } = place(pointOf(action, grid));
    const transform = `translate(${cx + markAbove} ${cy - markAbove}) scale(${texts ? 0.6 : 1})`;
    parts.push(svg("g", { class: best ? "mark best" : "mark", transform }, svg("circle", { r: 0.25 + 0.15 * Math.sqrt(weight) }), svg("text", { y: 0.1 }, text)));
  }
  if (cursor != null) parts.push(svg("circle", { class: "cursor", r: 0.44, ...place(cursor) }));
  for (const point of open) {
    const { cx, cy } = place(point);
    const button = { role: "button", "aria-label": pointName(point, grid), onclick: () => pick(point) };
    parts.push(svg("circle", { class: "star", cx, cy: cy + dotBelow, r: 0.07 }), svg("rect", { class: `point open ${SHADES[to_play]}`, x: cx - 0.5, y: cy - 0.5, width: 1, height: 1, ...button }));
  }
  box.replaceChildren(svg("svg", { class: "board", viewBox: `-0.6 -0.3 ${width + 0.9} ${height + 0.9}`, role: "group", "aria-label": "The board" }, ...parts));
}

function cell(text, { cx, cy }) {
  const scale = Math.min(1, WIDEST_TEXT / [...text].length);
  return svg("text", { class: "cell", y: 0.15, transform: `translate(${cx} ${cy}) scale(${scale})` }, text);
}
