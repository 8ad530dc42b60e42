// Where the game in Play comes from, and how it moves on. Both hooks give the same things:
//
// `loaded` is as from `useBoard`, and `play(move, signal)` is the handler of a move. `isTheirs` says that the
// page is waiting for chance or the opponent, and `error` why that failed.

import { useLayoutEffect, useRef } from "../lib/hooks.js";
import { ask, useAnswer } from "./api.js";
import { boardAfter, keep, upTo, useBoard } from "./boards.js";
import { useWait } from "./hooks.js";
import { amend, push } from "./store.js";
import { prefersStillness } from "./ui.js";
import { isChance, moverOf } from "./words.js";

const SETTLING_MILLISECONDS = 420; // The person's piece lands before the reply moves.

const seedOf = (values) => (values.seed ? Number(values.seed) : null);

/** Hand an answer to `accept`, once `line` has been on the board for a moment. */
function useSettled(line, answer, accept) {
  const hasSettled = useWait(line, prefersStillness() ? 0 : SETTLING_MILLISECONDS);
  useLayoutEffect(() => void (answer && hasSettled && accept(answer)), [answer, hasSettled]);
}

/** A game whose moves are all in the address. `side` is -1 for a person who only watches. */
export function useOpenMatch(values, side, isUsed) {
  const { game, opponent, position } = values;
  const loaded = useBoard(isUsed && { game, position });
  const line = loaded.board;

  /** The address of a game that could not be read in full is left for Back to find. */
  function advance(board, changes, isPushed = line.error) {
    keep(board, { game, position: board.position });
    if (isPushed) push({ position: board.position, ...changes }, {});
    else amend({ position: board.position, ...changes });
  }

  const isTheirs = Boolean(line) && !line.result && !line.error && (isChance(line) || moverOf(line) !== side);
  const [path, asked] = isTheirs && isChance(line) ? ["roll", { seed: seedOf(values) }] : ["reply", { player: opponent }];
  const reply = useAnswer(isTheirs && path, isTheirs && { ...upTo(line), ...asked });
  useSettled(line, reply.answer, advance);

  async function play(move, signal) {
    const board = await boardAfter(line, move, signal);
    return () => advance(board, { ply: "" });
  }
  return { loaded, isTheirs, error: reply.error, play, advance };
}

/**
 * A hidden game, which the server keeps. The address names its `table`, and holds its moves only once it is
 * over. A `position` in the address is where the next deal starts.
 */
export function useHiddenMatch(values, side, isUsed) {
  const { game, opponent: player, position = "", table, turn } = values;
  const dealing = { game, position, player, side: String(Math.max(side, 0) + 1), seed: seedOf(values) };
  const [path, body] = table ? ["table", { table, player, turn: Number(turn) || 0 }] : ["deal", dealing];
  const latest = useRef();
  const line = table && latest.current?.table === table && latest.current.turn === body.turn ? latest.current : undefined;
  const { answer, error } = useAnswer(isUsed && !line && path, body);

  function advance(board) {
    latest.current = board;
    if (board.table) return amend({ table: board.table, turn: board.turn, position: "", ply: "" });
    amend({ table: "", turn: "", position: keep(board, { game, position: board.position }).position });
  }
  useLayoutEffect(() => void (answer && advance(answer)), [answer]);

  const isTheirs = Boolean(line) && side < 0;
  const reply = useAnswer(isTheirs && "table", { ...body, watch: true });
  useSettled(line, reply.answer, advance);

  async function play(move, signal) {
    const board = await ask("table", { ...body, move }, signal);
    return () => advance(board);
  }
  return { loaded: { board: line, error }, isTheirs, error: reply.error, play };
}
