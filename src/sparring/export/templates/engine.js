// Connect 4 and the agent. A board is a list in rows from the top left: 0 empty, else a mark, 1 or 2.
const { rows, columns } = MODEL;
const PLAYABLE = 3;
const net = {};

async function load(packed) {
  const text = atob(packed), zipped = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) zipped[i] = text.charCodeAt(i);
  const stream = new Response(zipped).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const count = planes.length / 4, words = new Uint32Array(count);
  for (let i = 0; i < count; i++) {
    words[i] = planes[i] | planes[count + i] << 8 | planes[2 * count + i] << 16 | planes[3 * count + i] << 24;
  }
  const numbers = new Float32Array(words.buffer);
  let end = 0;
  const [strides, places, turns, units, table, basis, bias, ...rest] = MODEL.shapes.map((shape) =>
    Object.assign(numbers.subarray(end, (end += shape.reduce((a, b) => a * b))), { shape }));
  const layers = MODEL.residual.map((residual, i) => [...rest.slice(3 * i, 3 * i + 3), residual]);
  Object.assign(net, { strides, places, turns, units, table, basis, bias, layers });
}

function addRow(sums, matrix, row, factor) {
  for (let i = 0, at = row * sums.length; i < sums.length; i++) sums[i] += factor * matrix[at + i];
}

function firstLayer(cells) {
  const picked = new Float64Array(net.strides.shape[1]), [symmetries, width] = net.units.shape;
  [...cells, 1].forEach((content, cell) => addRow(picked, net.strides, cell, content));
  const sums = Array.from({ length: symmetries }, () => new Float64Array(width));
  for (const row of picked) if (net.places[row]) addRow(sums[net.turns[row]], net.table, net.places[row] - 1, 1);
  const features = Float64Array.from(net.bias);
  sums.forEach((sum, turn) => {
    const units = net.basis.length ? new Float64Array(width) : sum;
    if (net.basis.length) sum.forEach((factor, row) => addRow(units, net.basis, row, factor));
    for (let i = 0; i < width; i++) features[i] += units[net.units[turn * width + i]];
  });
  return features;
}

function network(cells) {
  let features = firstLayer(cells), before;
  for (const [taps, weights, bias, residual] of net.layers) {
    const [squares, reach] = taps.shape, channels = weights.shape[0] / reach;
    const result = residual ? before.slice() : new Float64Array(squares * bias.length);
    for (let square = 0; square < squares; square++) {
      const sums = result.subarray(square * bias.length, (square + 1) * bias.length);
      addRow(sums, bias, 0, 1);
      for (let tap = 0; tap < reach; tap++) {
        const source = taps[square * reach + tap] - 1;
        for (let channel = 0; source >= 0 && channel < channels; channel++) {
          const input = features[source * channels + channel];
          if (input > 0) addRow(sums, weights, tap * channels + channel, input);
        }
      }
    }
    [before, features] = [features, result];
  }
  return features;
}

const stones = (board) => board.filter(Boolean).length;
const mover = (board) => 1 + (stones(board) % 2);
const openColumns = (board) => [...Array(columns).keys()].filter((column) => !board[column]);
const landing = (board, column) => board.findLastIndex((mark, square) => !mark && square % columns === column);
const drop = (board, column) => board.with(landing(board, column), mover(board));
const boardAfter = (moves) => moves.reduce(drop, Array(rows * columns).fill(0));
const mean = (numbers) => numbers.reduce((a, b) => a + b) / numbers.length;

// The squares of every line of four.
function fours(board) {
  return board.flatMap((mark, square) => (!mark ? [] : [[0, 1], [1, 0], [1, 1], [1, -1]].flatMap(([down, right]) => {
    const line = [0, 1, 2, 3].map((step) => square + step * (down * columns + right));
    const lastColumn = (square % columns) + 3 * right;
    return lastColumn >= 0 && lastColumn < columns && line.every((at) => board[at] === mark) ? line : [];
  })));
}

const isOver = (board) => fours(board).length > 0 || !openColumns(board).length;

// The network's outputs for the board and, if it was trained on both, for its mirror image.
function outputs(board) {
  const me = mover(board), cells = board.map((mark) => (!mark ? 0 : mark === me ? 1 : 2));
  for (const column of openColumns(board)) cells[landing(board, column)] = PLAYABLE;
  const mirrored = cells.map((_, square) => cells[square + columns - 1 - 2 * (square % columns)]);
  return (MODEL.symmetric ? [cells, mirrored] : [cells]).map((image) => network([...image, me - 1, stones(board)]));
}

// Whether a move surely wins, and its value. Forced replies are played through.
function worth(board, column) {
  for (let factor = 1; ; ) {
    board = drop(board, column);
    if (fours(board).length) return { wins: factor > 0, value: factor };
    const replies = openColumns(board);
    factor *= -MODEL.discount;
    if (!replies.length) return { value: 0 };
    if (replies.length > 1) return { value: factor * mean(outputs(board).map(([raw]) => Math.tanh(raw))) };
    [column] = replies;
  }
}

// For an unfinished game: the agent's choice, the mover's value if it has one, and each open column's chance.
function think(board) {
  let moves, value;
  if (MODEL.kind === "value") {
    moves = openColumns(board).map((column) => ({ column, ...worth(board, column) }));
    for (const move of moves) move.logit = move.value / MODEL.alpha;
    value = Math.max(...moves.map((move) => move.value));
  } else {
    const images = outputs(board);
    moves = openColumns(board).map((column) =>
      ({ column, logit: mean(images.map((raw, mirror) => raw[mirror ? columns - 1 - column : column])) }));
    if (MODEL.critic) value = Math.tanh(mean(images.map((raw) => raw[columns])));
  }
  const best = (among) => among.reduce((a, b) => (b.logit > a.logit ? b : a));
  const weight = (move) => Math.exp(move.logit - best(moves).logit);
  const total = moves.reduce((sum, move) => sum + weight(move), 0), wins = moves.filter((move) => move.wins);
  for (const move of moves) move.chance = weight(move) / total;
  return { choice: best(wins.length ? wins : moves).column, value, moves };
}
