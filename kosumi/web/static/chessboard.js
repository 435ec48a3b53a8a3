// A chess board in SVG. One unit is a square. Squares are numbered from a1, rank by rank.

import { svg } from "./page.js";

// The solid figures serve both colours. The selector after each keeps a pawn from becoming an emoji.
const FIGURES = { k: "♚", q: "♛", r: "♜", b: "♝", n: "♞", p: "♟" };
const AS_TEXT = "\ufe0e";
const BASELINE = 0.33; // below the middle of a figure

export const squareName = (square) => "abcdefgh"[square % 8] + (1 + (square >> 3));
export const figure = (letter) => FIGURES[letter.toLowerCase()] + AS_TEXT;

/** An action is a kind of move from a square, on a board that is flipped for Black. */
export function squaresOf(action, toPlay, { kinds, offsets }) {
  const from = Math.floor(action / kinds);
  return [from, from + offsets[action % kinds]].map((square) => (toPlay ? square ^ 56 : square));
}

/**
 * position: {men, last, check}. The rest is optional. `arrows` are {squares, text, weight, best, played};
 * `open` are the squares that `pick` is called for, `targets` those of them that get a dot, and `cursor` the keyboard's.
 */
export function drawChessboard(box, { men, last, check }, { isTurned, arrows = [], open = [], targets = [], chosen, cursor, pick } = {}) {
  const middle = (square) => {
    const seen = isTurned ? 63 - square : square;
    return [(seen % 8) + 0.5, 7.5 - (seen >> 3)];
  };
  const tile = (square, attributes) => {
    const [x, y] = middle(square);
    return svg("rect", { x: x - 0.5, y: y - 0.5, width: 1, height: 1, ...attributes });
  };
  const squares = [...men].map((_, square) => square);
  const parts = squares.map((square) => tile(square, { class: ((square >> 3) + square) % 2 ? "light" : "dark" }));
  for (const square of [...(last?.squares ?? []), ...(chosen == null ? [] : [chosen])]) parts.push(tile(square, { class: "lit" }));
  if (check != null) parts.push(tile(check, { class: "check" }));
  for (let line = 0; line < 8; line += 1) {
    const [[x], [, y]] = [middle(line), middle(8 * line)];
    parts.push(svg("text", { class: "coordinate", x, y: 8.28 }, "abcdefgh"[line]), svg("text", { class: "coordinate", x: -0.2, y: y + 0.08 }, line + 1));
  }
  for (const square of squares.filter((each) => men[each] !== ".")) {
    const [x, y] = middle(square);
    const shade = men[square] < "a" ? "white" : "black";
    parts.push(svg("text", { class: `piece ${shade}`, x, y: y + BASELINE, "data-square": squareName(square) }, figure(men[square])));
  }
  for (const { squares: [from, to], text, weight, best, played } of arrows.toReversed()) { // the best on top
    const [[x1, y1], [x2, y2]] = [middle(from), middle(to)];
    const shaft = svg("line", { x1, y1, x2, y2, "stroke-width": 0.05 + 0.13 * weight });
    const head = [svg("circle", { cx: x2, cy: y2, r: 0.21 }), svg("text", { x: x2, y: y2 + 0.08 }, text)];
    parts.push(svg("g", { class: `mark ${best ? "best" : ""} ${played ? "played" : ""}`, opacity: 0.6 + 0.35 * weight }, shaft, ...head));
  }
  for (const [cx, cy] of targets.map(middle)) parts.push(svg("circle", { class: "target", cx, cy, r: 0.14 }));
  if (cursor != null) parts.push(tile(cursor, { class: "cursor" }));
  for (const square of open) {
    parts.push(tile(square, { class: "point", role: "button", "aria-label": squareName(square), onclick: () => pick(square) }));
  }
  box.replaceChildren(svg("svg", { class: `board chess ${pick && [...open].length ? "live" : ""}`, viewBox: "-0.4 -0.4 8.8 8.8", role: "group", "aria-label": "The board" }, ...parts));
}

/** Where a pointer is, in the board's own units. */
export function placeOf(box, { clientX, clientY }) {
  return new DOMPoint(clientX, clientY).matrixTransform(box.firstChild.getScreenCTM().inverse());
}

export function squareAt({ x, y }, isTurned) {
  if (Math.min(x, y) < 0 || Math.max(x, y) >= 8) return null;
  const seen = Math.floor(x) + 8 * (7 - Math.floor(y));
  return isTurned ? 63 - seen : seen;
}

/** Draw the piece of this square under the pointer, and above the others. */
export function carry(box, square, { x, y }) {
  const piece = box.querySelector(`.piece[data-square=${squareName(square)}]`);
  piece.setAttribute("x", x);
  piece.setAttribute("y", y + BASELINE);
  if (piece.nextSibling) piece.parentNode.append(piece);
}
