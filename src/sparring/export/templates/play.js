// The page. Its address holds the game: #first-4453 is those moves, with the visitor playing first.
const PAUSE = 450; // Milliseconds before the agent replies, so that the visitor's stone lands first.
const byId = (id) => document.getElementById(id);
const signed = (value) => (value < -0.005 ? "−" : "+") + Math.abs(value).toFixed(2);
let moves = [], you = 1, reply;

function element(tag, className, parent) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

const holes = [];
const lanes = [...Array(columns).keys()].map((column) => {
  const button = element("button", "column", byId("board")), bar = element("div", "chance", byId("chances"));
  button.onclick = () => play(column);
  for (let row = 0; row < rows; row++) {
    holes[row * columns + column] = element("span", "hole", button);
    holes[row * columns + column].style.setProperty("--fall", row + 1);
  }
  element("span", "number", button).textContent = column + 1;
  return { button, bar };
});

const isYourTurn = (board) => !isOver(board) && mover(board) === you;

function play(column) {
  const board = boardAfter(moves);
  if (isYourTurn(board) && openColumns(board).includes(column)) go([...moves, column]);
}

// An address that the game does not go on from is kept in the history, so that Back restores it.
function go(played) {
  const address = `#${you === 1 ? "first" : "second"}-${played.map((column) => column + 1).join("")}`;
  history[address.startsWith(location.hash) ? "replaceState" : "pushState"](null, "", address);
  show(played);
}

function show(played) {
  clearTimeout(reply);
  moves = played;
  const board = boardAfter(moves);
  draw(board);
  if (!isOver(board) && !isYourTurn(board)) reply = setTimeout(() => go([...moves, think(board).choice]), PAUSE);
}

function draw(board) {
  const line = fours(board), yours = isYourTurn(board), open = openColumns(board);
  const last = moves.length ? landing(boardAfter(moves.slice(0, -1)), moves.at(-1)) : -1;
  const next = yours ? open.map((column) => landing(board, column)) : [];
  holes.forEach((hole, square) => {
    hole.dataset.mark = board[square];
    hole.classList.toggle("last", square === last);
    hole.classList.toggle("four", line.includes(square));
    hole.classList.toggle("next", next.includes(square));
    hole.classList.remove("hinted");
  });
  lanes.forEach(({ button }, column) => {
    const held = board.filter((mark, square) => mark && square % columns === column).reverse();
    button.ariaLabel = `Column ${column + 1}: ${held.map((mark) => (mark === you ? "yours" : "theirs")).join(", ") || "empty"}`;
    button.ariaDisabled = !(yours && open.includes(column));
  });
  byId("board").dataset.you = byId("you").dataset.mark = you;
  byId("board").classList.toggle("won", line.length > 0);
  byId("agent").dataset.mark = 3 - you;
  byId("you").parentNode.classList.toggle("moving", yours);
  byId("agent").parentNode.classList.toggle("moving", !yours && !isOver(board));
  byId("status").textContent =
    line.length ? (board[last] === you ? "You win!" : "The agent wins")
    : !open.length ? "A draw"
    : !yours ? "Thinking…"
    : moves.length ? `It played ${moves.at(-1) + 1}. Your move` : "Your move";
  byId("undo").disabled = moves.length < you;
  byId("hint").disabled = !yours;
  drawThoughts(board);
}

function drawThoughts(board) {
  byId("thoughts").hidden = !byId("show").checked;
  const thought = byId("show").checked && isYourTurn(board) ? think(board) : { moves: [] };
  lanes.forEach(({ bar }, column) => {
    const move = thought.moves.find((found) => found.column === column);
    bar.style.setProperty("--chance", move?.chance ?? 0);
    bar.classList.toggle("best", column === thought.choice);
    bar.textContent = move ? `${Math.round(100 * move.chance)}%\n${move.value === undefined ? "" : signed(move.value)}` : "";
  });
  byId("outlook").textContent = !thought.moves.length ? ""
    : thought.value === undefined ? "How much it likes each move for you."
    : `Your outlook: ${signed(thought.value)} (−1 is lost, +1 is won).`;
}

function hint() {
  const board = boardAfter(moves);
  if (!isYourTurn(board)) return;
  const { choice } = think(board);
  holes[landing(board, choice)].classList.add("hinted");
  byId("status").textContent = `It would play ${choice + 1}`;
}

function undo() {
  if (moves.length >= you) go(moves.slice(0, moves.length % 2 === you - 1 ? -2 : -1));
}

function followAddress() {
  const [, side, digits] = location.hash.match(/^#(first|second)-(\d*)/) ?? [, "first", ""];
  const played = [];
  for (const digit of digits) {
    const board = boardAfter(played);
    if (isOver(board) || !openColumns(board).includes(digit - 1)) break;
    played.push(digit - 1);
  }
  you = side === "first" ? 1 : 2;
  show(played);
}

function start() {
  byId("again").onclick = () => go([]);
  byId("swap").onclick = () => { you = 3 - you; go([]); };
  byId("undo").onclick = undo;
  byId("hint").onclick = hint;
  byId("show").onchange = () => drawThoughts(boardAfter(moves));
  onhashchange = followAddress;
  onkeydown = ({ key, ctrlKey, metaKey, altKey }) => {
    if (ctrlKey || metaKey || altKey) return;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const focused = lanes.findIndex(({ button }) => button === document.activeElement);
    if (step) lanes.at(focused < 0 ? columns >> 1 : (focused + step) % columns).button.focus();
    else if (/^[1-9]$/.test(key)) play(key - 1);
    else ({ u: undo, h: hint })[key.toLowerCase()]?.();
  };
  followAddress();
  document.querySelector("main").inert = false;
}

load(byId("weights").textContent).then(start).catch((error) => {
  byId("status").textContent = "This file is damaged, or this browser is too old for it.";
  throw error;
});
