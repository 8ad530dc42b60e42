// The Analyse view: a pasted position or a file of games, move by move.
//
// The address holds the game as `position` and `moves`. The user's own line leaves it after `from` moves,
// and goes on with `tried`.

import { address, joinMoves, splitMoves } from "./address.js";
import { ask } from "./api.js";
import { boardAfter, sharedLength, startsWith, upTo, useBoard } from "./boards.js";
import { Source, onDrop, reader } from "./files.js";
import { send, useInputs } from "./inputs.js";
import { PlayerPicker, gamePicker } from "./picker.js";
import { describePlayer, searching, usualGame, usualPlayer } from "./players.js";
import { amend, push, startAfresh, store } from "./store.js";
import {
  MovesCard,
  SetupCard,
  TableStage,
  addressFault,
  download,
  downloadButton,
  thinking,
  useTable,
  useValues,
} from "./table.js";
import { button, html, iconButton, linkButton } from "./ui.js";
import { SIDES, gameTitle, isChance, moveNumbers, moverOf, resultText, scoresText, turnNews } from "./words.js";

const NO_TRIAL = { from: "", tried: "" };

export function Analyse({ catalogue }) {
  const game = store.values.game || usualGame(catalogue);
  const values = useValues({ game, analyst: searching(catalogue, game, usualPlayer(catalogue, game)) });
  const { analyst, position } = values;
  const loaded = useBoard({ game, position, moves: splitMoves(values.moves) });
  const main = loaded.board;
  const [from, tried] = [Number.parseInt(values.from) || 0, splitMoves(values.tried)];
  const isTrial = Boolean(main) && tried.length > 0;
  const trial = useBoard(isTrial && { ...upTo(main), moves: [...main.moves.slice(0, from), ...tried] });
  const table = useTable({
    game,
    loaded: isTrial ? trial : loaded,
    analyst,
    exact: true,
    isOpen: (board) => !board.result,
  });
  const { line, shown, ply, review } = table;
  const record = line && !isTrial ? onBoard(store.kept.record, line) : undefined;

  const play = async (move, signal) => follow(await boardAfter(shown, move, signal));
  const roll = async (_, signal) => (isChance(shown) ? follow(await ask("roll", upTo(shown), signal)) : null);

  function follow({ moves }) {
    if (startsWith(line.moves, moves)) return table.seek(moves.length);
    if (startsWith(main.moves, moves)) return () => push({ ...NO_TRIAL, ply: moves.length });
    const goesOn = table.isAtEnd && !line.error;
    if (goesOn && !isTrial && !record)
      return () => amend({ position: main.start, moves: joinMoves(moves), ply: "" });
    const shared = sharedLength(moves, main.moves);
    return () =>
      (goesOn && isTrial ? amend : push)({ from: shared, tried: joinMoves(moves.slice(shared)), ply: "" });
  }

  /** A blunder is shown just before it is made, while the better move is still on the board. */
  function jump(direction) {
    const plies = review.judged.flatMap((move, index) => (move.mark ? [index] : []));
    const next = plies.find((each) => each > ply) ?? plies[0];
    const previous = plies.findLast((each) => each < ply) ?? plies.at(-1);
    return plies.length ? table.seek(direction > 0 ? next : previous) : null;
  }

  useInputs(
    {
      ...table.handlers(play, shown),
      roll: { when: shown, act: roll },
      blunder: { when: line, act: jump },
      read: { when: true, act: reader(catalogue, game) },
    },
    table.error,
  );

  const onGame = (other) =>
    startAfresh({ game: other, analyst: "", position: "", moves: "", ply: "", ...NO_TRIAL });
  const endTrial = () => startAfresh({ ...NO_TRIAL, ply: from }, store.kept);
  const playOn = shown && { game, opponent: analyst, side: SIDES[moverOf(shown)], position: shown.position };
  const summary = `${gameTitle(game)}, judged by ${describePlayer(catalogue, analyst).title}`;
  const tags = Object.entries(record?.tags ?? {}).slice(0, 30);
  return html`<div class="game-view" onDragOver=${(event) => event.preventDefault()} onDrop=${onDrop}>
    <div class="left">
      <${SetupCard} title="Study" summary=${summary} startsOpen=${!position && !values.moves}>
        ${gamePicker(catalogue, game, onGame)}
        <${Source} />
        <${PlayerPicker}
          catalogue=${catalogue}
          game=${game}
          label="Analyst"
          spec=${analyst}
          onChange=${(other) => amend({ analyst: other })}
          judging
        />
      <//>
      <${MovesCard} table=${table} marks=${record?.marks} />
    </div>
    <${TableStage} table=${table} names=${line?.sides.map((side) => record?.tags[side]?.slice(0, 200))} />
    <div class="right">
      <section class="card">
        <div class="status" role="status">
          ${statusOf(table, record)}
          ${isTrial && html`<span>This is your own line. ${linkButton("Back to the game", endTrial)}</span>`}
        </div>
        ${shown && isChance(shown) && button(null, "Roll at random", () => send("roll"), { class: "primary" })}
      </section>
      ${blundersCard(table, record)}
      <section class="card">${thinking(table)}</section>
      <div class="actions after">
        ${downloadButton(line, { record: record?.text })}
        ${playOn && html`<a class="button" href=${address("play", playOn)}>Play from here</a>`}
      </div>
      <dl class="tags">${tags.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>
    </div>
  </div>`;
}

/** The record, with its comments and marks numbered as the board's moves are: its start may have moves too. */
function onBoard(record, line) {
  if (!record || line.error) return undefined;
  const offset = line.moves.length - record.moves.length;
  const moved = (byMove) =>
    Object.fromEntries(Object.entries(byMove).map(([at, text]) => [Number(at) + offset, text]));
  return { ...record, offset, comments: moved(record.comments), marks: moved(record.marks) };
}

function statusOf({ line, shown, ply, review, error }, record) {
  if (error) return html`<strong>No game</strong><span>Back returns to where you were.</span>`;
  if (!shown) return html`<strong>Loading…</strong>`;
  const [next, last] = [review.judged[ply], review.judged[ply - 1]];
  const played = (move, index) => `${moveNumbers(line)[index]} ${move.move}${move.mark} ${move.remark}`;
  const marked = next?.mark ? `Next: ${played(next, ply)}` : last?.mark && played(last, ply - 1);
  const comment = record?.comments[ply - 1];
  return html`
    <strong>${shown.result ? resultText(shown) : `${isChance(shown) ? "Chance" : shown.sides[moverOf(shown)]} to move`}</strong>
    <span>${marked || `After ${ply} of ${line.moves.length} moves.`} ${shown.why_drawn ?? (scoresText(shown) || turnNews(shown))}</span>
    ${comment && html`<q>${comment}</q>`} ${record?.error && html`<span class="fault">${record.error}</span>`}
    ${addressFault(line)}
  `;
}

function blundersCard({ line, ply, review }, record) {
  const marked = [...review.judged.entries()].filter(([, move]) => move.mark);
  const numbers = line && moveNumbers(line);
  const chip = ([index, { blunder, mark, move, remark }]) =>
    button(null, `${numbers[index]} ${move}${mark}`, () => send("seek", index), {
      key: index,
      class: blunder ? "" : "lesser",
      title: remark,
      "aria-current": index === ply ? "step" : null,
    });
  function downloadMarked() {
    const remarks = marked.map(([index, { mark, remark }]) => [
      index - (record?.offset ?? 0),
      [mark, remark],
    ]);
    download(line, {
      record: record?.text,
      remarks: Object.fromEntries(remarks.filter(([index]) => index >= 0)),
    });
  }
  return html`<section class="card">
    <div class="heading">
      <h2>Blunders <span class="muted">${line && tally(review)}</span></h2>
      ${iconButton("back", "Previous blunder", () => send("blunder", -1), { disabled: !marked.length })}
      ${iconButton("on", "Next blunder", () => send("blunder", 1), { disabled: !marked.length })}
    </div>
    <div class="blunders">${marked.map(chip)}</div>
    ${marked.length > 0 && !review.isJudging && html`<p class="help">${linkButton("Save with these marks", downloadMarked)}</p>`}
  </section>`;
}

/** It says that there are none only of the moves that have a value or a proof. */
function tally({ judged: all, isJudging, error }) {
  const judged = all.filter((move) => !move.by_chance);
  if (isJudging) return "judging…";
  if (error) return "not judged";
  const [grave, lesser] = ["??", "?"].map((mark) => judged.filter((move) => move.mark === mark).length);
  const known = judged.filter((move) => move.value != null || move.exact_after).length;
  if (!known) return judged.length ? "not judged: this analyst has no values" : "";
  const found = lesser ? `${grave}, and ${lesser} lesser` : String(grave || "none found");
  return known < judged.length
    ? `${found} in the ${known} of ${judged.length} moves that could be judged`
    : found;
}
