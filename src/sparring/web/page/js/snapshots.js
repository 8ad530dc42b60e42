// How a run's policy at one position changed, with a slider over its snapshots.

import { ask, latestOnly, upTo } from "./api.js";
import { Charts } from "./charts.js";
import { button, el, field } from "./dom.js";
import { Insight, notesOf } from "./insight.js";
import { agentName } from "./picker.js";
import { Stage } from "./stage.js";
import { resultText, whole } from "./words.js";

const MOST_CURVES = 7;
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down"];

export class Snapshots {
  #slider = el("input", { type: "range", min: 0, max: 0, oninput: () => (this.#draw(), this.onChange()) });
  #place = el("output");
  #text = el("input", {
    placeholder: "The start",
    spellcheck: "false",
    onchange: () => this.#go({ position: this.#text.value }),
  });
  #stage = new Stage((move) => this.#play(move));
  #insight = new Insight((move) => this.#play(move));
  #thoughts = new Map(); // By snapshot, for the position on the board.
  #board = null;
  #solved = null;

  constructor(run, position, signal, onChange) {
    Object.assign(this, { run, onChange, nextPosition: latestOnly(signal), nextFill: latestOnly(signal) });
    this.charts = new Charts(signal);
    const back = button("undo", "Back", () => this.#board && this.#go(upTo(this.#board, -1)));
    const controls = el(
      ".snapshot-controls",
      {},
      el(".slider", {}, field("Snapshot", this.#slider), this.#place),
      el(".typed", {}, field("Position", this.#text), back),
      this.#insight.element,
    );
    this.element = el(
      "section.snapshots",
      {},
      el(
        ".card",
        {},
        el("h2", {}, "One position through training"),
        el("p.help", {}, "Move on the board to reach a position, then slide through the snapshots."),
        el(".pair", {}, this.#stage.element, controls),
      ),
      this.charts.element,
    );
    this.update(run);
    this.#go({ position });
  }

  get position() {
    return this.#board?.position;
  }

  /** Training adds snapshots and thins out old ones. A slider at the newest stays there. */
  update(run) {
    const slider = this.#slider;
    const steps = slider.value === slider.max ? Infinity : this.run.snapshots[slider.value].steps;
    this.run = run;
    slider.max = run.snapshots.length - 1;
    slider.value = Math.max(
      0,
      run.snapshots.findLastIndex((snapshot) => snapshot.steps <= steps),
    );
    if (this.#board && run.snapshots.some(({ name }) => !this.#thoughts.has(name))) this.#fill();
  }

  #play(move) {
    return this.#go({ position: this.#board.position, moves: [move] });
  }

  async #go(where) {
    const signal = this.nextPosition();
    this.#board = await ask("board", { ...where, game: this.run.game }, signal);
    [this.#thoughts, this.#solved, this.#text.value] = [new Map(), null, this.#board.position];
    this.#stage.show(this.#board, { canMove: !this.#board.result });
    this.onChange();
    await this.#fill();
    this.#solved = await ask("exact", upTo(this.#board), signal);
    this.#draw();
  }

  async #fill() {
    const [signal, { snapshots }] = [this.nextFill(), this.run];
    this.#draw();
    if (this.#board.result) return this.charts.show({});
    for (const { name } of [snapshots[this.#slider.value], ...snapshots]) {
      if (this.#thoughts.has(name)) continue;
      this.#thoughts.set(name, await ask("think", { ...upTo(this.#board), player: agentName(name) }, signal));
      this.#draw();
    }
    this.charts.show({ policy: this.#figure(snapshots) }, this.position);
  }

  #draw() {
    const { steps, name } = this.run.snapshots[this.#slider.value];
    const thought = this.#thoughts.get(name);
    this.#place.value = this.#slider.ariaValueText = `${whole(steps)} steps`;
    if (!this.#board) return;
    this.#stage.board.annotate(thought ? notesOf(thought, this.#solved) : []);
    if (this.#board.result) this.#insight.say(`${resultText(this.#board)}.`);
    else if (thought) this.#insight.show(thought, this.#solved, { ranked: false });
    else this.#insight.wait();
  }

  #figure(snapshots) {
    const thoughts = snapshots.map(({ name }) => this.#thoughts.get(name));
    const curves = this.#board.options.map(({ move }, at) => ({
      name: move.replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`), // Plotly reads some HTML in names.
      x: snapshots.map(({ steps }) => steps),
      y: thoughts.map(({ moves }) => moves[at].probability),
    }));
    const likeliest = curves.toSorted((a, b) => Math.max(...b.y) - Math.max(...a.y)).slice(0, MOST_CURVES);
    const axis = { gridcolor: "rgba(128,136,150,0.2)", zeroline: false, automargin: true };
    return {
      data: curves
        .filter((curve) => likeliest.includes(curve))
        .map((curve, at) => ({ ...curve, mode: "lines+markers", marker: { symbol: SYMBOLS[at], size: 8 } })),
      layout: {
        title: { text: "The policy at this position" },
        meta: { about: "The probability that each snapshot gives to the likeliest moves." },
        margin: { l: 44, r: 12, b: 44 },
        font: { family: "system-ui, sans-serif", color: "#7b8494" },
        paper_bgcolor: "rgba(0,0,0,0)",
        plot_bgcolor: "rgba(0,0,0,0)",
        xaxis: { ...axis, title: { text: "steps" } },
        yaxis: { ...axis, tickformat: ".0%", rangemode: "tozero" },
        showlegend: true,
      },
    };
  }
}
