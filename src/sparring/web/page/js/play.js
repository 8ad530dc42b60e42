// The Play view: a person against any player.

import { address, remember } from "./address.js";
import { ask, latestOnly, upTo } from "./api.js";
import { button, card, el, field, fill, option, pause, prefersStillness, shortcuts } from "./dom.js";
import { GamePicker, PlayerPicker, hasOpinions, searching, usualGame, usualPlayer } from "./picker.js";
import { Table, setupCard } from "./table.js";
import { gameTitle, moverOf, resultText, winnerOf } from "./words.js";

const SETTLING_MILLISECONDS = 420; // The person's piece lands before the reply moves.

export function playView(catalogue, values, signal) {
  const [nextTurn, nextHint] = [latestOnly(signal), latestOnly(signal)];
  const games = new GamePicker(catalogue, (game) => {
    opponent.set(game, usualPlayer(catalogue, game, "alphabeta@4"));
    newGame();
  });
  const opponent = new PlayerPicker(catalogue, "Opponent", goOn);
  const sides = el("select", { onchange: goOn }, option("first", "First"), option("second", "Second"));
  const seeing = el("input", {
    type: "checkbox",
    role: "switch",
    checked: values.get("think") !== "off",
    onchange: () => table.refresh(),
  });
  const [summary, status] = [el("span.muted"), el(".status", { role: "status" })];
  let isStuck = false; // The opponent could not move.

  const side = () => sides.selectedIndex;
  const isMine = (board) => !board.result && moverOf(board) === side();
  const names = (mine) => (side() ? [opponent.title, mine] : [mine, opponent.title]);
  const adviser = () =>
    hasOpinions(opponent.value) ? opponent.value : usualPlayer(catalogue, games.value, "alphabeta@6");
  const lastOwnMove = () => table.line.movers.slice(0, -1).lastIndexOf(side());
  const isWaiting = () => table.isAtEnd && !table.line.result && !isMine(table.line) && !isStuck;

  const table = new Table(
    {
      exact: false,
      analyst: () => (seeing.checked ? adviser() : null),
      staging: () => ({
        near: side(),
        names: names("You"),
        doing: isWaiting() ? "thinking" : "to move",
        canMove: table.isAtEnd && isMine(table.line),
      }),
      onMove: (move) => load({ ...upTo(table.line), moves: [...table.line.moves, move] }, true),
      onShow,
    },
    signal,
  );

  async function load(where, animate = false) {
    const turn = nextTurn();
    const line = await table.fetchLine(where, turn);
    isStuck = false;
    await table.setLine(line, { animate });
    await reply(turn);
  }

  async function reply(turn) {
    while (!table.line.result && !isMine(table.line)) {
      const settled = pause(prefersStillness() ? 0 : SETTLING_MILLISECONDS);
      const line = await ask("reply", { ...upTo(table.line), player: opponent.value }, turn).catch(
        (error) => {
          turn.throwIfAborted();
          isStuck = true;
          table.refresh();
          throw error;
        },
      );
      await settled;
      turn.throwIfAborted();
      await table.setLine(line, { animate: true });
    }
  }

  /** After a change of opponent or side, the game goes on from where it is. */
  function goOn() {
    return table.line ? load(upTo(table.line)) : newGame();
  }

  function newGame() {
    return load({ game: games.value });
  }

  function undo() {
    if (table.line && !table.stage.board.cancel() && lastOwnMove() >= 0)
      return load(upTo(table.line, lastOwnMove()));
  }

  async function hint() {
    const board = table.shown;
    if (!table.stage.board.canMove) return;
    const { best_move } = await ask("think", { ...upTo(board), player: searching(adviser()) }, nextHint());
    if (board !== table.shown) return;
    table.stage.board.hint(best_move);
    fill(status.lastChild, `Hint: ${best_move}`);
  }

  const buttons = {
    u: button("undo", "Undo", undo, { title: "Take back your last move (U)" }),
    h: button("hint", "Hint", hint, { title: "Show a good move (H)" }),
    n: button("plus", "New game", newGame, { title: "Start again (N)" }),
  };
  shortcuts(signal, { u: undo, h: hint, n: newGame });
  const analyse = el("a.button", {}, "Analyse this game");

  function describe({ line, isAtEnd, ply }) {
    const last = line.moves.length ? `${line.sides[line.movers.at(-2)]} played ${line.moves.at(-1)}.` : "";
    if (!isAtEnd)
      return [
        "Looking back",
        [
          `After ${ply} of ${line.moves.length} moves. `,
          button(null, "Return to the game", () => table.seek(Infinity), { class: "link" }),
        ],
      ];
    if (line.result === "draw") return ["A draw", last];
    if (line.result)
      return [
        winnerOf(line) === side() ? "You win" : "You lose",
        `${resultText(line)} after ${line.moves.length} moves.`,
      ];
    if (isStuck)
      return [
        "No reply",
        ["Choose another opponent, or ", button(null, "try again", goOn, { class: "link" }), "."],
      ];
    return [isMine(line) ? "Your move" : "Thinking…", last || `You play ${line.sides[side()]}.`];
  }

  function onShow() {
    const { line } = table;
    const [headline, detail] = describe(table);
    const about = JSON.stringify([line.sides, line.position, side(), headline, table.ply]);
    // Only news is written, since a screen reader speaks each change.
    if (about !== status.dataset.about) fill(status, el("strong", {}, headline), el("span", {}, detail));
    status.dataset.about = about;
    status.classList.toggle("over", Boolean(line.result) && table.isAtEnd);
    buttons.u.disabled = lastOwnMove() < 0;
    buttons.h.disabled = !table.stage.board.canMove;
    buttons.n.classList.toggle("primary", Boolean(line.result));
    line.sides.forEach(
      (name, index) => (sides.options[index].textContent = `${name}, moving ${["first", "second"][index]}`),
    );
    summary.textContent = `${gameTitle(line.game)} against ${opponent.title}`;
    const { game, position } = line;
    analyse.href = address("analyse", { game, analyst: adviser(), position });
    remember("play", {
      game,
      opponent: opponent.value,
      side: sides.value,
      think: seeing.checked ? "" : "off",
      position,
    });
  }

  games.value = values.get("game") ?? usualGame(catalogue);
  opponent.set(games.value, values.get("opponent") || usualPlayer(catalogue, games.value, "alphabeta@4"));
  sides.value = values.get("side") === "second" ? "second" : "first";
  load({ game: games.value, position: values.get("position") ?? "" });

  const download = button("download", "Download", () => table.line && table.download(names("Human")));
  return el(
    ".game-view",
    {},
    el(
      ".left",
      {},
      setupCard("Match", summary, games.element, opponent.element, field("You play", sides)),
      card("Moves", table.list, table.steps, table.typing),
    ),
    table.stage.element,
    el(
      ".right",
      {},
      card("", status, el(".actions", {}, Object.values(buttons))),
      card("", el("label.switch", {}, el("h2", {}, "See it think"), seeing), table.thinking),
      el(".actions.after", {}, download, analyse),
    ),
  );
}
