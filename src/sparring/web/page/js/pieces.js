// Pieces, and how they move.

import { html, icon } from "./ui.js";

const HOP_MILLISECONDS = 190;

export const same = (a, b) => Boolean(a && b) && a[0] === b[0] && a[1] === b[1];

const TONES = ["black", "white", "red", "blue", "green", "yellow"];
const GLYPHS = "●▲■◆★✚"; // With three players or more, these tell the sides apart where colours do not.

/**
 * Sides that are named for colours have them. Otherwise the first is black, the second white, and so on.
 * A lone player is yellow, which suits lamps as well as pegs.
 */
export function toneOf(owner, sides) {
  const names = sides.map((side) => side.toLowerCase());
  const named = sides.length > 2 ? TONES : TONES.slice(0, 4);
  if (names.every((name) => named.includes(name))) return names[owner];
  return sides.length === 1 ? "yellow" : TONES[owner];
}

/** U+FE0E keeps a glyph such as the pawn from being drawn as an emoji, in a colour of its own. */
export const writing = (text) =>
  text && html`<span class="text" style=${{ "--letters": text.length }}>${text.replace("♟", "♟\ufe0e")}</span>`;

/** The sides differ in lightness or in shape as well as in colour. Sides named X and O are drawn as such. */
export function piece({ owner, crowned, text }, style, sides, motion = "") {
  const letter = style === "plain" && !text && /^[XO]$/.test(sides[owner]) ? sides[owner] : null;
  const look = letter ? `letter-${letter}` : style === "holes" && sides.length <= 2 ? "counter" : `disc ${toneOf(owner, sides)}`;
  return html`<span key=${`${owner} ${motion}`} class="piece side-${owner} ${look} ${motion}">
    ${crowned && icon("crown")} ${writing(text)}
    ${sides.length > 2 && !letter && !text && !crowned && html`<span class="glyph">${GLYPHS[owner]}</span>`}
  </span>`;
}

/** How long `hops` take to play. */
export const durationOf = (hops) => HOP_MILLISECONDS * (hops[0]?.source ? hops.length : 1.6);

/** A square's pieces during `motion`: one that is taken fades, and one that changes sides turns over. */
export function piecesOn(place, picture, sides, motion) {
  const now = picture.squares[place[0]][place[1]];
  const was = motion?.before.squares[place[0]]?.[place[1]];
  const isMover = motion && (same(place, motion.hops[0].source) || same(place, motion.hops.at(-1).target));
  const hasLeft = was?.owner != null && was.owner !== now.owner && !isMover;
  return [
    now.owner != null && piece(now, picture.style, sides, hasLeft ? "turning-up" : ""),
    hasLeft && piece(was, picture.style, sides, now.owner == null ? "leaving" : "leaving turning-down"),
  ];
}

/** Bring the piece that has moved from where it was, on a board that is drawn already. */
export function slide(hops, style, squareAt) {
  const placed = hops.at(-1).target;
  const moved = placed && squareAt(placed).querySelector(".piece");
  if (!moved) return;
  const { source } = hops[0];
  const origin = source ?? (style === "holes" ? [0, placed[1]] : null);
  if (!origin)
    return moved.animate({ scale: [0.5, 1], opacity: [0, 1] }, { duration: 140, easing: "ease-out" });
  const end = squareAt(placed).getBoundingClientRect();
  const stops = [origin, ...hops.map((hop) => hop.target ?? placed)].map((place) => {
    const { x, y } = squareAt(place).getBoundingClientRect();
    return { translate: `${x - end.x}px ${y - end.y}px`, zIndex: source ? 3 : 0 };
  });
  const easing = source ? "ease-in-out" : "cubic-bezier(.5, 0, .9, .6)";
  moved.animate(stops, { duration: durationOf(hops), easing });
}
