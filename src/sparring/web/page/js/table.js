// What Play and Analyse share: one game on a board, with its moves and what a player thinks of them.

import { useLayoutEffect, useRef, useState } from "../lib/hooks.js";
import { Refusal, ask, attempt, useAnswer } from "./api.js";
import { upTo, useBoard } from "./boards.js";
import { useEntry } from "./entry.js";
import { MoveList, graph } from "./history.js";
import { useStateFor } from "./hooks.js";
import { send, useKeys } from "./inputs.js";
import { Insight, notesOf } from "./insight.js";
import { useReview } from "./review.js";
import { Stage } from "./stage.js";
import { amend, store, tryAgain, update } from "./store.js";
import { button, html, iconButton, linkButton } from "./ui.js";

/** The address's values, with `defaults` written into it so that a link or a reload means the same game. */
export function useValues(defaults) {
  const missing = Object.entries(defaults).filter(([name]) => !store.values[name]);
  useLayoutEffect(() => void (missing.length && amend(Object.fromEntries(missing))));
  return { ...store.values, ...Object.fromEntries(missing) };
}

/** The arguments of `useAnswer` for what `player` thinks of a board, if there is one. */
export function thoughtOn(board, player) {
  if (!board) return [];
  const { table, turn } = board;
  return table ? ["table/think", { table, turn, player }] : ["think", { ...upTo(board), player }];
}

/**
 * The whole game is `line`, and the position of it that is on the board is `shown`. Each is missing while it loads.
 * A hidden game that the server keeps has no earlier positions to show or to judge.
 *
 * `loaded` is from `useBoard`. `analyst` may be null, and thinks only where `isOpen(shown, isAtEnd)` allows a
 * move or the user looks back. `exact` judges moves by exact values too.
 */
export function useTable({ game, loaded, analyst, exact, isOpen }) {
  const line = loaded.board;
  const length = line?.moves.length;
  const wanted = Number.parseInt(store.values.ply);
  const ply = wanted >= 0 && wanted < length && !line.table ? wanted : length;
  const isAtEnd = ply === length;
  const earlier = useBoard(!isAtEnd && upTo(line, ply));
  const shown = isAtEnd ? line : earlier.board;
  const canMove = Boolean(shown) && isOpen(shown, isAtEnd);
  const isWeighed = analyst && shown && !shown.result && (canMove || !isAtEnd);
  const thought = useAnswer(...thoughtOn(isWeighed && shown, analyst));
  const isSolved = isWeighed && !shown.kind.is_hidden;
  const solved = useAnswer(isSolved && "exact", isSolved && upTo(shown));
  const review = useReview(line, line?.table ? null : analyst, exact);
  const entry = useEntry(shown, canMove);
  useKeys({ Escape: entry.cancel });

  const seek = (count) => () => amend({ ply: count >= length ? "" : Math.max(count, 0) });
  /** The inputs of any table. `play(move, signal)` acts on a move, once `isReady`. */
  const handlers = (play, isReady) => ({
    seek: { when: line, act: seek },
    step: { when: line, act: (count) => seek(ply + count) },
    move: {
      when: isReady,
      act(move, signal) {
        if (canMove) return play(move, signal);
        throw new Refusal(shown.result ? "The game is over." : "It is not your move in this position.");
      },
    },
    digit: {
      when: isReady,
      act: (digit, signal) =>
        canMove && shown.options.some(({ move }) => move === digit) ? play(digit, signal) : null,
    },
  });
  const error = loaded.error ?? earlier.error;
  return { game, line, shown, ply, isAtEnd, canMove, error, thought, solved, review, entry, seek, handlers };
}

/** The board, with the buttons that step through the game. */
export function TableStage({ table, ...staging }) {
  const { game, shown, error, entry, thought, solved } = table;
  const [turned, setTurned] = useStateFor(game, false);
  const turn = () => setTurned(!turned);
  useKeys({ f: turn });
  const notes = notesOf(thought.answer, solved.answer);
  return html`<${Stage} ...${{ game, board: shown, error, entry, notes, turned, ...staging }}>
    <div class="steps" hidden=${Boolean(shown?.table)}>
      ${iconButton("first", "First position", () => send("step", -Infinity))}
      ${iconButton("back", "Previous move", () => send("step", -1))}
      ${iconButton("on", "Next move", () => send("step", 1))}
      ${iconButton("last", "Last position", () => send("step", Infinity))}
      ${iconButton("flip", "Turn the board round", turn)}
    </div>
  <//>`;
}

export function MovesCard({ table: { line, review, ply }, marks }) {
  const typed = useRef();
  useKeys({ m: () => typed.current.focus() });
  function onSubmit(event) {
    event.preventDefault();
    const move = typed.current.value.trim();
    typed.current.value = "";
    if (move) send("move", move);
  }
  return html`<section class="card">
    <h2>Moves</h2>
    <${MoveList} line=${line} judged=${review.judged} marks=${marks} ply=${ply} />
    <form class="typed" onSubmit=${onSubmit}>
      <input ref=${typed} aria-label="Type a move" placeholder="Type a move" autocomplete="off" autocapitalize="off" />
      <button type="submit">Move</button>
    </form>
  </section>`;
}

/** `side` is whose value the graph follows, where the sides' values are not each other's opposites. */
export function thinking({ game, line, shown, ply, error, thought, solved, review }, side = 0) {
  if (error) return null;
  return html`<div class="thinking">
    <${Insight} game=${game} board=${shown} thought=${thought} solved=${solved} />
    ${line && !line.table && graph(line, review.judged, ply, side)}
    <p class="help">${credit(review)}</p>
  </div>`;
}

function credit({ judged, judge, error }) {
  if (error) return html`The game was not judged. ${error} ${linkButton("Judge it again", tryAgain)}`;
  if (judged.every((move) => move.by_chance)) return null;
  const hasValues = judged.some((move) => move.best_value != null);
  return hasValues ? `Value over the game, by ${judge}.` : `${judge} estimates no values.`;
}

/** What to say of an address whose game could be read only in part. */
export const addressFault = (line) =>
  line?.error &&
  html`<span class="fault" role="alert">The game in the address stops here. ${line.error}</span>`;

/** A card that is open on a wide screen and folded on a narrow one, where `summary` stands for it. */
export function SetupCard({ title, summary, startsOpen, children }) {
  const [isOpen, setOpen] = useState(() => startsOpen || matchMedia("(min-width: 1180px)").matches);
  return html`<details class="card setup" open=${isOpen} onToggle=${(event) => setOpen(event.target.open)}>
    <summary><h2>${title}</h2><span class="muted">${summary}</span></summary>
    <div class="fields">${children}</div>
  </details>`;
}

/** Save `line` as a file. `details` are the rest of the request. */
export function download(line, details) {
  attempt(
    () => ask("pdn", { ...upTo(line), ...details }),
    ({ answer, error }) => {
      if (error) return update({ alert: { message: error } });
      const href = URL.createObjectURL(new Blob([answer.text], { type: "text/plain" }));
      Object.assign(document.createElement("a"), {
        href,
        download: `${line.game.replace(/\W/g, "-")}.pdn`,
      }).click();
      setTimeout(() => URL.revokeObjectURL(href), 10_000);
    },
  );
}

export const downloadButton = (line, details) =>
  button("download", "Download", () => download(line, details), { disabled: !line });
