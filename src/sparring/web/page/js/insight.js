// What a player thinks of one position: its value and entropy, the exact verdict, and a row for each move.

import { useLast } from "./hooks.js";
import { send } from "./inputs.js";
import { tryAgain } from "./store.js";
import { classes, html, linkButton, stat } from "./ui.js";
import { percent, resultText, scoreText, signed, verdictText } from "./words.js";

const verdictTag = (verdict) =>
  verdict && html`<span class="verdict ${verdict.value}">${verdictText(verdict)}</span>`;

export const byMerit = (a, b) => b.isBest - a.isBest || b.probability - a.probability || b.value - a.value;

/** One note a move, for the board and the table. Either source may be missing. */
export function notesOf(analysis, solved) {
  const verdicts = new Map(Object.entries(solved?.moves ?? {}));
  const chances = Object.entries(analysis?.chances ?? {}).map(([move, probability]) => ({ move, probability }));
  if (chances.length) return chances.map((each) => ({ ...each, isBest: false }));
  const moves = analysis?.moves ?? [...verdicts.keys()].map((move) => ({ move }));
  return moves.map((each) => ({
    ...each,
    exact: verdicts.get(each.move),
    isBest: each.move === analysis?.best_move,
  }));
}

/** `thought` and `solved` are from `useAnswer`. Until they come, the game's last figures stay, dimmed. */
export function Insight({ game, board, thought, solved, ranked = true }) {
  const last = useLast(thought.answer && { analysis: thought.answer, solved, kind: board?.kind }, game);
  if (board?.result)
    return html`<p class="help">${resultText(board)}. Step back to see how it came about.</p>`;
  if (thought.error) return html`<p class="help">${thought.error} ${linkButton("Ask again", tryAgain)}</p>`;
  if (!last) return html`<p class="help busy">Weighing the moves…</p>`;

  const {
    analysis,
    solved: { answer: exact, error },
  } = last;
  const notes = notesOf(analysis, exact);
  if (ranked) notes.sort(byMerit);
  const hasExact = notes.some((note) => note.exact);
  const row = ({ move, probability, value, exact, isBest }) =>
    html`<tr key=${move} class=${classes("", { best: isBest })}>
      <td>${linkButton(move, () => send("move", move))}</td>
      <td class="chance">
        <div><span class="bar"><i style=${{ width: `${100 * probability}%` }} /></span>${percent(probability)}</div>
      </td>
      <td>${signed(value) || "–"}</td>
      ${hasExact && html`<td>${verdictTag(exact)}</td>`}
    </tr>`;
  const entropy = html`${analysis.entropy?.toFixed(2) ?? "–"}<small> / ${Math.log(notes.length).toFixed(2)}</small>`;
  const verdict =
    verdictTag(exact?.exact) ?? html`<small title=${error}>${exact || error ? "not known" : "…"}</small>`;
  const { has_scores, has_chance, is_hidden, players = 2, lowest, highest } = last.kind ?? {};
  const scale = has_scores
    ? `The score to expect, from ${scoreText(lowest)} to ${scoreText(highest)}.`
    : "From −1, a sure loss, to +1, a sure win.";
  const isClassic = players === 2 && !has_scores && !has_chance && !is_hidden;
  return html`<div class="insight" aria-busy=${!thought.answer} inert=${!thought.answer}>
    <div class="stats" hidden=${!analysis.moves.length}>
      ${stat(`Value, ${analysis.mover}`, signed(analysis.value) || "–", scale)}
      ${stat("Entropy", entropy, "In nats: 0 when certain, and the second figure when undecided.")}
      ${isClassic && stat("Exact", verdict, "For the mover, under best play, where it is proven.")}
    </div>
    <div class="scroll">
      <table class="moves">
        <thead><tr><th>Move</th><th>Probability</th><th>Value</th>${hasExact && html`<th>Exact</th>`}</tr></thead>
        <tbody>${notes.map(row)}</tbody>
      </table>
    </div>
    ${analysis.line.length > 1 && html`<p class="help line">Expects ${analysis.line.slice(0, 12).join(" ")}</p>`}
  </div>`;
}
