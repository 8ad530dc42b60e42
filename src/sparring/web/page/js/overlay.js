// What is drawn over the squares: arrows, and a badge with each move's probability and value.

import { el, fill, svg } from "./dom.js";
import { percent, signed } from "./words.js";

export class Overlay {
  element = el(".overlay", { "aria-hidden": "true" });

  /** `notes` are `{hops, probability, value, exact, isBest, isHint}`; `centre` maps a square to [x, y]. */
  draw(notes, [rows, columns], centre) {
    const taken = new Map();
    const badges = notes.map((note) => {
      const hop = note.hops.findLast((each) => each.target);
      const figures = [percent(note.probability), signed(note.value)].filter(Boolean);
      if (!hop || !(figures.length || note.exact)) return null;
      const [from, to] = [centre(hop.source ?? hop.target), centre(hop.target)];
      const [x, y] = to.map((end, axis) => (end + from[axis]) / 2);
      const earlier = taken.get(`${x},${y}`) ?? 0; // Two routes may end with the same hop.
      taken.set(`${x},${y}`, earlier + 1);
      const style = `left: ${(100 * x) / columns}%; top: ${(100 * (y + 0.55 * earlier)) / rows}%`;
      return el(
        `.badge${note.isBest ? ".best" : ""}${hop.source ? ".on-arrow" : ""}`,
        { style },
        figures.map((figure) => el("span", {}, figure)),
        note.exact && el(`b.verdict.${note.exact.value}`, {}, note.exact.value[0].toUpperCase()),
      );
    });
    const arrows = notes.filter((note) => note.hops[0].source).map((note) => arrow(note, centre));
    fill(this.element, svg("svg", { viewBox: `0 0 ${columns} ${rows}` }, arrows), badges);
  }
}

function arrow({ hops, probability, isBest, isHint }, centre) {
  const points = [hops[0].source, ...hops.map((hop) => hop.target).filter(Boolean)].map(centre);
  if (points.length < 2) return null;
  const width = isHint ? 0.15 : 0.05 + 0.12 * Math.sqrt(probability ?? 0);
  const [[x0, y0], [x, y]] = points.slice(-2);
  const [angle, head] = [Math.atan2(y - y0, x - x0), 0.14 + width];
  const behind = (length, aside = 0) => [
    x - length * Math.cos(angle) - aside * Math.sin(angle),
    y - length * Math.sin(angle) + aside * Math.cos(angle),
  ];
  return svg(
    `g.arrow${isHint ? ".hint" : isBest ? ".best" : ""}`,
    {},
    svg("polyline", { points: [...points.slice(0, -1), behind(head)].join(" "), "stroke-width": width }),
    svg("polygon", { points: [behind(0), behind(head, head * 0.7), behind(head, -head * 0.7)].join(" ") }),
  );
}
