// The Analyse view: a pasted position or a file of games, move by move.

import { address, joinMoves, remember, splitMoves } from "./address.js";
import { Refusal, ask, latestOnly, upTo } from "./api.js";
import { button, card, el, field, fill, iconButton, option, refill, shortcuts } from "./dom.js";
import { GamePicker, PlayerPicker, searching, usualGame, usualPlayer } from "./picker.js";
import { Table, setupCard } from "./table.js";
import { gameTitle, moveNumbers, moverOf, resultText } from "./words.js";

const NAMED_IN_TITLE = ["Black", "White", "Red", "Yellow"];

let records = []; // The open file outlives a visit to another view.

/** The game on the board keeps its tags and comments through a reload. */
function savedRecord(value) {
  if (value === undefined) return JSON.parse(sessionStorage.getItem("record"));
  const text = JSON.stringify(value);
  sessionStorage.setItem("record", text.length < 1e6 ? text : "null");
}

function recordTitle({ tags, moves, error }, index) {
  const names = NAMED_IN_TITLE.map((side) => tags[side]).filter(Boolean);
  const title = names.join(" – ") || tags.Event || `${moves.length} moves`;
  return `${index + 1}. ${title.slice(0, 80)} ${tags.Result ?? ""}${error ? " (has an error)" : ""}`;
}

function tally(judged) {
  const [grave, lesser] = ["??", "?"].map((mark) => judged.filter((move) => move.mark === mark).length);
  if (lesser) return `${grave}, and ${lesser} lesser`;
  return grave ? String(grave) : judged.length ? "none found" : "";
}

export function analyseView(catalogue, values, signal) {
  const nextLoad = latestOnly(signal);
  const games = new GamePicker(catalogue, (game) => {
    setGame(game);
    listRecords([]);
    return openRecord(null);
  });
  const analyst = new PlayerPicker(catalogue, "Analyst", () => table.refresh(), { judging: true });
  const pasted = el("textarea", { rows: 2, spellcheck: "false", placeholder: "Moves, a FEN, or PDN" });
  const file = el("input", {
    type: "file",
    hidden: true,
    onchange: () => read(file.files[0]).finally(() => (file.value = "")),
  });
  const chooser = el("select", { onchange: () => openRecord(records[chooser.selectedIndex]) });
  const chooserField = field("Game in the file", chooser);
  const [summary, status, tags] = [el("span.muted"), el(".status", { role: "status" }), el("dl.tags")];
  const [blunders, blunderCount] = [el(".blunders"), el("span.muted")];
  const playOn = el("a.button", {}, "Play from here");
  let record = savedRecord();

  const playerNames = () => table.line.sides.map((side) => record?.tags[side]?.slice(0, 200));
  const followsRecord = (count) =>
    table.line.moves.slice(0, count).every((move, index) => move === record?.moves[index]);
  const table = new Table(
    {
      exact: true,
      analyst: () => analyst.value,
      staging: () => ({ near: 0, names: playerNames(), canMove: !table.shown.result }),
      onMove(move) {
        const { line, shown, ply } = table;
        if (move === line.moves[ply]) return table.seek(ply + 1);
        return load({ ...upTo(shown), moves: [...shown.moves, move] }, { animate: true });
      },
      onShow,
    },
    signal,
  );

  async function load(where, options) {
    const line = await table.fetchLine(where, nextLoad());
    if (record && (record.game !== line.game || record.start !== line.start)) record = null;
    await table.setLine(line, options);
  }

  function setGame(game, player) {
    games.value = game;
    analyst.set(game, player || searching(usualPlayer(catalogue, game, "alphabeta@6")));
  }

  function listRecords(found) {
    records = found;
    fill(
      chooser,
      records.map((each, index) => option(index, recordTitle(each, index))),
    );
    chooserField.hidden = records.length < 2;
  }

  function openRecord(chosen, ply = 0) {
    savedRecord((record = chosen));
    if (chosen && chosen.game !== games.value) setGame(chosen.game);
    return load({ game: games.value, position: chosen?.start, moves: chosen?.moves }, { ply });
  }

  async function read(content) {
    const most = catalogue.limits.upload;
    if (!content) return;
    if (content.size > most) throw new Refusal(`The file is larger than the limit of ${most / 2 ** 20} MiB.`);
    listRecords((await ask(`games?game=${encodeURIComponent(games.value)}`, content, nextLoad())).games);
    const isPosition =
      records.length === 1 && !Object.keys(records[0].tags).length && !(content instanceof File);
    await openRecord(records[0], isPosition ? Infinity : 0);
  }

  /** A blunder is shown just before it is made, while the better move is still on the board. */
  function jump(direction) {
    const plies = table.judged.flatMap((move, index) => (move.mark ? [index] : []));
    const ply =
      direction > 0
        ? (plies.find((each) => each > table.ply) ?? plies[0])
        : (plies.findLast((each) => each < table.ply) ?? plies.at(-1));
    if (ply !== undefined) return table.seek(ply, false);
  }
  const jumps = [
    iconButton("back", "Previous blunder", () => jump(-1)),
    iconButton("on", "Next blunder", () => jump(1)),
  ];
  shortcuts(signal, { b: () => jump(1), B: () => jump(-1) });

  function describe({ line, shown, ply, judged }) {
    const [next, last] = [judged[ply], judged[ply - 1]];
    const played = (move, index) => `${moveNumbers(line)[index]} ${move.move}${move.mark} ${move.remark}`;
    const comment = followsRecord(ply) && record?.comments[ply - 1];
    const hasLeft = record && !followsRecord();
    return [
      el("strong", {}, shown.result ? resultText(shown) : `${shown.sides[moverOf(shown)]} to move`),
      el(
        "span",
        {},
        next?.mark
          ? `Next: ${played(next, ply)}`
          : last?.mark
            ? played(last, ply - 1)
            : `After ${ply} of ${line.moves.length} moves.`,
      ),
      comment && el("q", {}, comment),
      record?.error && el("span.fault", {}, record.error),
      hasLeft &&
        button(
          null,
          "Back to the recorded game",
          () =>
            openRecord(
              record,
              line.moves.findIndex((move, index) => move !== record.moves[index]),
            ),
          { class: "link" },
        ),
    ];
  }

  function onShow() {
    const { line, shown, judged, ply } = table;
    fill(status, describe(table));
    const chip = ({ blunder, mark, move, remark }, index) =>
      mark &&
      button(null, `${moveNumbers(line)[index]} ${move}${mark}`, () => table.seek(index, false), {
        class: !blunder && "lesser",
        title: remark,
        "data-key": `blunder-${index}`,
        "aria-current": index === ply && "step",
      });
    refill(blunders, judged.map(chip));
    const count = blunders.childElementCount;
    blunderCount.textContent = table.isJudging ? "judging…" : tally(judged);
    for (const each of jumps) each.disabled = !count;
    fill(
      tags,
      Object.entries(record?.tags ?? {})
        .slice(0, 30)
        .map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
    );
    summary.textContent = `${gameTitle(line.game)}, judged by ${analyst.title}`;
    const { game, start } = line;
    playOn.href = address("play", {
      game,
      opponent: analyst.value,
      side: ["first", "second"][moverOf(shown)],
      position: shown.position,
    });
    remember("analyse", {
      game,
      analyst: analyst.value,
      position: start,
      moves: joinMoves(line.moves),
      ply: table.isAtEnd ? "" : ply,
    });
  }

  setGame(values.get("game") ?? usualGame(catalogue), values.get("analyst"));
  const moves = splitMoves(values.get("moves"));
  if (!values.has("moves") && (record?.moves.length || values.get("position") !== record?.start))
    record = null;
  listRecords(records);
  chooser.selectedIndex = records.findIndex((each) => JSON.stringify(each) === JSON.stringify(record));
  const ply = Number.parseInt(values.get("ply"));
  load(
    { game: games.value, position: values.get("position") ?? "", moves },
    { ply: Number.isNaN(ply) ? Infinity : ply },
  );

  const source = el(
    ".source",
    {},
    field("Position or games", pasted),
    el(
      ".actions",
      {},
      button("search", "Load", () => read(new Blob([pasted.value]))),
      button("upload", "Open a file", () => file.click()),
      file,
    ),
  );
  const setup = setupCard("Study", summary, games.element, source, chooserField, analyst.element);
  setup.open ||= !values.has("moves") && !values.has("position");
  const download = button(
    "download",
    "Download",
    () => table.line && table.download(playerNames().map((name) => name ?? "?")),
  );
  return el(
    ".game-view",
    {
      ondragover: (event) => event.preventDefault(),
      ondrop: (event) =>
        event.dataTransfer.files.length && (event.preventDefault(), read(event.dataTransfer.files[0])),
    },
    el(".left", {}, setup, card("Moves", table.list, table.typing)),
    table.stage.element,
    el(
      ".right",
      {},
      card("", status, table.steps),
      card("", el(".heading", {}, el("h2", {}, "Blunders ", blunderCount), jumps), blunders),
      card("", table.thinking),
      el(".actions.after", {}, download, playOn),
      tags,
    ),
  );
}
