// Where a picture's squares lie, and what is drawn beneath its pieces. Lengths are in squares.

import { toneOf } from "./pieces.js";
import { POINT_LENGTH } from "./triangles.js";
import { html } from "./ui.js";

const SLANTS = { hexagons: 0.5, "hexagons-left": -0.5 };
const HEXAGON = [0, 1, 2, 3, 4, 5].map((corner) => (corner * Math.PI) / 3);
const LABELS_OUT = 1.45;

/** The field's `width` and `height`, and the `centre` of a place as `[x, y]`. Hexagons have room around them. */
export function geometryOf({ squares, style }, flipped) {
  const [rows, columns, slant] = [squares.length, squares[0].length, SLANTS[style] ?? 0];
  const tall = style === "triangles" ? POINT_LENGTH : 1;
  const [pitch, side, top] = slant ? [Math.sqrt(3) / 2, 1.8, 1.6] : [tall, 0.5, tall / 2];
  const [width, height] = [2 * side + columns - 1 + Math.abs(slant) * (rows - 1), 2 * top + pitch * (rows - 1)];
  function centre([row, column]) {
    const [x, y] = [side + column + slant * (slant < 0 ? row - rows + 1 : row), top + pitch * row];
    return flipped ? [width - x, height - y] : [x, y];
  }
  return { width, height, centre, isSlanted: slant !== 0 };
}

export function ground(picture, sides, { width, height, centre, isSlanted }) {
  const { squares, regions, strokes, row_labels, column_labels } = picture;
  const [rows, columns] = [squares.length, squares[0].length];
  const line = (kind, ...ends) => html`<polyline class=${kind} points=${ends.map(centre).join(" ")} />`;
  const borders = (count, block) =>
    Array.from({ length: Math.ceil(count / block) - 1 }, (_, index) => (index + 1) * block - 0.5);

  function hexagon(place) {
    const [[x, y], radius] = [centre(place), 1 / Math.sqrt(3)];
    const corners = HEXAGON.map((angle) => [x + radius * Math.sin(angle), y + radius * Math.cos(angle)]);
    return html`<polygon points=${corners.join(" ")} />`;
  }

  // Browsers refuse to draw very small type, so it is drawn large and scaled down.
  const label = (text, place) => html`<text transform="translate(${centre(place).join(" ")}) scale(0.02)">${text}</text>`;

  return html`<svg class="ground" viewBox="0 0 ${width} ${height}" aria-hidden="true">
    ${isSlanted && [
      ...squares.flatMap((row, down) => row.map(({ dark }, across) => !dark && hexagon([down, across]))),
      ...row_labels.map((text, row) => label(text, [row, -LABELS_OUT])),
      ...column_labels.map((text, column) => label(text, [rows - 1 + LABELS_OUT, column])),
    ]}
    ${strokes.map(({ start, end, owner }) => line(owner == null ? "" : `owned ${toneOf(owner, sides)}`, start, end))}
    ${regions && [
      ...borders(rows, regions[0]).map((row) => line("border", [row, -0.5], [row, columns - 0.5])),
      ...borders(columns, regions[1]).map((column) => line("border", [-0.5, column], [rows - 0.5, column])),
    ]}
  </svg>`;
}
