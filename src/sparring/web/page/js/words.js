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

/** Whether two players take turns with no dice or secrets, so that moves are written in numbered pairs. */
export const hasPairs = ({ kind }) => kind.players === 2 && !kind.has_chance && !kind.is_hidden;

/**
 * As in a written game: "3." for a move of the first side and "3…" for the second's. Either may move twice.
 * Where there are no pairs, one number covers a player's moves in a row, with the rolls among them.
 */
export function moveNumbers(board) {
  const { movers, by_chance, kind } = board;
  let number = 0;
  return movers.map((mover, index) => {
    if (hasPairs(board)) {
      if (mover === 0 || movers[index - 1] !== 0) number += 1;
      return number + (mover ? "…" : ".");
    }
    if (mover !== movers[index - 1] || (kind.players === 1 && !by_chance[index])) number += 1;
    return `${number}.`;
  });
}

export const SIDES = ["first", "second", "third", "fourth", "fifth", "sixth"];

export const winnerOf = ({ result }) => (SIDES.includes(result) ? SIDES.indexOf(result) : undefined);

export function resultText(board) {
  if (board.result === "draw") return board.why_drawn ? "Draw" : "Game over";
  return `${board.sides[winnerOf(board)]} wins`;
}

export const scoreText = (score) => String(Number(score.toPrecision(6))).replace("-", "−");

/** A sentence, for a finished game that has scores of its own. */
export function scoresText({ kind, scores, sides }) {
  if (!scores || !kind.has_scores) return "";
  if (kind.players === 1) return `Score: ${scoreText(scores[0])}.`;
  return `Scores: ${sides.map((side, at) => `${side} ${scoreText(scores[at])}`).join(", ")}.`;
}

export const moverOf = (board) => board.movers.at(-1);

export const isChance = (board) => board.by_chance.at(-1);

const MOST_TOLD = 6;

/** The last move, or where several can come between a person's turns, the latest of those since `side`'s own. */
export function lastMoves(board, side) {
  const { moves, movers, by_chance, sides } = board;
  const own = moves.findLastIndex((_, at) => movers[at] === side && !by_chance[at]);
  const first = hasPairs(board) ? moves.length - 1 : Math.max(own + 1, moves.length - MOST_TOLD);
  const told = moves.map((move, at) => (by_chance[at] ? `Chance gave ${move}.` : `${sides[movers[at]]} played ${move}.`));
  return told.slice(Math.min(first, moves.length - 1)).join(" ");
}

/** A forced pass or a second move running, either of which would otherwise look like a fault. */
export function turnNews(board) {
  const [mover, last] = [board.sides[moverOf(board)], board.sides[board.movers.at(-2)]];
  if (board.must_pass) return `${mover} has no move, and must pass.`;
  if (board.passed) return `${last} had no move, and had to pass.`;
  const movesAgain = !board.result && last === mover && hasPairs(board);
  return movesAgain ? `${mover} played ${board.moves.at(-1)}, and moves again.` : "";
}
