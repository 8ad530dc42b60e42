// The game so far: the list of its moves, and the graph of its value.

import { useLayoutEffect, useRef } from "../lib/hooks.js";
import { send } from "./inputs.js";
import { piece } from "./pieces.js";
import { classes, html } from "./ui.js";
import { hasPairs, moveNumbers, scoreText, signed } from "./words.js";

const EXACT_VALUES = { win: 1, draw: 0, loss: -1 };
const [WIDTH, HEIGHT, MARGIN] = [320, 96, 7];

/** `judged[i]` is the review of move i, and `marks[i]` a record's own mark. `ply` moves are on the board. */
export function MoveList({ line, judged, marks = {}, ply }) {
  const list = useRef();
  useLayoutEffect(() => {
    const current = list.current.querySelector("[aria-current]");
    list.current.scrollTop = current ? current.offsetTop - list.current.clientHeight / 2 : 0;
  }, [line, ply]);
  const numbers = line ? moveNumbers(line) : [];
  const rows = [];
  line?.moves.forEach((move, index) => {
    const [mark, mover] = [judged[index]?.mark || marks[index] || "", line.movers[index]];
    const looks = { blunder: mark === "??", mistake: mark === "?", rolled: line.by_chance[index] };
    if (parseInt(numbers[index]) !== parseInt(numbers[index - 1]))
      rows.push({ number: numbers[index], mover, moves: [] });
    rows.at(-1).moves.push(html`<button
      class=${classes(`by-${mover}`, looks)}
      aria-current=${index + 1 === ply ? "step" : null}
      title=${looks.rolled ? "By chance" : judged[index]?.remark}
      onClick=${() => send("seek", index + 1)}
    >${move + mark}</button>`);
  });
  const token = (owner) =>
    html`<span class="token" title=${line.sides[owner]}>${piece({ owner }, line.picture.style, line.sides)}</span>`;
  const items =
    line &&
    rows.map(
      ({ number, mover, moves }) => html`<span class="muted">${number}</span>
        ${hasPairs(line) ? moves : html`<div class="in-a-row">${line.sides.length > 1 && token(mover)}${moves}</div>`}`,
    );
  return html`<div class="move-list" ref=${list}>
    ${items?.length === 0 ? html`<p class="help">No moves yet.</p>` : items}
  </div>`;
}

/** Whether one side's value is known to be minus the other's. */
const isZeroSum = ({ kind }) => kind.players === 2 && !kind.has_scores;

/** The value to `side` after each number of moves; null where there is none. */
function valuesOf(line, judged, side) {
  const forSide = (value, index) =>
    value == null ? null : line.movers[index] === side ? value : isZeroSum(line) ? -value : null;
  const values = judged.map((move, index) =>
    forSide(move.best_value ?? EXACT_VALUES[move.exact_before], index),
  );
  const last = judged.at(-1);
  if (!last) return [];
  if (line.result && judged.length === line.moves.length) return [...values, line.scores[side]];
  return [...values, forSide(last.value ?? EXACT_VALUES[last.exact_after], judged.length - 1)];
}

export function graph(line, judged, ply, followed) {
  const side = isZeroSum(line) ? 0 : followed;
  const { lowest, highest } = line.kind;
  const level = Math.min(Math.max(lowest, 0), highest);
  const span = Math.max(line.moves.length, 10);
  const x = (count) => MARGIN + (count * (WIDTH - 2 * MARGIN)) / span;
  const y = (value) => MARGIN + ((highest - value) / (highest - lowest)) * (HEIGHT - 2 * MARGIN);
  const [values, numbers] = [valuesOf(line, judged, side), moveNumbers(line)];
  const points = values.flatMap((value, count) => (value == null ? [] : [[x(count), y(value)]]));
  const area = points.length > 1 && [[points[0][0], y(level)], ...points, [points.at(-1)[0], y(level)]];
  const dot = ({ blunder }, index) =>
    blunder &&
    (isZeroSum(line) || line.movers[index] === side) &&
    html`<circle class="blunder" cx=${x(index + 1)} cy=${y(values[index + 1] ?? values[index] ?? level)} r="3.5" />`;
  const stop = (_, count) =>
    html`<rect x=${x(count - 0.5)} width=${x(1) - x(0)} y="0" height=${HEIGHT} onClick=${() => send("seek", count)}>
      <title>${count ? `${numbers[count - 1]} ${line.moves[count - 1]}` : "Start"} ${signed(values[count])}</title>
    </rect>`;
  const ends = isZeroSum(line)
    ? line.sides.map((each) => `${each} ahead`)
    : [highest, lowest].map((score) => `${line.sides[side]} scores ${scoreText(score)}`);
  return html`<div class="graph">
    <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${line.sides[side]}'s value over the game">
      <line class="level" x1="0" x2=${WIDTH} y1=${y(level)} y2=${y(level)} />
      ${area && html`<polygon points=${area.join(" ")} />`}
      <polyline points=${points.join(" ")} />
      ${points.length === 1 && html`<circle class="lone" cx=${points[0][0]} cy=${points[0][1]} r="3" />`}
      <line class="now" x1=${x(ply)} x2=${x(ply)} y1="0" y2=${HEIGHT} />
      ${judged.map(dot)} ${line.movers.map(stop)}
    </svg>
    ${ends.map((words) => html`<span>${words}</span>`)}
  </div>`;
}
