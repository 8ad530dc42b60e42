// The game so far: the list of its moves, and the graph of its value.

import { useLayoutEffect, useRef } from "../lib/hooks.js";
import { send } from "./inputs.js";
import { classes, html } from "./ui.js";
import { moveNumbers, signed, winnerOf } from "./words.js";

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
  const items = line?.moves.map((move, index) => {
    const mark = judged[index]?.mark || marks[index] || "";
    const startsRow = parseInt(numbers[index]) !== parseInt(numbers[index - 1]);
    return html`${startsRow && html`<span class="muted">${numbers[index]}</span>`}
      <button
        class=${classes(`by-${line.movers[index]}`, { blunder: mark === "??", mistake: mark === "?" })}
        aria-current=${index + 1 === ply ? "step" : null}
        title=${judged[index]?.remark}
        onClick=${() => send("seek", index + 1)}
      >${move + mark}</button>`;
  });
  return html`<div class="move-list" ref=${list}>
    ${items?.length === 0 ? html`<p class="help">No moves yet.</p>` : items}
  </div>`;
}

/** The first side's value after each number of moves; null where there is none. */
function valuesOf(line, judged) {
  const forFirst = (value, index) => (value == null ? null : line.movers[index] ? -value : value);
  const values = judged.map((move, index) =>
    forFirst(move.best_value ?? EXACT_VALUES[move.exact_before], index),
  );
  const last = judged.at(-1);
  if (!last) return [];
  if (line.result && judged.length === line.moves.length) return [...values, [1, -1][winnerOf(line)] ?? 0];
  return [...values, forFirst(last.value ?? EXACT_VALUES[last.exact_after], judged.length - 1)];
}

export function graph(line, judged, ply) {
  const span = Math.max(line.moves.length, 10);
  const x = (count) => MARGIN + (count * (WIDTH - 2 * MARGIN)) / span;
  const y = (value) => HEIGHT / 2 - value * (HEIGHT / 2 - MARGIN);
  const [values, numbers] = [valuesOf(line, judged), moveNumbers(line)];
  const points = values.flatMap((value, count) => (value == null ? [] : [[x(count), y(value)]]));
  const area = points.length > 1 && [[points[0][0], y(0)], ...points, [points.at(-1)[0], y(0)]];
  const dot = ({ blunder }, index) =>
    blunder && html`<circle class="blunder" cx=${x(index + 1)} cy=${y(values[index + 1] ?? 0)} r="3.5" />`;
  const stop = (_, count) =>
    html`<rect x=${x(count - 0.5)} width=${x(1) - x(0)} y="0" height=${HEIGHT} onClick=${() => send("seek", count)}>
      <title>${count ? `${numbers[count - 1]} ${line.moves[count - 1]}` : "Start"} ${signed(values[count])}</title>
    </rect>`;
  return html`<div class="graph">
    <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${line.sides[0]}'s value over the game">
      <line class="level" x1="0" x2=${WIDTH} y1=${y(0)} y2=${y(0)} />
      ${area && html`<polygon points=${area.join(" ")} />`}
      <polyline points=${points.join(" ")} />
      <line class="now" x1=${x(ply)} x2=${x(ply)} y1="0" y2=${HEIGHT} />
      ${judged.map(dot)} ${line.movers.map(stop)}
    </svg>
    ${line.sides.map((side) => html`<span>${side} ahead</span>`)}
  </div>`;
}
