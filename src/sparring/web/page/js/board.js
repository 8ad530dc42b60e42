// A board that draws whatever picture a game gives.

import { useLayoutEffect, useMemo, useRef, useState } from "../lib/hooks.js";
import { startsWith } from "./boards.js";
import { geometryOf, ground } from "./ground.js";
import { useStateFor } from "./hooks.js";
import { overlay } from "./overlay.js";
import { durationOf, piece, piecesOn, same, slide, writing } from "./pieces.js";
import { dice, slideCheckers, stack } from "./triangles.js";
import { button, classes, html, prefersStillness } from "./ui.js";
import { moverOf } from "./words.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const SPOKEN = {
  legal: "legal move",
  movable: "can move",
  picked: "picked up",
  last: "last move",
  hinted: "hint",
  winning: "winning line",
};

/** `entry` is from `useEntry`, `notes` are `{move, probability, value, exact, isBest}`, and `hint` is a move. */
export function Board({ board, entry, flipped, notes = [], hint }) {
  const picture = entry.hops.at(-1)?.picture ?? board.picture;
  const { squares, style, row_labels, column_labels } = picture;
  const geometry = geometryOf(picture, flipped);
  const grid = useRef();
  const squareAt = (place) => grid.current.querySelector(`[data-place="${place}"]`);
  const motion = useMotion(board, entry.hops, picture);
  const isStacked = style === "triangles";
  const move = () => (isStacked ? slideCheckers(motion, picture, board.sides, squareAt) : slide(motion.hops, style, squareAt));
  useLayoutEffect(() => void (motion && move()), [motion]);
  const [tabStop, setTabStop] = useStateFor(board.game, [squares.length >> 1, squares[0].length >> 1]);
  const [pointed, setPointed] = useState(null);
  const [meant, rival] = pointed ? entry.hopsTo(pointed) : [];
  const marks = marksOf(board, entry, hint);
  const inOrder = (items) => (flipped ? items.toReversed() : items);

  function onKeyDown(event, place) {
    if (event.key === "Enter" || event.key === " ") {
      entry.press(place);
    } else if (ARROWS[event.key]) {
      squareAt(place.map((at, axis) => at + ARROWS[event.key][axis] * (flipped ? -1 : 1)))?.focus();
    } else {
      return;
    }
    event.preventDefault();
  }

  function square({ owner, crowned, text, label, dark, name: content, count }, place) {
    const [down, across] = place;
    const lettered = row_labels.length && column_labels.length && column_labels[across] + row_labels[down];
    const name = label || lettered || `column ${across + 1}, row ${squares.length - down}`;
    const holds = [count > 1 && count, owner != null && board.sides[owner] + (crowned ? " king" : ""), content || text].filter(Boolean);
    const about = `${name}: ${holds.join(" ") || "empty"}`;
    const held = Object.keys(marks).filter((mark) => marks[mark].has(String(place)));
    const hasGhost = !rival && !meant?.source && same(meant?.target, place) && !holds.length;
    return html`<div
      key=${across}
      class=${classes(["square", ...held].join(" "), { dark })}
      role="gridcell"
      tabindex=${same(place, tabStop) ? 0 : -1}
      data-place=${String(place)}
      data-about=${about}
      aria-label=${[about, ...held.map((mark) => SPOKEN[mark])].filter(Boolean).join(", ")}
      onClick=${() => entry.press(place)}
      onKeyDown=${(event) => onKeyDown(event, place)}
      onPointerEnter=${(event) => event.pointerType === "mouse" && setPointed(place)}
      onPointerLeave=${() => setPointed(null)}
      onFocus=${() => (setPointed(place), setTabStop(place))}
      onBlur=${() => setPointed(null)}
    >
      ${isStacked ? stack(squares[down][across], board.sides) : piecesOn(place, picture, board.sides, motion)}
      ${owner == null && writing(text)}
      ${label && html`<small>${label}</small>`}
      ${hasGhost && html`<span class="ghost">${piece({ owner: moverOf(board) }, style, board.sides)}</span>`}
    </div>`;
  }

  const labels = (kind, names) =>
    names.length > 0 &&
    !geometry.isSlanted &&
    html`<div class="labels ${kind}" aria-hidden="true">${inOrder(names).map((name) => html`<span>${name}</span>`)}</div>`;
  const rows = squares.map((row, down) => {
    const [x, y] = geometry.centre([down, flipped ? row.length - 1 : 0]);
    return html`<div key=${down} class="row" role="row" style=${{ "--x": x - 0.5, "--y": y - 0.5 }}>
      ${inOrder(row.map((each, across) => square(each, [down, across])))}
    </div>`;
  });
  const timing = { "--motion": `${durationOf(motion?.hops ?? [])}ms` };
  return html`<div class=${classes(`board ${style}`, { slanted: geometry.isSlanted })} style=${timing} onMouseDown=${leaveKeysToTheGame}>
    ${labels("rows", row_labels)}
    <div class="field-of-play">
      ${ground(picture, board.sides, geometry)}
      <div class="squares" role="grid" aria-label="Board" ref=${grid}>${inOrder(rows)}</div>
      ${dice(picture, board.sides)} ${overlay(picture, entry, notes, hint, geometry)}
    </div>
    ${labels("columns", column_labels)}
  </div>`;
}

/** Actions that no press on a square could mean, such as a pass. */
export function boardButtons(entry) {
  const reachable = reachableHops(entry);
  const hasTwin = (hop) => reachable.some((other) => other !== hop && same(other.target, hop.target));
  const offBoard = entry.nextHops.filter((hop) => !hop.target || (reachable.includes(hop) && hasTwin(hop)));
  return html`<div class="board-buttons">
    ${offBoard.map((hop) => button(null, hop.name, () => entry.take(hop), { class: "primary" }))}
    ${entry.takeBack && button("undo", "Take back", entry.takeBack, { title: "Take back your last step" })}
  </div>`;
}

/** After a click on the board, the arrow keys step through the game, whatever had the focus. */
function leaveKeysToTheGame(event) {
  event.preventDefault();
  document.activeElement.blur();
}

const reachableHops = ({ nextHops, picked }) =>
  nextHops.filter((hop) => !hop.source || same(hop.source, picked));

/** For each mark, the squares that have it. */
function marksOf(board, entry, hint) {
  const last = entry.hops.length ? entry.hops : board.last;
  const hinted = entry.options.find(({ move }) => move === hint)?.hops ?? [];
  const marks = {
    legal: reachableHops(entry).map((hop) => hop.target),
    movable: entry.nextHops.map((hop) => hop.source),
    picked: [entry.picked],
    trail: last.map((hop) => hop.source),
    last: [last.at(-1)?.target],
    hinted: hinted.flatMap((hop) => [hop.source, hop.target]),
    winning: board.winning,
  };
  return Object.fromEntries(
    Object.entries(marks).map(([mark, places]) => [mark, new Set(places.map(String))]),
  );
}

/** `{hops, before}` where this picture is a move or a hop on from the one `before` it, and otherwise null. */
function useMotion(board, hops, picture) {
  const drawn = useRef(null);
  return useMemo(() => {
    const was = drawn.current;
    drawn.current = { board, hops, picture };
    if (was?.board.game !== board.game || was.board.start !== board.start || prefersStillness()) return null;
    const isNext =
      board.moves.length === was.board.moves.length + 1 && startsWith(board.moves, was.board.moves);
    const played = (board === was.board ? hops : isNext ? board.last : []).slice(was.hops.length);
    return played.length ? { hops: played, before: was.picture } : null;
  }, [picture]);
}
