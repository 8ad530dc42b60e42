// What Play and Analyse share: one game on a board, with its moves and what a player thinks of them.

import { Refusal, ask, latestOnly, upTo } from "./api.js";
import { button, el, fill, iconButton, shortcuts, showAlert } from "./dom.js";
import { drawGraph, drawMoves } from "./history.js";
import { Insight, notesOf } from "./insight.js";
import { Stage } from "./stage.js";
import { resultText } from "./words.js";

export class Table {
  /** The whole game, and the position of it that is on the board. Both are as the server describes them. */
  line = null;
  shown = null;
  /** The review of each move so far. */
  judged = [];
  isJudging = false;
  list = el(".move-list");
  #wanted = 0; // Runs ahead of `ply` while a key is held down.
  #judgedFor = "";
  #turned = 0;
  #graph = el(".graph");
  #credit = el("p.help");

  /**
   * The view gives: `onMove(move)`, `onShow()`, `staging()` for the stage's options, `analyst()` for a player
   * or null, and `exact`, whether moves are judged by exact values too.
   */
  constructor(view, signal) {
    this.view = view;
    [this.nextSeek, this.nextThought, this.nextReview] = [0, 1, 2].map(() => latestOnly(signal));
    this.stage = new Stage((move) => view.onMove(move));
    this.insight = new Insight((move) => this.#enter(move));
    this.thinking = el(".thinking", {}, this.insight.element, this.#graph, this.#credit);
    const steps = {
      Home: ["first", "First position", () => this.seek(0)],
      ArrowLeft: ["back", "Previous move", () => this.seek(this.#wanted - 1)],
      ArrowRight: ["on", "Next move", () => this.seek(this.#wanted + 1)],
      End: ["last", "Last position", () => this.seek(Infinity)],
    };
    const flip = () => ((this.#turned ^= 1), this.refresh());
    const typed = el("input", {
      "aria-label": "Type a move",
      placeholder: "Type a move",
      autocomplete: "off",
      autocapitalize: "off",
    });
    const onsubmit = async (event) => {
      event.preventDefault();
      const move = typed.value.trim();
      typed.value = "";
      if (move) await this.#enter(move);
    };
    this.steps = el(
      ".steps",
      {},
      Object.values(steps).map((step) => iconButton(...step)),
      iconButton("flip", "Turn the board round", flip),
    );
    this.typing = el("form.typed", { onsubmit }, typed, button(null, "Move", null, { type: "submit" }));
    const digit = ({ key }) => this.shown?.options.some(({ move }) => move === key) && this.#enter(key);
    shortcuts(signal, {
      ...Object.fromEntries(Object.entries(steps).map(([key, step]) => [key, step[2]])),
      ...Object.fromEntries([..."123456789"].map((key) => [key, digit])),
      Escape: () => this.stage.board.cancel(),
      f: flip,
      m: () => typed.focus(),
    });
  }

  get ply() {
    return this.shown.moves.length;
  }

  get isAtEnd() {
    return this.shown === this.line;
  }

  /** If the server refuses, the board stays as it was; with nothing on it yet, it shows the start. */
  async fetchLine(where, signal) {
    try {
      const line = await ask("board", where, signal);
      showAlert("");
      return line;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.refresh();
      if (this.line) throw error;
      showAlert(error.message);
      return ask("board", { game: where.game }, signal);
    }
  }

  /** Put a game on the board, after `ply` of its moves. */
  async setLine(line, { ply = Infinity, animate = false } = {}) {
    const differs = line.moves.findIndex((move, index) => move !== this.line?.moves[index]);
    this.judged = this.judged.slice(0, differs < 0 ? line.moves.length : differs);
    this.line = line;
    this.#review();
    await this.seek(ply, animate);
  }

  async seek(ply, animate = ply === this.shown?.moves.length + 1) {
    const [line, signal] = [this.line, this.nextSeek()];
    if (!line) return;
    this.#wanted = Math.max(0, Math.min(ply, line.moves.length));
    this.shown =
      this.#wanted === line.moves.length ? line : await ask("board", upTo(line, this.#wanted), signal);
    this.#show(animate);
  }

  /** After a change of players or of options. */
  refresh() {
    if (!this.shown) return;
    this.#review();
    this.#show(false);
  }

  async download(names) {
    const { text } = await ask("pdn", { ...upTo(this.line), names });
    const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
    el("a", { href, download: `${this.line.game.replace(/\W/g, "-")}.pdn` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10_000);
  }

  #enter(move) {
    if (this.stage.board.canMove) return this.view.onMove(move);
    showAlert(this.shown?.result ? "The game is over." : "It is not your move in this position.");
  }

  #show(animate) {
    const staging = this.view.staging();
    this.stage.show(this.shown, { ...staging, near: staging.near ^ this.#turned, animate });
    this.#drawHistory();
    this.view.onShow();
    this.#think(staging.doing === "thinking");
  }

  #drawHistory() {
    const seek = (ply) => this.seek(ply);
    drawMoves(this.list, this.line, this.judged, this.#wanted, seek);
    drawGraph(this.#graph, this.line, this.judged, this.#wanted, seek);
  }

  /** The player's opinion and the solver's verdict come separately, since either may be slow. */
  async #think(isReplying) {
    const [signal, player, where] = [this.nextThought(), this.view.analyst(), upTo(this.shown)];
    this.thinking.hidden = !player;
    if (!player) return;
    if (this.shown.result)
      return this.insight.say(`${resultText(this.shown)}. Step back to see how it came about.`);
    this.insight.wait();
    if (isReplying) return;
    let analysis, solved;
    const draw = () => {
      this.stage.board.annotate(notesOf(analysis, solved));
      if (analysis) this.insight.show(analysis, solved);
    };
    try {
      analysis = await ask("think", { ...where, player }, signal);
      draw();
      solved = await ask("exact", where, signal);
      draw();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.insight.say(error.message);
    }
  }

  /** Only the moves that are new since the last review are judged. */
  async #review() {
    const [signal, player, line] = [this.nextReview(), this.view.analyst(), this.line];
    const key = JSON.stringify([line.game, line.start, player]);
    if (key !== this.#judgedFor) [this.judged, this.#judgedFor, this.#credit.textContent] = [[], key, ""];
    this.isJudging = Boolean(player) && this.judged.length < line.moves.length;
    if (!this.isJudging) return;
    try {
      const review = await ask(
        "review",
        { ...upTo(line), player, since: this.judged.length, exact: this.view.exact },
        signal,
      );
      this.judged.push(...review.moves);
      const hasValues = this.judged.some((move) => move.best_value != null);
      fill(
        this.#credit,
        hasValues ? `Value over the game, by ${review.player}.` : `${review.player} estimates no values.`,
      );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      fill(this.#credit, `The game was not judged. ${error.message}`);
    }
    this.isJudging = false;
    this.#drawHistory();
    if (this.shown) this.view.onShow();
  }
}

/** A card that is open on a wide screen and folded on a narrow one, where `summary` stands for it. */
export function setupCard(title, summary, ...children) {
  const open = matchMedia("(min-width: 1180px)").matches;
  return el(
    "details.card.setup",
    { open },
    el("summary", {}, el("h2", {}, title), summary),
    el(".fields", {}, children),
  );
}
