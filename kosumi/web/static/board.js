// A Go board in SVG. One unit is the distance between two lines.

import { svg } from "./page.js";

const LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ";
const BASELINE = 0.105; // below the middle of a figure
const SHADES = ["black", "white"];

export const vertex = (action, size) =>
  action === size * size ? "pass" : LETTERS[action % size] + (size - Math.floor(action / size));

/**
 * position: {stones, last, to_play}. The rest is optional. `ownership` is Black's, from -1 to 1;
 * `marks` are {action, text, weight, best}; `open` are the points that `pick` is called for.
 * `random` are points whose stones no player chose.
 * `next` is the move that was played here, and `cursor` the point that keys or a tap have chosen.
 */
export function drawBoard(box, size, position, { ownership = [], dead = [], random = [], marks = [], open = [], pick, next, cursor, isTapped } = {}) {
  const place = (action) => ({ cx: action % size, cy: Math.floor(action / size) });
  const stones = [...position.stones];
  const parts = [grid(size)];
  stones.forEach((stone, action) => {
    if (stone === ".") return;
    const kind = `stone ${SHADES[+(stone === "O")]} ${dead.includes(action) ? "dead" : ""}`;
    parts.push(svg("circle", { class: kind, r: 0.475, ...place(action) }));
  });
  ownership.forEach((share, action) => {
    const side = 0.46 * Math.sqrt(Math.abs(share));
    const { cx, cy } = place(action);
    if (marks.some((mark) => mark.action === action)) return;
    if (Math.abs(share) < 0.1 || stones[action] === (share > 0 ? "X" : "O")) return;
    const shape = { x: cx - side / 2, y: cy - side / 2, width: side, height: side };
    parts.push(svg("rect", { class: `owned ${SHADES[+(share < 0)]}`, opacity: 0.35 + 0.5 * Math.abs(share), ...shape }));
  });
  for (const action of random.filter((each) => "XO".includes(stones[each]))) {
    const { cx, cy } = place(action);
    parts.push(svg("text", { class: `random ${SHADES[+(stones[action] === "X")]}`, x: cx, y: cy + BASELINE }, "?"));
  }
  if (position.last && position.last.action < stones.length) {
    parts.push(svg("circle", { class: "last", r: 0.22, ...place(position.last.action) }));
  }
  for (const { action, text, weight, best } of marks.filter((mark) => mark.action < stones.length)) {
    const { cx, cy } = place(action);
    const disc = svg("circle", { cx, cy, r: 0.27 + 0.17 * Math.sqrt(weight), opacity: 0.7 + 0.3 * weight });
    parts.push(svg("g", { class: best ? "mark best" : "mark" }, disc, svg("text", { x: cx, y: cy + BASELINE }, text)));
  }
  if (next && next.action < stones.length) {
    const isMarked = marks.some((mark) => mark.action === next.action);
    parts.push(svg("circle", { class: `next ${isMarked ? "" : SHADES[next.player]}`, r: 0.46, ...place(next.action) }));
  }
  if (cursor != null && cursor < stones.length) {
    const { cx, cy } = place(cursor);
    if (isTapped) parts.push(svg("path", { class: "sights", d: `M0 ${cy}H${size - 1}M${cx} 0V${size - 1}` }));
    parts.push(svg("circle", { class: isTapped ? `cursor tapped ${SHADES[position.to_play]}` : "cursor", r: 0.48, cx, cy }));
  }
  for (const action of open.filter((each) => each < stones.length)) {
    const kind = `point ${stones[action] === "." ? "open" : ""} ${SHADES[position.to_play]}`;
    const button = { role: "button", "aria-label": vertex(action, size), onclick: () => pick(action) };
    const { cx, cy } = place(action);
    parts.push(svg("rect", { class: kind, x: cx - 0.5, y: cy - 0.5, width: 1, height: 1, ...button }));
  }
  const margin = 1.1;
  const viewBox = [-margin, -margin, size - 1 + 2 * margin, size - 1 + 2 * margin].join(" ");
  box.replaceChildren(svg("svg", { class: size > 13 ? "board fine" : "board", viewBox, role: "group", "aria-label": "The board" }, ...parts));
}

function grid(size) {
  const last = size - 1;
  const lines = Array.from({ length: size }, (_, line) => line);
  const label = (x, y, text) => svg("text", { class: "coordinate", x, y: y + BASELINE }, text);
  return svg(
    "g",
    {},
    svg("path", { class: "lines", d: lines.map((line) => `M0 ${line}H${last}M${line} 0V${last}`).join("") }),
    ...stars(size).map(([cx, cy]) => svg("circle", { class: "star", cx, cy, r: 0.08 })),
    ...lines.flatMap((line) => [label(line, last + 0.78, LETTERS[line]), label(-0.78, line, size - line)]),
  );
}

function stars(size) {
  const [near, middle] = [size >= 13 ? 3 : 2, (size - 1) / 2];
  const lines = size < 9 ? [] : size > 13 && size % 2 ? [near, middle, size - 1 - near] : [near, size - 1 - near];
  return [...lines.flatMap((x) => lines.map((y) => [x, y])), ...(size % 2 ? [[middle, middle]] : [])];
}
