// The board between its two players.

import { Board } from "./board.js";
import { el, fill } from "./dom.js";
import { piece } from "./pieces.js";
import { moverOf, winnerOf } from "./words.js";

export class Stage {
  #seats = [el(".seat"), el(".seat")];
  #caption = el("p.caption");

  constructor(onMove) {
    this.board = new Board(onMove);
    const [far, near] = this.#seats;
    this.element = el(".stage", {}, far, this.board.element, near, this.board.buttons, this.#caption);
  }

  /** `near` is the side at the bottom, `names` are who plays each, and `doing` is said of the mover. */
  show(state, { near = 0, names = [], doing = "to move", canMove, animate }) {
    const { squares, style, caption } = state.picture;
    this.element.style.setProperty("--rows", squares.length);
    this.element.style.setProperty("--columns", squares[0].length);
    this.board.show(state, { canMove, animate, flipped: near === 1 && style === "chequered" });
    this.#caption.textContent = caption;
    [1 - near, near].forEach((side, index) => {
      const isMoving = !state.result && moverOf(state) === side;
      const word = isMoving ? doing : state.result === "draw" ? "draw" : winnerOf(state) === side && "winner";
      fill(
        this.#seats[index],
        el("span.token", {}, piece(side, style, state.sides)),
        el("strong", {}, names[side] || state.sides[side]),
        names[side] && el("span.muted", {}, state.sides[side]),
        word && el(`span.turn${word === "thinking" ? ".busy" : ""}`, {}, word),
      );
    });
  }
}
