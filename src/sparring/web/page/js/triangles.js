// The board style "triangles": stacks of checkers on long points, with a bar, trays and dice.

import { durationOf, piece, same, toneOf } from "./pieces.js";
import { html } from "./ui.js";

export const POINT_LENGTH = 5.5; // In widths of a point.
const TALLEST = 5; // A taller stack is squeezed, and shows its count.
const PIPS = [[], [4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];

export function stack(square, sides) {
  const { owner, count } = square;
  if (owner == null) return null;
  const spacing = Math.min(1, (TALLEST - 1) / (count - 1));
  return Array.from({ length: count }, (_, at) => {
    const text = count > TALLEST && at === count - 1 ? String(count) : square.text;
    return html`<span key=${at} class="checker" style=${{ "--at": at, "--spacing": spacing }}>
      ${piece({ ...square, text }, "triangles", sides)}
    </span>`;
  });
}

export function dice({ dice }, sides) {
  const die = ({ pips, owner }) =>
    html`<span class="die ${owner == null ? "white" : toneOf(owner, sides)}">
      ${PIPS[pips].map((at) => html`<i style=${{ gridArea: `${1 + Math.floor(at / 3)} / ${1 + (at % 3)}` }} />`)}
    </span>`;
  const about = `Dice to play: ${dice.map(({ pips }) => pips).join(", ")}`;
  return dice.length > 0 && html`<div class="dice" role="img" aria-label=${about}>${dice.map(die)}</div>`;
}

/** A place and a height in its stack, for each of `owner`'s checkers that is in `picture` and not in `other`. */
function checkersOnlyIn(picture, other, owner) {
  const countIn = ({ squares }, [row, column]) => (squares[row][column].owner === owner ? squares[row][column].count : 0);
  const places = picture.squares.flatMap((row, down) => row.map((_, across) => [down, across]));
  return places.flatMap((place) => {
    const [now, was] = [countIn(picture, place), countIn(other, place)];
    return Array.from({ length: Math.max(now - was, 0) }, (_, more) => ({ place, at: was + more }));
  });
}

/** Bring each checker that has moved, or been hit, from where it was. */
export function slideCheckers({ hops, before }, picture, sides, squareAt) {
  const leadsTo = (from, to) =>
    same(from, to) || hops.some((hop) => same(hop.source, from) && !same(hop.target, from) && leadsTo(hop.target, to));
  for (const owner of sides.keys()) {
    const departures = checkersOnlyIn(before, picture, owner);
    for (const { place, at } of checkersOnlyIn(picture, before, owner)) {
      const [origin] = departures.splice(Math.max(departures.findIndex((each) => leadsTo(each.place, place)), 0), 1);
      if (!origin) break;
      const checker = squareAt(place).querySelectorAll(".checker")[at];
      const [from, to] = [squareAt(origin.place).getBoundingClientRect(), checker.getBoundingClientRect()];
      const fromEdge = from.width * (0.4 + 0.9 * Math.min(origin.at, TALLEST - 1));
      const y = squareAt(origin.place).parentElement.previousElementSibling ? from.bottom - fromEdge - from.width : from.top + fromEdge;
      const stops = { translate: [`${from.x - to.x}px ${y - to.y}px`, "0 0"], zIndex: [3, 3] };
      checker.animate(stops, { duration: durationOf(hops.slice(0, 2)), easing: "ease-in-out" });
    }
  }
}
