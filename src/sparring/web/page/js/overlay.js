// What is drawn over the squares: arrows, and a badge with each move's probability and value.

import { byMerit } from "./insight.js";
import { same } from "./pieces.js";
import { classes, html } from "./ui.js";
import { percent, signed } from "./words.js";

// Where there are many moves, only the best have badges. The table beside the board has them all.
const [MANY_MOVES, BEST_OF_MANY] = [16, 6];
const MOST_ON_A_SQUARE = 3;

export function overlay({ squares }, entry, notes, hint, { width, height, centre }) {
  const hopsLeft = new Map(entry.options.map(({ move, hops }) => [move, hops.slice(entry.hops.length)]));
  const isOpen = (move) =>
    hopsLeft.has(move) && (!entry.picked || same(hopsLeft.get(move)[0].source, entry.picked));
  const open = notes.filter(({ move }) => isOpen(move)).toSorted(byMerit);
  const shown = entry.isFree ? [] : open.length > MANY_MOVES ? open.slice(0, BEST_OF_MANY) : open;

  const hinted = isOpen(hint) ? [{ move: hint, isHint: true }] : [];
  const arrows = [...shown.toReversed(), ...hinted].map((note) => {
    const hops = hopsLeft.get(note.move);
    const places = hops[0].source ? [hops[0].source, ...hops.map((hop) => hop.target).filter(Boolean)] : [];
    return places.length > 1 && arrow(note, places.map(centre));
  });

  // Moves of several pieces would cross each other, so only one is drawn, with an arrow for each hop.
  const chosen = entry.isFree && (hinted[0] ?? open.find((note) => note.isBest));
  const steps = (chosen ? hopsLeft.get(chosen.move) : []).filter((hop) => hop.source && hop.target);
  const apart = (index) => (place) => centre(place).map((at, axis) => at + axis * 0.5 * (index - (steps.length - 1) / 2));
  const stepArrows = steps.map(({ source, target }, index) => arrow(chosen, [source, target].map(apart(index))));

  const landings = new Map();
  for (const note of shown) {
    const { source, target } = hopsLeft.get(note.move).findLast((hop) => hop.target) ?? {};
    if (!target || (note.probability ?? note.value ?? note.exact) == null) continue;
    const [x, y] = centre(target).map((at, axis) => Math.sign(centre(source ?? target)[axis] - at));
    const earlier = landings.get(String(target))?.notes ?? [];
    landings.set(String(target), { place: target, notes: [...earlier, { ...note, from: { x, y } }] });
  }
  const badges = [...landings.values()].map(({ place, notes }) => {
    const [[x, y], { owner, text }] = [centre(place), squares[place[0]][place[1]]];
    const isTaken = owner != null || text !== ""; // The badge then keeps to the square's edge.
    const kind = classes("spot", { taken: isTaken, shared: !isTaken && notes.length > 1 });
    return html`<div class=${kind} style=${{ "--x": x - 0.5, "--y": y - 0.5 }}>
      ${notes.slice(0, isTaken ? 1 : MOST_ON_A_SQUARE).map(badge)}
    </div>`;
  });
  return html`<div class="overlay" aria-hidden="true">
    <svg viewBox="0 0 ${width} ${height}">${entry.isFree ? stepArrows : arrows}</svg>
    ${badges}
  </div>`;
}

/** Badges that share a square each lean towards the side that their move comes from. */
const badge = ({ probability, value, exact, isBest, from }) =>
  html`<div class=${classes("badge", { best: isBest })} style=${{ "--lean": from.x, order: from.y }}>
    ${[percent(probability), signed(value)].filter(Boolean).map((figure) => html`<span>${figure}</span>`)}
    ${exact && html`<b class="verdict ${exact.value}">${exact.value[0].toUpperCase()}</b>`}
  </div>`;

/** It stops short of the middle of its last square, where the badge is. */
function arrow({ probability, isBest, isHint }, points) {
  const width = isHint ? 0.15 : 0.05 + 0.12 * Math.sqrt(probability ?? 0);
  const [[x0, y0], [x, y]] = points.slice(-2);
  const [angle, tip, head] = [Math.atan2(y - y0, x - x0), 0.36, 0.14 + width];
  const behind = (length, aside = 0) => [
    x - (tip + length) * Math.cos(angle) - aside * Math.sin(angle),
    y - (tip + length) * Math.sin(angle) + aside * Math.cos(angle),
  ];
  return html`<g class=${classes("arrow", { hint: isHint, best: isBest })}>
    <polyline points=${[...points.slice(0, -1), behind(head)].join(" ")} stroke-width=${width} />
    <polygon points=${[behind(0), behind(head, head * 0.7), behind(head, -head * 0.7)].join(" ")} />
  </g>`;
}
