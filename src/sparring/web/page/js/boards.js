// Boards as the server describes them. The same game always has the same board, so they are kept.

import { ask, useAnswer } from "./api.js";

const MOST_KEPT = 600;
const kept = new Map();

const keyOf = ({ game, position = "", moves = [] }) => JSON.stringify([game, position, moves]);

/** The first `count` moves of a board's game, as a request. */
export const upTo = (board, count = board.moves.length) => ({
  game: board.game,
  position: board.start,
  moves: board.moves.slice(0, count),
});

/** How many moves two lists begin with alike. */
export function sharedLength(moves, others) {
  const differs = moves.findIndex((move, index) => move !== others[index]);
  return differs < 0 ? moves.length : differs;
}

export const startsWith = (moves, start) => sharedLength(start, moves) === start.length;

/** Keep a board as the answer to `where`, so that it needs no request. */
export function keep(board, where) {
  kept.delete(keyOf(where));
  kept.set(keyOf(where), board);
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  return board;
}

/** `{board}` or `{error}`, and `{}` meanwhile. A game with a bad move comes as far as that move. */
export function useBoard(where) {
  const known = where && kept.get(keyOf(where));
  const { answer = known, error } = useAnswer(where && !known && "board?partly=true", where);
  return answer ? { board: keep(answer, where) } : { error };
}

/** The server refuses a move that is not legal. */
export async function boardAfter(board, move, signal) {
  const after = await ask("board", { ...upTo(board), moves: [...board.moves, move] }, signal);
  return keep(after, upTo(after));
}
