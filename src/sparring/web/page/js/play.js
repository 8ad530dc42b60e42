// The Play view: a person against any player.

import { useLayoutEffect } from "../lib/hooks.js";
import { address } from "./address.js";
import { ask, useAnswer } from "./api.js";
import { boardAfter, keep, upTo, useBoard } from "./boards.js";
import { useLast, useStateFor, useWait } from "./hooks.js";
import { send, useInputs, useKeys } from "./inputs.js";
import { PlayerPicker, gamePicker } from "./picker.js";
import { describePlayer, hasOpinions, searching, usualGame, usualPlayer } from "./players.js";
import { amend, push, startAfresh, store, tryAgain } from "./store.js";
import {
  MovesCard,
  SetupCard,
  TableStage,
  addressFault,
  downloadButton,
  thinking,
  useTable,
  useValues,
} from "./table.js";
import { Field, button, classes, html, linkButton, option, prefersStillness } from "./ui.js";
import { SIDES, gameTitle, moverOf, resultText, turnNews, winnerOf } from "./words.js";

const SETTLING_MILLISECONDS = 420; // The person's piece lands before the reply moves.
const OPPONENT = "alphabeta@4";

export function Play({ catalogue }) {
  const game = store.values.game || usualGame(catalogue);
  const values = useValues({ game, opponent: usualPlayer(catalogue, game, OPPONENT), side: "first" });
  const { opponent, position } = values;
  const side = Number(values.side === "second");
  const isMine = (board) => !board.result && moverOf(board) === side;
  const adviser = hasOpinions(opponent) ? opponent : usualPlayer(catalogue, game);
  const isSeeing = values.think !== "off";
  const table = useTable({
    game,
    loaded: useBoard({ game, position }),
    analyst: isSeeing ? adviser : null,
    isOpen: (board, isAtEnd) => isAtEnd && isMine(board),
  });
  const { line, shown, canMove, entry } = table;

  /** The address of a game that could not be read in full is left for Back to find. */
  function advance(board, changes, isPushed = line.error) {
    keep(board, { game, position: board.position });
    if (isPushed) push({ position: board.position, ...changes }, {});
    else amend({ position: board.position, ...changes });
  }

  const isTheirs = Boolean(line) && !line.result && !line.error && !isMine(line);
  const reply = useAnswer(isTheirs && "reply", isTheirs && { ...upTo(line), player: opponent });
  const hasSettled = useWait(line, prefersStillness() ? 0 : SETTLING_MILLISECONDS);
  useLayoutEffect(
    () => void (reply.answer && hasSettled && advance(reply.answer)),
    [reply.answer, hasSettled],
  );

  const [wantsHint, setWantsHint] = useStateFor(shown, false);
  const isHinted = wantsHint && canMove;
  const hint = useAnswer(isHinted && "think", isHinted && { ...upTo(shown), player: searching(adviser) });

  const lastOwnMove = line ? line.movers.slice(0, -1).lastIndexOf(side) : -1;
  async function undo(_, signal) {
    if (entry.hops.length) return entry.cancel;
    if (lastOwnMove < 0) return store.kept.lastGame && (() => push(store.kept.lastGame, {}));
    const board = await ask("board", upTo(line, lastOwnMove), signal);
    return () => advance(board, { ply: "" }, true);
  }

  async function play(move, signal) {
    const board = await boardAfter(line, move, signal);
    return () => advance(board, { ply: "" });
  }

  const isReady = shown && !isTheirs;
  useInputs(
    {
      ...table.handlers(play, isReady),
      undo: { when: line, act: undo },
      hint: { when: isReady, act: () => () => (setWantsHint(true), tryAgain()) },
    },
    table.error ?? reply.error,
  );

  function newGame(changes = {}) {
    const isUntouched = !position || (line && lastOwnMove < 0 && line.moves.length === 1);
    startAfresh({ ...changes, position: "", ply: "" }, isUntouched ? store.kept : { lastGame: values });
  }
  useKeys({ n: newGame });

  // A finished game keeps its players, so a change of them is for the next game.
  const onGame = (other) => newGame({ game: other, opponent: usualPlayer(catalogue, other, OPPONENT) });
  const onOpponent = (other) => (line?.result ? newGame : amend)({ opponent: other });
  const onSide = (other) => (line?.result ? newGame : startAfresh)({ side: other }, store.kept);

  const { title } = describePlayer(catalogue, opponent);
  const names = (mine) => (side ? [title, mine] : [mine, title]);
  const sides = useLast(line?.sides, game);
  const [headline, detail] = statusOf(table, side, reply);
  return html`<div class="game-view">
    <div class="left">
      <${SetupCard} title="Match" summary="${gameTitle(game)} against ${title}">
        ${gamePicker(catalogue, game, onGame)}
        <${PlayerPicker} catalogue=${catalogue} game=${game} label="Opponent" spec=${opponent} onChange=${onOpponent} />
        <${Field} label="You play" value=${SIDES[side]} onValue=${onSide}>
          ${SIDES.map((each, index) => option(each, sides ? `${sides[index]}, moving ${each}` : `Moving ${each}`))}
        <//>
      <//>
      <${MovesCard} table=${table} />
    </div>
    <${TableStage}
      table=${table}
      side=${side}
      names=${names("You")}
      doing=${isTheirs && table.isAtEnd && !reply.error ? "thinking" : "to move"}
      hint=${hint.answer?.best_move}
    />
    <div class="right">
      <section class="card">
        <div class=${classes("status", { over: line?.result && table.isAtEnd })} role="status">
          <strong>${headline}</strong>
          <span>${isHinted ? hintText(hint) : detail}</span>
          ${addressFault(line)}
        </div>
        <div class="actions">
          ${button("undo", "Undo", () => send("undo"), {
            title: lastOwnMove < 0 ? "Bring back the last game (U)" : "Take back your last move (U)",
            disabled: lastOwnMove < 0 && !entry.hops.length && !store.kept.lastGame,
          })}
          ${button("hint", "Hint", () => send("hint"), { title: "Show a good move (H)", disabled: !canMove })}
          ${button("plus", "New game", newGame, { title: "Start again (N)", class: line?.result ? "primary" : "" })}
        </div>
      </section>
      <section class="card">
        <label class="switch">
          <h2>See it think</h2>
          <input type="checkbox" role="switch" checked=${isSeeing} onChange=${() => amend({ think: isSeeing ? "off" : "" })} />
        </label>
        ${isSeeing && thinking(table)}
      </section>
      <div class="actions after">
        ${downloadButton(line, { names: names("Human") })}
        <a class="button" href=${address("analyse", { game, analyst: adviser, position })}>Analyse this game</a>
      </div>
    </div>
  </div>`;
}

function hintText({ answer, error }) {
  if (answer) return `Hint: ${answer.best_move}`;
  return error ? `No hint. ${error}` : html`<span class="busy">Looking for a hint…</span>`;
}

/** A headline, and a line under it. */
function statusOf({ line, ply, isAtEnd, error }, side, reply) {
  if (!line) return error ? ["No game", "Back returns to where you were."] : ["Loading…"];
  const count = line.moves.length;
  if (!isAtEnd)
    return [
      "Looking back",
      html`After ${ply} of ${count} moves. ${linkButton("Return to the game", () => send("step", Infinity))}`,
    ];
  if (line.result === "draw") return ["A draw", line.why_drawn];
  if (line.result)
    return [winnerOf(line) === side ? "You win" : "You lose", `${resultText(line)} after ${count} moves.`];
  if (reply.error)
    return [
      "No reply",
      html`${reply.error} Choose another opponent, or ${linkButton("try again", tryAgain)}.`,
    ];
  if (line.error && moverOf(line) !== side)
    return ["Paused", linkButton("Play on from here", () => push({ position: line.position }))];
  const last = count
    ? `${line.sides[line.movers.at(-2)]} played ${line.moves.at(-1)}.`
    : `You play ${line.sides[side]}.`;
  return [moverOf(line) === side ? "Your move" : "Thinking…", turnNews(line) || last];
}
