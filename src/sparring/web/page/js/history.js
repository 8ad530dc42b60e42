// The game so far: the list of its moves, and the graph of its value.

import { el, fill, refill, svg } from "./dom.js";
import { moveNumbers, signed, winnerOf } from "./words.js";

const EXACT_VALUES = { win: 1, draw: 0, loss: -1 };
const [WIDTH, HEIGHT, MARGIN] = [320, 96, 7];

/** `judged[i]` is the review of move i, where there is one. `ply` moves have been played on the board. */
export function drawMoves(list, line, judged, ply, seek) {
  const numbers = moveNumbers(line);
  const items = line.moves.flatMap((move, index) => {
    const { mark = "", remark } = judged[index] ?? {};
    const attributes = {
      "data-key": `move-${index}`,
      "aria-current": index + 1 === ply && "step",
      title: remark,
      onclick: () => seek(index + 1),
    };
    const kind = { "??": ".blunder", "?": ".mistake" }[mark] ?? "";
    const startsRow = parseInt(numbers[index]) !== parseInt(numbers[index - 1]);
    return [
      startsRow && el("span.muted", {}, numbers[index]),
      el(`button.by-${line.movers[index]}${kind}`, attributes, move + mark),
    ];
  });
  refill(list, items.length ? items : el("p.help", {}, "No moves yet."));
  const current = list.querySelector("[aria-current]");
  list.scrollTop = current ? current.offsetTop - list.clientHeight / 2 : 0;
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

export function drawGraph(box, line, judged, ply, seek) {
  const span = Math.max(line.moves.length, 10);
  const x = (count) => MARGIN + (count * (WIDTH - 2 * MARGIN)) / span;
  const y = (value) => HEIGHT / 2 - value * (HEIGHT / 2 - MARGIN);
  const [values, numbers] = [valuesOf(line, judged), moveNumbers(line)];
  const points = values.flatMap((value, count) => (value == null ? [] : [[x(count), y(value)]]));
  const upright = (count) => ({ x1: x(count), x2: x(count), y1: 0, y2: HEIGHT });
  const stop = (count) =>
    svg(
      "rect",
      { x: x(count - 0.5), width: x(1) - x(0), y: 0, height: HEIGHT, onclick: () => seek(count) },
      svg(
        "title",
        {},
        `${count ? `${numbers[count - 1]} ${line.moves[count - 1]}` : "Start"}  ${signed(values[count])}`,
      ),
    );
  const blunders = judged.map(
    ({ blunder }, index) =>
      blunder && svg("circle.blunder", { cx: x(index + 1), cy: y(values[index + 1] ?? 0), r: 3.5 }),
  );
  const graph = svg(
    "svg",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `${line.sides[0]}'s value over the game`,
    },
    svg("line.level", { x1: 0, x2: WIDTH, y1: y(0), y2: y(0) }),
    points.length > 1 &&
      svg("polygon", { points: [[points[0][0], y(0)], ...points, [points.at(-1)[0], y(0)]].join(" ") }),
    svg("polyline", { points: points.join(" ") }),
    svg("line.now", upright(ply)),
    blunders,
    line.movers.map((_, count) => stop(count)),
  );
  fill(
    box,
    graph,
    line.sides.map((side) => el("span", {}, `${side} ahead`)),
  );
}
