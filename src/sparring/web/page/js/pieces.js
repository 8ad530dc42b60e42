// Pieces, and how they move.

import { el, icon, prefersStillness } from "./dom.js";

const HOP_MILLISECONDS = 190;

/** The sides differ in lightness or in shape as well as in colour. Sides named X and O are drawn as such. */
export function piece(owner, style, sides, crowned = false) {
  const letter = style === "plain" && /^[XO]$/.test(sides[owner]) ? sides[owner] : null;
  const look = letter ? `letter-${letter}` : style === "holes" ? "counter" : "disc";
  return el(`span.piece.side-${owner}.${look}`, {}, crowned && icon("crown"));
}

/** Play `hops` on a board that has just been repainted. `was` holds the pieces that stood on each square. */
export function animateMove(hops, picture, squareAt, was) {
  const placed = hops.at(-1)?.target;
  const moved = placed && squareAt(placed).querySelector(".piece");
  if (prefersStillness() || !placed) return;
  const origin = hops[0].source ?? (picture.style === "holes" ? [0, placed[1]] : null);
  const duration = HOP_MILLISECONDS * (hops[0].source ? hops.length : 1.6);
  if (moved && origin) {
    const end = squareAt(placed).getBoundingClientRect();
    const stops = [origin, ...hops.map((hop) => hop.target ?? placed)].map((place) => {
      const { x, y } = squareAt(place).getBoundingClientRect();
      return { translate: `${x - end.x}px ${y - end.y}px`, zIndex: hops[0].source ? 3 : 0 };
    });
    moved.animate(stops, {
      duration,
      easing: hops[0].source ? "ease-in-out" : "cubic-bezier(.5, 0, .9, .6)",
    });
  } else {
    moved?.animate({ scale: [0.5, 1], opacity: [0, 1] }, { duration: 140, easing: "ease-out" });
  }
  for (const [square, old] of was) {
    const now = square.querySelector(".piece");
    if (!old || square === squareAt(placed) || (origin && square === squareAt(origin))) continue;
    if (now && now.className === old.className) continue;
    now?.animate({ scale: ["0 1", "0 1", "1 1"] }, { duration });
    old.classList.add("leaving");
    square.append(old);
    const leaving = now ? { scale: ["1 1", "0 1", "0 1"] } : { opacity: [1, 1, 0] };
    old.animate(leaving, { duration, fill: "forwards" }).onfinish = () => old.remove();
  }
}
