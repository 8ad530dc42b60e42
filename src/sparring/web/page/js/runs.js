// The Runs view: the list, and one run or several side by side, kept up to date while they train.

import { useLayoutEffect } from "../lib/hooks.js";
import { address } from "./address.js";
import { useAnswer } from "./api.js";
import { useBoard } from "./boards.js";
import { charts, loadPlotly } from "./charts.js";
import { useLast } from "./hooks.js";
import { agentName, isPlayable } from "./players.js";
import { curveOf, runList } from "./run-list.js";
import { diagnoses, overview, settings } from "./run-panels.js";
import { Snapshots, chosenSnapshot } from "./snapshots.js";
import { amend, startAfresh, store, tryAgain } from "./store.js";
import { choice, html, linkButton } from "./ui.js";
import { SIDES, moverOf } from "./words.js";

const AXES = { steps: "Steps", games: "Games", seconds: "Time" };

/** Changes whenever one of the runs has written something. */
const versionOf = (runs) => JSON.stringify(runs.map(({ name, updated, size }) => [name, updated, size]));

export function Runs({ catalogue }) {
  const names = store.values.run.length
    ? store.values.run
    : catalogue.runs.slice(0, 1).map((run) => run.name);
  // The latest run is written into the address, or the page would turn to whichever wrote last.
  useLayoutEffect(() => void (names.length > store.values.run.length && amend({ run: names })));
  const chosen = catalogue.runs.filter((run) => names.includes(run.name));
  chosen.sort((a, b) => names.indexOf(a.name) - names.indexOf(b.name));
  const missing = names.filter((name) => !chosen.some((run) => run.name === name));
  const warnings = useLast(useAnswer("warnings", null, versionOf(catalogue.runs)).answer) ?? {};
  const choose = (run) => startAfresh({ run, position: "", snapshot: "" });
  return html`<div class="runs-view">
    ${runList(catalogue, chosen, warnings, store.values.seeds === "apart", choose)}
    <div class="run-detail">
      ${missing.map((name) => html`<p class="diagnosis fault">There is no run called ${name} in the served folder.</p>`)}
      ${
        !catalogue.runs.length &&
        html`<section class="card overview">
        <h1>No runs yet</h1>
        <p>Start one in the served folder, and it will appear here as it trains:</p>
        <pre>${catalogue.first_command}</pre>
      </section>`
      }
      ${
        chosen.length > 0 &&
        html`<${Chosen} key=${JSON.stringify(chosen.map((run) => run.name))} catalogue=${catalogue} runs=${chosen} />`
      }
    </div>
  </div>`;
}

/** Other runs get another of these, so nothing of one run is ever left under another's name. */
function Chosen({ catalogue, runs }) {
  const { values } = store;
  const against = Object.hasOwn(AXES, values.against) ? values.against : "steps";
  const { details, isSample, error } = useDetails(
    runs.filter((run) => !run.error),
    against,
    values.seeds === "apart",
  );

  const [run, other] = runs;
  const canPlay = !other && run.has_agent && isPlayable(catalogue, run.game);
  const tabs = {
    charts: "Charts",
    ...(canPlay && run.snapshots.length && { snapshots: "Snapshots" }),
    settings: "Settings",
  };
  const tab = Object.hasOwn(tabs, values.tab) ? values.tab : "charts";
  const loaded = useBoard(tab === "snapshots" && { game: run.game, position: values.position });
  const match = {
    game: run.game,
    opponent: agentName(tab === "snapshots" ? chosenSnapshot(run).name : run.name),
  };
  if (loaded.board)
    Object.assign(match, { side: SIDES[moverOf(loaded.board)], position: loaded.board.position });

  const hasSeeds = new Set(runs.map((each) => curveOf(each))).size < runs.length;
  const isReadable = runs.some((each) => !each.error);
  return html`
    <section class="card overview">${overview(runs, details, canPlay && address("play", match))}</section>
    <div class="diagnoses">
      ${diagnoses(runs, isSample ? null : details)}
      ${error && html`<p class="diagnosis fault" role="alert">${error} ${linkButton("Try again", tryAgain)}</p>`}
      ${isSample && html`<p class="help busy">Reading a long run. These curves are a sample of it.</p>`}
      ${isReadable && !details && !error && html`<p class="help busy">Reading the metrics…</p>`}
    </div>
    ${isReadable && html`<div class="tabs">${choice("Panel", tabs, tab, (each) => amend({ tab: each }))}</div>`}
    ${
      tab === "charts" &&
      details &&
      Object.keys(details.charts).length > 0 &&
      html`<div class="chart-options">
        ${choice("Horizontal axis", AXES, against, (each) => amend({ against: each }))}
        ${tickBox("Log axis", values.log === "on", (isOn) => amend({ log: isOn ? "on" : "" }))}
        ${hasSeeds && tickBox("Average the seeds", values.seeds !== "apart", (isOn) => amend({ seeds: isOn ? "" : "apart" }))}
      </div>
      ${charts(details.charts, against, values.log === "on")}`
    }
    ${tab === "snapshots" && html`<${Snapshots} run=${run} loaded=${loaded} />`}
    ${tab === "settings" && details && settings(details)}
  `;
}

const tickBox = (label, isOn, onChange) =>
  html`<label><input type="checkbox" checked=${isOn} onChange=${() => onChange(!isOn)} />${label}</label>`;

/** Charts, settings and diagnoses. While a very long run is first read, they are of a sample of it. */
function useDetails(runs, against, bySeed) {
  const query = new URLSearchParams([
    ...runs.map((run) => ["name", run.name]),
    ["against", against],
    ["by_seed", bySeed],
  ]);
  const { answer, error } = useAnswer(runs.length > 0 && `runs?${query}`, null, versionOf(runs));
  const whole = useLast(answer, error); // It stands while another axis loads, but not after a failure.
  const rough = useAnswer(!whole && !error && runs.some((run) => run.is_long) && `runs?${query}&rough=true`);
  // Only now, so that the server reads while the browser compiles Plotly.
  useLayoutEffect(() => void loadPlotly(), []);
  return { details: whole ?? rough.answer, isSample: Boolean(rough.answer), error };
}
