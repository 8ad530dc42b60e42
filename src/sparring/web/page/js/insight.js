// What a player thinks of one position: its value and entropy, the exact verdict, and a row for each move.

import { el, fill } from "./dom.js";
import { percent, signed, verdictText } from "./words.js";

export const stat = (label, value, title) =>
  el(".stat", { title }, el("span", {}, label), el("strong", {}, value));

const verdictTag = (verdict) => verdict && el(`span.verdict.${verdict.value}`, {}, verdictText(verdict));

/** One note a move, for the board and the table. Either source may be missing. */
export function notesOf(analysis, solved) {
  const verdicts = new Map(Object.entries(solved?.moves ?? {}));
  const moves = analysis?.moves ?? [...verdicts.keys()].map((move) => ({ move }));
  return moves.map((each) => ({
    ...each,
    exact: verdicts.get(each.move),
    isBest: each.move === analysis?.best_move,
  }));
}

export class Insight {
  element = el(".insight");

  constructor(onMove) {
    this.onMove = onMove;
  }

  /** Keep the old figures, dimmed, so that the page does not jump. */
  wait() {
    this.element.ariaBusy = this.element.inert = true;
  }

  say(text) {
    this.element.ariaBusy = this.element.inert = false;
    fill(this.element, el("p.help", {}, text));
  }

  /** `ranked` puts the likeliest move first. */
  show(analysis, solved, { ranked = true } = {}) {
    const notes = notesOf(analysis, solved);
    if (ranked)
      notes.sort((a, b) => b.isBest - a.isBest || b.probability - a.probability || b.value - a.value);
    const hasExact = notes.some((note) => note.exact);
    const row = ({ move, probability, value, exact, isBest }) =>
      el(
        `tr${isBest ? ".best" : ""}`,
        {},
        el("td", {}, el("button.link", { onclick: () => this.onMove(move) }, move)),
        el(
          "td.chance",
          {},
          el(
            "div",
            {},
            el("span.bar", {}, el("i", { style: `width: ${100 * probability}%` })),
            percent(probability),
          ),
        ),
        el("td", {}, signed(value) || "–"),
        hasExact && el("td", {}, verdictTag(exact)),
      );
    const headings = ["Move", "Probability", "Value", hasExact && "Exact"].filter(Boolean);
    const most = Math.log(notes.length).toFixed(2);
    this.element.ariaBusy = this.element.inert = false;
    fill(
      this.element,
      el(
        ".stats",
        {},
        stat(
          `Value, ${analysis.mover}`,
          signed(analysis.value) || "–",
          "From −1, a sure loss, to +1, a sure win.",
        ),
        stat(
          "Entropy",
          [analysis.entropy?.toFixed(2) ?? "–", el("small", {}, ` / ${most}`)],
          "In nats: 0 when certain, and the second figure when undecided.",
        ),
        stat(
          "Exact",
          verdictTag(solved?.exact) ?? el("small", {}, solved ? "not known" : "…"),
          "For the mover, under best play, where it is proven.",
        ),
      ),
      el(
        ".scroll",
        {},
        el(
          "table.moves",
          {},
          el(
            "thead",
            {},
            el(
              "tr",
              {},
              headings.map((name) => el("th", {}, name)),
            ),
          ),
          el("tbody", {}, notes.map(row)),
        ),
      ),
      analysis.line.length > 1 && el("p.help.line", {}, `Expects ${analysis.line.slice(0, 12).join(" ")}`),
    );
  }
}
