// How a run's policy at one position changed, with a slider over its snapshots.

import { useLayoutEffect, useMemo } from "../lib/hooks.js";
import { ask, useAnswer } from "./api.js";
import { keep, upTo } from "./boards.js";
import { charts } from "./charts.js";
import { useEntry } from "./entry.js";
import { useStateFor } from "./hooks.js";
import { send, useInputs } from "./inputs.js";
import { Insight, notesOf } from "./insight.js";
import { agentName } from "./players.js";
import { Stage } from "./stage.js";
import { amend, push, store } from "./store.js";
import { addressFault } from "./table.js";
import { Field, button, html } from "./ui.js";
import { isChance, whole } from "./words.js";

const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down"];
const NO_THOUGHTS = new Map();

/** The newest, unless the address names one. Training thins out old ones, and then the one before stands in. */
export function chosenSnapshot({ snapshots }) {
  const steps = Number(store.values.snapshot ?? Infinity);
  return snapshots.findLast((snapshot) => snapshot.steps <= steps) ?? snapshots[0];
}

export function Snapshots({ run, loaded: { board, error } }) {
  const { game, snapshots } = run;
  const chosen = chosenSnapshot(run);
  const isOpen = Boolean(board) && !board.result;
  const entry = useEntry(board, isOpen);
  const { thoughts, asked } = useThoughts(isOpen && board, [chosen, ...snapshots]);
  const thought = thoughts.has(chosen.name) ? { answer: thoughts.get(chosen.name) } : { error: asked.error };
  const solved = useAnswer(isOpen && "exact", isOpen && upTo(board));
  const isComplete = snapshots.every(({ name }) => thoughts.has(name));
  const figure = useMemo(
    () => isComplete && !isChance(board) && policyFigure(board, snapshots, thoughts),
    [thoughts, isComplete],
  );

  const goTo = (how, whereOf) => async (argument, signal) => {
    const found = await ask("board", whereOf(argument), signal);
    return () => how({ position: keep(found, { game, position: found.position }).position });
  };
  useInputs(
    {
      move: { when: board, act: goTo(amend, (move) => ({ ...upTo(board), moves: [...board.moves, move] })) },
      undo: { when: board, act: goTo(push, () => upTo(board, -1)) },
      position: { when: true, act: goTo(push, (position) => ({ game, position })) },
    },
    error,
  );

  const [draft, setDraft] = useStateFor(board, null);
  const steps = `${whole(chosen.steps)} steps`;
  const onSlide = ({ target }) =>
    amend({ snapshot: target.value === target.max ? "" : snapshots[target.value].steps });
  return html`<section class="snapshots">
    <div class="card">
      <h2>One position through training</h2>
      <p class="help">Move on the board to reach a position, then slide through the snapshots.</p>
      <div class="pair">
        <${Stage} game=${game} board=${board} error=${error} entry=${entry} notes=${notesOf(thought.answer, solved.answer)} />
        <div class="snapshot-controls">
          <${Field}
            label="Snapshot"
            kind="slider"
            as="input"
            type="range"
            max=${snapshots.length - 1}
            value=${snapshots.indexOf(chosen)}
            aria-valuetext=${steps}
            onInput=${onSlide}
            beside=${html`<output>${steps}</output>`}
          />
          <div class="typed">
            <${Field}
              label="Position"
              as="input"
              placeholder="The start"
              spellcheck=${false}
              value=${draft ?? store.values.position ?? ""}
              onInput=${(event) => setDraft(event.target.value)}
              onValue=${(text) => send("position", text)}
            />
            ${button("undo", "Back", () => send("undo"), { disabled: !board?.moves.length })}
          </div>
          ${addressFault(board)}
          <${Insight} game=${game} board=${board} thought=${thought} solved=${solved} ranked=${false} />
        </div>
      </div>
    </div>
    ${asked.error && thought.answer && html`<p class="diagnosis fault">There is no chart. ${asked.error}</p>`}
    ${figure && charts({ policy: figure }, board.position)}
  </section>`;
}

/** What each snapshot thinks of the board, by name. They are asked one at a time, in the order given. */
function useThoughts(board, snapshots) {
  const [thoughts, setThoughts] = useStateFor(board, NO_THOUGHTS);
  const next = board && snapshots.find(({ name }) => !thoughts.has(name));
  const asked = useAnswer(next && "think", next && { ...upTo(board), player: agentName(next.name) });
  useLayoutEffect(
    () => void (asked.answer && setThoughts(new Map(thoughts).set(next.name, asked.answer))),
    [asked.answer],
  );
  return { thoughts, asked };
}

function policyFigure(board, snapshots, thoughts) {
  const curves = board.options.map(({ move }, at) => ({
    name: move.replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`), // Plotly reads some HTML in names.
    x: snapshots.map(({ steps }) => steps),
    y: snapshots.map(({ name }) => thoughts.get(name).moves[at].probability),
  }));
  const likeliest = curves.toSorted((a, b) => Math.max(...b.y) - Math.max(...a.y)).slice(0, SYMBOLS.length);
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
