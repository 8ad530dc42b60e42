// Numbers and names as people read them.

const TITLES = new Map([
  ["connect4", "Connect 4"],
  ["tictactoe", "Tic-tac-toe"],
]);

export function gameTitle(name) {
  const [family, variant] = name.split(":");
  const title = TITLES.get(family) ?? family.charAt(0).toUpperCase() + family.slice(1);
  return variant ? `${title} (${variant})` : title;
}

export function percent(share, digits = 0) {
  if (share == null) return "";
  return share > 0 && share < 0.005 && !digits ? "<1%" : `${(100 * share).toFixed(digits)}%`;
}

export function signed(value) {
  if (value == null) return "";
  const size = Math.abs(value).toFixed(2);
  return size === "0.00" ? size : (value < 0 ? "−" : "+") + size;
}

export const whole = new Intl.NumberFormat("en").format;

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 })
  .format;

export function duration(seconds) {
  if (seconds < 90) return `${seconds.toFixed(0)} s`;
  return seconds < 5400 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export const verdictText = (verdict) =>
  verdict.turns_left ? `${verdict.value} in ${verdict.turns_left}` : verdict.value;

/** As in a written game: "3." for a move of the first side and "3…" for the second's. Either may move twice. */
export function moveNumbers({ movers }) {
  let number = 0;
  return movers.map((mover, index) => {
    if (mover === 0 || movers[index - 1] !== 0) number += 1;
    return number + (mover ? "…" : ".");
  });
}

export const winnerOf = (board) => ({ first: 0, second: 1 })[board.result];

export function resultText(board) {
  return board.result === "draw" ? "Draw" : `${board.sides[winnerOf(board)]} wins`;
}

export const moverOf = (board) => board.movers.at(-1);

export const SIDES = ["first", "second"];

/** A forced pass or a second move running, either of which would otherwise look like a fault. */
export function turnNews(board) {
  const [mover, last] = [board.sides[moverOf(board)], board.sides[board.movers.at(-2)]];
  if (board.must_pass) return `${mover} has no move, and must pass.`;
  if (board.passed) return `${last} had no move, and had to pass.`;
  return !board.result && last === mover ? `${mover} played ${board.moves.at(-1)}, and moves again.` : "";
}
