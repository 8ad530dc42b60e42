// A board that draws whatever picture a game gives, and turns clicks and keys into that game's moves.

import { button, el, fill } from "./dom.js";
import { Overlay } from "./overlay.js";
import { animateMove, piece } from "./pieces.js";
import { moverOf } from "./words.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const same = (a, b) => Boolean(a && b) && a[0] === b[0] && a[1] === b[1];

export class Board {
  element = el(".board");
  /** For actions that are no square, such as a pass. */
  buttons = el(".board-buttons");
  #overlay = new Overlay();
  #squares = [];
  #shape = "";
  #hops = []; // Of the move that is being entered.
  #picked = null;
  #notes = [];
  #hint = null;

  constructor(onMove) {
    this.onMove = onMove;
  }

  /** `state` is the server's description of a position. */
  show(state, { canMove = false, flipped = false, animate = false } = {}) {
    const alreadyShown = Math.max(0, this.#hops.length - 1);
    Object.assign(this, { state, canMove, flipped });
    [this.#hops, this.#picked, this.#notes, this.#hint] = [[], null, [], null];
    this.#paint(animate ? state.last.slice(alreadyShown) : []);
  }

  /** `notes` are `{move, probability, value, exact, isBest}`. */
  annotate(notes) {
    this.#notes = notes;
    this.#mark();
  }

  hint(move) {
    this.#hint = move;
    this.#mark();
  }

  /** Take back the hops of an unfinished move. Gives whether there were any. */
  cancel() {
    const begun = this.canMove && this.#hops.length > 0;
    if (begun) this.#hops = [];
    this.#picked = null;
    if (this.state) this.#paint([]);
    return begun;
  }

  get #picture() {
    return this.#hops.findLast((hop) => hop.picture)?.picture ?? this.state.picture;
  }

  get #options() {
    return this.state.options.filter(({ hops }) =>
      this.#hops.every((hop, at) => hops[at].action === hop.action),
    );
  }

  get #nextHops() {
    const hops = this.canMove ? this.#options.map(({ hops }) => hops[this.#hops.length]) : [];
    return [...new Map(hops.map((hop) => [hop.action, hop])).values()];
  }

  #squareAt = ([row, column]) => this.#squares[row][column];

  #build({ squares, style, row_labels, column_labels }) {
    const inOrder = (items) => (this.flipped ? items.toReversed() : items);
    const square = (place) =>
      el(".square", {
        role: "gridcell",
        tabindex: -1,
        "data-place": place.join(),
        onclick: () => this.#press(place),
        onmousedown: (event) => event.preventDefault(), // Clicking leaves the arrow keys to the move list.
        onkeydown: (event) => this.#onKey(event, place),
        onpointerenter: () => this.#preview(place),
        onpointerleave: () => this.#preview(null),
        onfocus: () => this.#preview(place),
        onblur: () => this.#preview(null),
      });
    this.#squares = squares.map((row, down) => row.map((_, across) => square([down, across])));
    this.#squareAt([squares.length >> 1, squares[0].length >> 1]).tabIndex = 0;
    const labels = (kind, names) =>
      names.length > 0 &&
      el(
        `.labels.${kind}`,
        { "aria-hidden": "true" },
        inOrder(names).map((name) => el("span", {}, name)),
      );
    const rows = inOrder(this.#squares).map((row) => el(".row", { role: "row" }, inOrder(row)));
    this.element.className = `board ${style}`;
    fill(
      this.element,
      labels("rows", row_labels),
      el(
        ".field-of-play",
        {},
        el(".squares", { role: "grid", "aria-label": "Board" }, rows),
        this.#overlay.element,
      ),
      labels("columns", column_labels),
    );
  }

  #paint(animated) {
    const { squares, style, row_labels, column_labels } = this.#picture;
    const { game, sides } = this.state;
    const shape = JSON.stringify([game, style, squares.length, row_labels, column_labels, this.flipped]);
    if (shape !== this.#shape) this.#build(this.#picture);
    this.#shape = shape;
    const was = this.#squares.flat().map((square) => [square, square.querySelector(".piece:not(.leaving)")]);
    squares.forEach((row, down) =>
      row.forEach(({ owner, crowned, text, label, dark }, across) => {
        const square = this.#squareAt([down, across]);
        const lettered =
          row_labels.length && column_labels.length && column_labels[across] + row_labels[down];
        const name = label || lettered || `column ${across + 1}, row ${squares.length - down}`;
        const holds = [owner != null && sides[owner] + (crowned ? " king" : ""), text].filter(Boolean);
        square.dataset.about = `${name}: ${holds.join(" ") || "empty"}`;
        square.classList.toggle("dark", dark);
        fill(
          square,
          owner != null && piece(owner, style, sides, crowned),
          text && el("span.text", {}, text),
          label && el("small", {}, label),
        );
      }),
    );
    this.#mark();
    animateMove(animated, this.#picture, this.#squareAt, was);
  }

  #mark() {
    const next = this.#nextHops;
    const reachable = next.filter((hop) => !hop.source || same(hop.source, this.#picked));
    const last = this.#hops.length ? this.#hops : this.state.last;
    const hinted = this.#options.find(({ move }) => move === this.#hint)?.hops ?? [];
    const marks = {
      legal: reachable.map((hop) => hop.target),
      movable: next.map((hop) => hop.source),
      picked: [this.#picked],
      trail: last.map((hop) => hop.source),
      last: [last.at(-1)?.target],
      hinted: hinted.flatMap((hop) => [hop.source, hop.target]),
    };
    const spoken = {
      legal: "legal move",
      movable: "can move",
      picked: "picked up",
      last: "last move",
      hinted: "hint",
    };
    this.#squares.forEach((row, down) =>
      row.forEach((square, across) => {
        const held = Object.keys(marks).filter((mark) =>
          square.classList.toggle(
            mark,
            marks[mark].some((place) => same(place, [down, across])),
          ),
        );
        square.ariaLabel = [square.dataset.about, ...held.map((mark) => spoken[mark])]
          .filter(Boolean)
          .join(", ");
      }),
    );
    const hasTwin = (hop) => reachable.some((other) => other !== hop && same(other.target, hop.target));
    const offBoard = next.filter((hop) => !hop.target || (reachable.includes(hop) && hasTwin(hop)));
    fill(
      this.buttons,
      offBoard.map((hop) => button(null, hop.name, () => this.#take(hop), { class: "primary" })),
    );
    this.#drawOverlay();
  }

  #drawOverlay() {
    const size = [this.#squares.length, this.#squares[0].length];
    const centre = (place) =>
      [1, 0].map((axis) => (this.flipped ? size[axis] - 0.5 - place[axis] : place[axis] + 0.5));
    const notes = this.#options.flatMap(({ move, hops }) => {
      const [note, left] = [this.#notes.find((each) => each.move === move), hops.slice(this.#hops.length)];
      const isHint = move === this.#hint;
      const isShown =
        (note || isHint) && left.length && (!this.#picked || same(left[0].source, this.#picked));
      return isShown ? [{ ...note, hops: left, isHint }] : [];
    });
    this.#overlay.draw(notes, size, centre);
  }

  /** The hops that a press on `place` could mean. Where pieces drop, anywhere in the column will do. */
  #hopsTo(place) {
    const drops = this.#picture.style === "holes";
    const hops = this.#nextHops.filter(
      (hop) => !this.#picked || !hop.source || same(hop.source, this.#picked),
    );
    const exact = hops.filter((hop) => same(hop.target, place));
    return exact.length || !drops ? exact : hops.filter((hop) => hop.target?.[1] === place[1]);
  }

  #press(place) {
    const hops = this.#hopsTo(place);
    const isSource = this.#nextHops.some((hop) => same(hop.source, place));
    if (hops.length === 1 && (this.#picked || !isSource)) return this.#take(hops[0]);
    if (this.#hops.length && !isSource) return;
    this.#picked = isSource && (this.#hops.length || !same(place, this.#picked)) ? place : null;
    this.#mark();
  }

  #take(hop) {
    this.#hops.push(hop);
    this.#preview(null);
    if (!hop.picture) {
      [this.canMove, this.#picked] = [false, null];
      this.#mark();
      return this.onMove(this.#options[0].move);
    }
    this.#picked = this.#nextHops.some(({ source }) => same(source, hop.target)) ? hop.target : null;
    this.#paint([hop]);
  }

  #preview(place) {
    this.element.querySelector(".ghost")?.remove();
    const [hop, rival] = place ? this.#hopsTo(place) : [];
    if (!hop || rival || hop.source || this.#squareAt(hop.target).querySelector(".text, .piece")) return;
    const ghost = piece(moverOf(this.state), this.#picture.style, this.state.sides);
    this.#squareAt(hop.target).append(el("span.ghost", {}, ghost));
  }

  #onKey(event, place) {
    if (event.key === "Enter" || event.key === " ") {
      this.#press(place);
    } else if (ARROWS[event.key]) {
      const [row, column] = place.map((at, axis) => at + ARROWS[event.key][axis] * (this.flipped ? -1 : 1));
      const square = this.#squares[row]?.[column];
      if (square) [event.currentTarget.tabIndex, square.tabIndex] = [-1, 0];
      square?.focus();
    } else {
      return;
    }
    event.preventDefault();
  }
}
