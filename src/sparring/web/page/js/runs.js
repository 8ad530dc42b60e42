// The Runs view: the list, and one run or several side by side, kept up to date while they train.

import { address, remember } from "./address.js";
import { Refusal, Silence, ask, latestOnly } from "./api.js";
import { Charts, loadPlotly } from "./charts.js";
import { button, card, el, fill, icon, pause, refill, showAlert } from "./dom.js";
import { stat } from "./insight.js";
import { agentName, isPlayable } from "./picker.js";
import { Snapshots } from "./snapshots.js";
import { compact, duration, gameTitle, percent } from "./words.js";

const POLL_MILLISECONDS = 1000;
const FIGURES = [
  ["Steps", "steps", compact],
  ["Games", "games", compact],
  ["Time", "seconds", duration],
  ["Entropy", "entropy", (value) => value.toFixed(2)],
  ["Mistakes", "mistake_rate", (value) => percent(value, 1)],
  ["Against punisher", "score_vs_punisher", percent],
];

const stateTag = (run) =>
  el(`span.state.${run.state}`, {}, run.state === "training" ? `training ${percent(run.done)}` : run.state);
const subtitle = (run) => [gameTitle(run.game), run.method, run.net].filter(Boolean).join(" · ");

function table(headings, rows) {
  const row = (cells, tag) =>
    el(
      "tr",
      {},
      cells.map((cell) => el(tag, {}, cell)),
    );
  return el(
    ".scroll",
    {},
    el(
      "table.plain",
      {},
      el("thead", {}, row(headings, "th")),
      el(
        "tbody",
        {},
        rows.map((cells) => row(cells, "td")),
      ),
    ),
  );
}

function overview(runs, catalogue) {
  const figures = FIGURES.filter(([, key]) => runs.some((run) => key in run.latest));
  const shown = (run, [, key, format]) => (key in run.latest ? format(run.latest[key]) : "–");
  if (runs.length > 1) {
    const rows = runs.map((run) => [
      run.title,
      stateTag(run),
      run.method,
      ...figures.map((figure) => shown(run, figure)),
    ]);
    return [
      el("h1", {}, `${runs.length} runs compared`),
      table(["Run", "State", "Method", ...figures.map(([label]) => label)], rows),
    ];
  }
  const [run] = runs;
  const href = address("play", { game: run.game, opponent: agentName(run.name) });
  const play =
    run.has_agent &&
    isPlayable(catalogue, run.game) &&
    el("a.button.primary", { href, "data-key": "play" }, icon("play"), "Play it");
  return [
    el(
      "header",
      {},
      el(
        "div",
        {},
        el("h1", {}, run.title, " ", stateTag(run)),
        el("p.help", {}, run.error ?? subtitle(run)),
      ),
      play,
    ),
    run.state === "training" && el("progress", { value: run.done, "aria-label": "Share of the budget used" }),
    el(
      ".stats",
      {},
      figures.map((figure) => stat(figure[0], shown(run, figure))),
    ),
  ];
}

function diagnosesOf(runs) {
  const found = runs.flatMap(({ title, diagnoses }) =>
    diagnoses.map(({ finding, advice }) =>
      el(
        "p.diagnosis",
        {},
        el("strong", {}, "Warning", runs.length > 1 && ` for ${title}`, ": "),
        finding,
        " ",
        el("em", {}, advice),
      ),
    ),
  );
  return found.length
    ? found
    : el(
        "p.diagnosis.healthy",
        {},
        el("strong", {}, "No warnings: "),
        "no sign of collapse, explosion, forgetting or standing still.",
      );
}

/** Of several runs, only the settings in which they differ. */
function settingsOf(runs) {
  const names = [...new Set(runs.flatMap(({ config }) => Object.keys(config)))];
  const rows = names.map((name) => [name, ...runs.map(({ config }) => String(config[name] ?? "–"))]);
  if (runs.length === 1)
    return [
      el("h2", {}, "Settings"),
      el(
        "dl.settings",
        {},
        rows.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))),
      ),
    ];
  const differing = rows.filter(([, ...values]) => new Set(values).size > 1);
  return [
    el("h2", {}, "Settings that differ"),
    differing.length
      ? table(["Setting", ...runs.map(({ title }) => title)], differing)
      : el("p.help", {}, "None."),
  ];
}

export function runsView(catalogue, values, signal) {
  const [nextDetails, nextSnapshots] = [latestOnly(signal), latestOnly(signal)];
  const [list, top, diagnoses, slot, settings] = [
    el(".run-list"),
    el("section.card.overview"),
    el(".diagnoses"),
    el("div"),
    el("section.card"),
  ];
  const charts = new Charts(signal);
  const [panels, tabs] = [{ charts: charts.element, snapshots: slot, settings }, el(".tabs")];
  const detail = el(".run-detail", {}, top, diagnoses, tabs, Object.values(panels));
  let tab = values.get("tab");
  let [names, position] = [values.getAll("run"), values.get("position") ?? ""];
  let [snapshots, listed, charted] = [null, "", ""];

  const chosen = () => names.map((name) => catalogue.runs.find((run) => run.name === name)).filter(Boolean);
  const save = () => remember("runs", { run: names, tab, position: snapshots?.position ?? position });

  function choose(next) {
    [names, position, snapshots] = [next, "", null];
    nextSnapshots();
    showAlert("");
    return update();
  }

  function item(run) {
    const isChosen = names.includes(run.name);
    const compare = el("input", {
      type: "checkbox",
      checked: isChosen,
      disabled: !isChosen && names.length >= catalogue.limits.compared,
      "aria-label": `Compare ${run.title}`,
      "data-key": `compare ${run.name}`,
      onchange: () => choose(isChosen ? names.filter((name) => name !== run.name) : [...names, run.name]),
    });
    const about = [gameTitle(run.game), run.method, `${compact(run.latest.steps ?? 0)} steps`]
      .filter(Boolean)
      .join(" · ");
    const open = el(
      "button",
      { "data-key": `open ${run.name}`, onclick: () => choose([run.name]) },
      el("strong", {}, run.title),
      stateTag(run),
      el("span.help", {}, about),
    );
    return el(`.run${isChosen ? ".chosen" : ""}`, {}, compare, open);
  }

  /** Snapshots are loaded only once their tab is opened. */
  function showTab(wanted) {
    const [run, other] = chosen();
    const hasSnapshots = run && !other && run.snapshots.length > 0 && isPlayable(catalogue, run.game);
    const offered = Object.keys(panels).filter((name) => name !== "snapshots" || hasSnapshots);
    tab = offered.includes(wanted) ? wanted : "charts";
    refill(
      tabs,
      offered.map((name) =>
        button(null, name, () => showTab(name), { "aria-pressed": String(name === tab), "data-key": name }),
      ),
    );
    for (const [name, panel] of Object.entries(panels)) panel.hidden = name !== tab;
    if (tab === "snapshots" && snapshots) snapshots.update(run);
    else if (tab === "snapshots")
      fill(slot, (snapshots = new Snapshots(run, position, nextSnapshots(), save)).element);
    save();
  }

  async function update() {
    if (!chosen().length) names = catalogue.runs.slice(0, 1).map((run) => run.name);
    const runs = chosen();
    const listing = JSON.stringify([names, catalogue.runs]);
    if (listing === listed) return;
    listed = listing;
    // By name, so that rows stay put while several train.
    refill(
      list,
      catalogue.runs.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })).map(item),
    );
    detail.classList.toggle("empty", !runs.length);
    if (!runs.length) {
      return fill(
        top,
        el("h1", {}, "No runs yet"),
        el("p", {}, "Start one in the served folder, and it will appear here as it trains:"),
        el("pre", {}, "sparring train connect4 --minutes 5"),
      );
    }
    refill(top, overview(runs, catalogue));
    showTab(tab);
    const version = JSON.stringify(runs.map(({ name, updated, size }) => [name, updated, size]));
    if (version !== charted) await chart(runs.filter((run) => !run.error));
    charted = version;
  }

  async function chart(runs) {
    const [query, its] = [new URLSearchParams(runs.map((run) => ["name", run.name])), nextDetails()];
    detail.classList.toggle("empty", !runs.length);
    if (!runs.length) return;
    // Asked for first, so that the server reads while the browser compiles Plotly.
    const whole = ask(`runs?${query}`, null, its);
    loadPlotly();
    if (String(query) !== charts.subject && runs.some((run) => run.is_long)) {
      fill(diagnoses, el("p.help", {}, "Reading a long run. These curves are a sample of it."));
      const rough = await ask(`runs?${query}&rough=true`, null, its);
      charts.show(rough.charts, String(query));
    }
    const found = await whole;
    its.throwIfAborted();
    fill(diagnoses, diagnosesOf(found.runs));
    fill(settings, settingsOf(found.runs));
    charts.show(found.charts, String(query));
  }

  async function poll() {
    for (let wasSilent = false; !signal.aborted; await pause(POLL_MILLISECONDS)) {
      try {
        if (listed && !document.hidden) catalogue = await ask("catalogue", null, signal);
        if (wasSilent) showAlert("");
        wasSilent = false;
        await update();
      } catch (error) {
        if (error instanceof Refusal) showAlert(error.message);
        else if (error.name !== "AbortError") throw error;
        wasSilent = error instanceof Silence;
      }
    }
  }

  poll();
  return el(".runs-view", {}, card("Runs", el("p.help", {}, "Tick several to compare them."), list), detail);
}
