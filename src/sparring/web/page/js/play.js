// The Play view: a person against any player, who takes every other seat.

import { address } from "./address.js";
import { ask, useAnswer } from "./api.js";
import { upTo, useBoard } from "./boards.js";
import { useLast, useStateFor } from "./hooks.js";
import { send, useInputs, useKeys } from "./inputs.js";
import { useHiddenMatch, useOpenMatch } from "./matches.js";
import { PlayerPicker, gamePicker } from "./picker.js";
import {
  describePlayer,
  hasOpinions,
  kindOf,
  searching,
  usualGame,
  usualOpponent,
  usualPlayer,
  withoutLevel,
} from "./players.js";
import { amend, push, startAfresh, store, tryAgain } from "./store.js";
import {
  MovesCard,
  SetupCard,
  TableStage,
  addressFault,
  downloadButton,
  thinking,
  thoughtOn,
  useTable,
  useValues,
} from "./table.js";
import { Field, button, classes, html, linkButton, option } from "./ui.js";
import { SIDES, gameTitle, isChance, lastMoves, moverOf, resultText, scoresText, turnNews, winnerOf } from "./words.js";

const WATCHING = "none";

export function Play({ catalogue }) {
  const game = store.values.game || usualGame(catalogue);
  const values = useValues({ game, opponent: usualOpponent(catalogue, game), side: "first" });
  const { opponent, position } = values;
  const kind = kindOf(catalogue, game);
  const [seats, isAlone] = [SIDES.slice(0, kind.players), kind.players === 1];
  const side = isAlone && values.side === WATCHING ? -1 : Math.max(seats.indexOf(values.side), 0);
  const isMine = (board) => !board.result && !isChance(board) && moverOf(board) === side;
  const adviser = hasOpinions(opponent) ? withoutLevel(opponent) : usualPlayer(catalogue, game);
  const isSeeing = values.think !== "off";

  // A hidden game is like any other once it is over.
  const given = useBoard(kind.is_hidden && position && !values.table && { game, position });
  const isSecret = kind.is_hidden && !given.board?.result;
  const open = useOpenMatch(values, side, !isSecret);
  const hidden = useHiddenMatch(values, side, isSecret && (!position || values.table || given.board || given.error));
  const match = isSecret ? hidden : open;
  const table = useTable({
    game,
    loaded: match.loaded,
    analyst: isSeeing ? adviser : null,
    isOpen: (board, isAtEnd) => isAtEnd && isMine(board),
  });
  const { line, shown, canMove, entry } = table;

  const [wantsHint, setWantsHint] = useStateFor(shown, false);
  const isHinted = wantsHint && canMove;
  const hint = useAnswer(...thoughtOn(isHinted && shown, searching(catalogue, game, adviser)));

  // Other dice follow an undo or a new game, even with a seed, so that neither shows a roll to come.
  const freshDice = { seed: values.seed && Number(values.seed) + 1 };
  const isOwn = (mover, at) => mover === side && !line.by_chance[at];
  const lastOwnMove = line && !kind.is_hidden ? line.movers.slice(0, -1).findLastIndex(isOwn) : -1;
  async function undo(_, signal) {
    if (entry.hops.length) return entry.cancel;
    if (lastOwnMove < 0) return store.kept.lastGame && (() => push({ table: "", ...store.kept.lastGame }, {}));
    const board = await ask("board", upTo(line, lastOwnMove), signal);
    return () => open.advance(board, { ply: "", ...freshDice }, true);
  }

  const isReady = shown && !match.isTheirs;
  useInputs(
    {
      ...table.handlers(match.play, isReady),
      undo: { when: line, act: undo },
      hint: { when: isReady, act: () => () => (setWantsHint(true), tryAgain()) },
    },
    table.error ?? match.error,
  );

  function newGame(changes = {}) {
    const hasMoved = line && (line.result || line.movers.slice(0, -1).some(isOwn));
    const isUntouched = line ? !hasMoved && (kind.has_chance || line.moves.length <= 1) : !position;
    const fresh = { ...changes, position: "", ply: "", table: "", turn: "", ...freshDice };
    startAfresh(fresh, isUntouched ? store.kept : { lastGame: values });
  }
  useKeys({ n: newGame });

  // A finished game keeps its players, so a change of them is for the next game. No seat is swapped in secret.
  const onGame = (other) => newGame({ game: other, opponent: usualOpponent(catalogue, other) });
  const onOpponent = (other) => (line?.result ? newGame : amend)({ opponent: other });
  const onSide = (other) =>
    (line?.result || (isSecret && !isAlone) ? newGame : startAfresh)({ side: other }, store.kept);

  const { title } = describePlayer(catalogue, opponent);
  const ownSeat = line?.side ?? side;
  const names = (mine) => seats.map((_, seat) => (seat === ownSeat && side >= 0 ? mine : title));
  const sides = useLast(line?.sides, game);
  const seatName = (each, index) => (sides ? `${sides[index]}, moving ${each}` : `Moving ${each}`);
  const [headline, detail] = statusOf(table, side, match.error);
  const isThinking = match.isTheirs && table.isAtEnd && !match.error;
  return html`<div class="game-view">
    <div class="left">
      <${SetupCard} title="Match" summary="${gameTitle(game)} ${isAlone ? "with" : "against"} ${title}">
        ${gamePicker(catalogue, game, onGame)}
        <${PlayerPicker}
          catalogue=${catalogue}
          game=${game}
          label=${isAlone ? "Helper" : "Opponent"}
          spec=${opponent}
          onChange=${onOpponent}
        />
        <${Field} label="You play" value=${seats[side] ?? WATCHING} onValue=${onSide}>
          ${
            isAlone
              ? [option("first", "Yourself, with hints"), option(WATCHING, "No, watch the helper")]
              : seats.map((each, index) => option(each, seatName(each, index)))
          }
        <//>
      <//>
      <${MovesCard} table=${table} />
    </div>
    <${TableStage}
      table=${table}
      side=${Math.max(ownSeat, 0)}
      names=${names("You")}
      doing=${isThinking ? "thinking" : "to move"}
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
        ${isSeeing && thinking(table, Math.max(side, 0))}
      </section>
      ${
        isSecret
          ? html`<p class="help after">Once the game is over, you can see all its moves, download it and analyse it.</p>`
          : html`<div class="actions after">
        ${downloadButton(line, { names: names("Human") })}
        <a class="button" href=${address("analyse", { game, analyst: adviser, position })}>Analyse this game</a>
      </div>`
      }
    </div>
  </div>`;
}

function hintText({ answer, error }) {
  if (answer) return `Hint: ${answer.best_move}`;
  return error ? `No hint. ${error}` : html`<span class="busy">Looking for a hint…</span>`;
}

/** A headline, and a line under it. */
function statusOf({ line, ply, isAtEnd, error }, side, replyError) {
  if (!line) return error ? ["No game", "Back returns to where you were."] : ["Loading…"];
  const count = line.moves.length;
  if (!isAtEnd)
    return [
      "Looking back",
      html`After ${ply} of ${count} moves. ${linkButton("Return to the game", () => send("step", Infinity))}`,
    ];
  if (line.why_drawn) return ["A draw", line.why_drawn];
  if (line.result) {
    const turns = line.by_chance.slice(0, -1).filter((byChance) => !byChance).length;
    const isJudged = winnerOf(line) != null && side >= 0;
    const headline = isJudged ? (winnerOf(line) === side ? "You win" : "You lose") : "Game over";
    return [headline, scoresText(line) || `${resultText(line)} after ${turns} moves.`];
  }
  if (replyError)
    return [
      "No reply",
      html`${replyError} Choose another opponent, or ${linkButton("try again", tryAgain)}.`,
    ];
  const isMine = !isChance(line) && (line.table ? side >= 0 : moverOf(line) === side);
  if (line.error && !isMine)
    return ["Paused", linkButton("Play on from here", () => push({ position: line.position }))];
  const last = count ? lastMoves(line, line.side ?? side) : `You play ${line.sides[line.side ?? Math.max(side, 0)]}.`;
  return [isMine ? "Your move" : isChance(line) ? "Chance moves…" : "Thinking…", turnNews(line) || last];
}
