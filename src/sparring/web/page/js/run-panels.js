// What is said of the chosen runs: their figures, their diagnoses and their settings.

import { stateTag } from "./run-list.js";
import { html, icon, stat } from "./ui.js";
import { compact, duration, gameTitle, percent, whole } from "./words.js";

const points = (value) => value.toFixed(2);

const FIGURES = [
  ["Steps", "steps", compact],
  ["Games", "games", compact],
  ["Time", "seconds", duration],
  ["Entropy", "entropy", points],
  ["Elo", "rating", whole],
  ["Mistakes", "mistake_rate", (value) => percent(value, 1)],
  ["Exploitability", "exploitability", (value) => value.toPrecision(3)],
  ["Mean score", "mean_score_alone", points],
  ["Mean score against random", "mean_score_vs_random", points],
  ["Random's mean score", "mean_score_of_random", points],
  ["Against random", "score_vs_random", percent],
  ["Against punisher", "score_vs_punisher", percent],
  ["An even share", "even_score", percent],
];

const table = (headings, rows) =>
  html`<div class="scroll">
    <table class="plain">
      <thead><tr>${headings.map((heading) => html`<th>${heading}</th>`)}</tr></thead>
      <tbody>${rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
    </table>
  </div>`;

const aboutRun = (details, run) => details?.runs.find(({ title }) => title === run.title);

/** `playing` is the address of a game against the run, if it can play. */
export function overview(runs, details, playing) {
  const has = (key) => runs.some((run) => key in run.latest);
  const saysLittle = {
    score_vs_random: has("score_vs_punisher") || has("mean_score_of_random"),
    mean_score_of_random: !has("mean_score_alone"),
  };
  const figures = FIGURES.filter(([, key]) => has(key) && !saysLittle[key]);
  const shown = (run, [, key, format]) => (key in run.latest ? format(run.latest[key]) : "–");
  const age = (run, [, key]) =>
    run.measured_at[key] < run.latest.steps ? ` (at step ${compact(run.measured_at[key])})` : "";
  if (runs.length > 1) {
    const row = (run) => [
      html`<i class="swatch" style=${{ background: aboutRun(details, run)?.colour }} />${run.title}`,
      stateTag(run),
      run.method,
      ...figures.map((figure) => shown(run, figure) + age(run, figure)),
    ];
    return html`<h1>${runs.length} runs compared</h1>
      ${table(["Run", "State", "Method", ...figures.map(([label]) => label)], runs.map(row))}`;
  }
  const [run] = runs;
  const { worth, head_start: headStart = [] } = aboutRun(details, run) ?? {};
  return html`<header>
      <div>
        <h1>${run.title} ${stateTag(run)}</h1>
        <p class="help">${[gameTitle(run.game), run.method, run.net].filter(Boolean).join(" · ")}</p>
      </div>
      ${playing && html`<a class="button primary" href=${playing}>${icon("play")}Play it</a>`}
    </header>
    ${run.state === "training" && html`<progress value=${run.done} aria-label="Share of the budget used" />`}
    <div class="stats">${figures.map((figure) => stat(figure[0] + age(run, figure), shown(run, figure)))}</div>
    ${worth && html`<p class="worth">${worth}</p>`}
    ${headStart.map((sentences) => html`<p class="help">${sentences}</p>`)}`;
}

/** The all-clear is given only where every run has had the chance to show a fault. */
export function diagnoses(runs, details) {
  const note = (kind, label, run, text) =>
    html`<p class="diagnosis ${kind}"><strong>${label}${runs.length > 1 && ` for ${run.title}`}: </strong>${text}</p>`;
  const faults = runs.flatMap((run) => {
    if (run.error) return note("fault", "Error", run, run.error);
    const found = aboutRun(details, run)?.diagnoses ?? [];
    return found.map(({ finding, advice }) =>
      note("warning", "Warning", run, html`${finding} <em>${advice}</em>`),
    );
  });
  if (faults.length || !details) return faults;
  const doubts = runs.map((run) => doubtAbout(run, aboutRun(details, run)?.games, details.games_to_diagnose));
  const first = doubts.findIndex(Boolean);
  if (first >= 0) return note("", "No verdict", runs[first], doubts[first]);
  return html`<p class="diagnosis healthy">
    <strong>No warnings: </strong>no sign of collapse, explosion, forgetting or standing still.
  </p>`;
}

function doubtAbout(run, games, enough) {
  if (games == null) return "It has logged no metrics.";
  if (run.state === "stopped")
    return `It stopped at ${percent(run.done)} of its budget, with no warning in its metrics.`;
  return (
    games < enough && `It has played ${whole(games)} games, and some faults take ${whole(enough)} to show.`
  );
}

/** Of several runs, only the settings in which they differ. */
export function settings({ runs }) {
  const names = [...new Set(runs.flatMap(({ config }) => Object.keys(config)))].filter(
    (name) => name !== "head_start",
  );
  const rows = names.map((name) => [name, ...runs.map(({ config }) => String(config[name] ?? "–"))]);
  if (runs.length === 1)
    return html`<section class="card">
      <h2>Settings</h2>
      <dl class="settings">${rows.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>
    </section>`;
  const differing = rows.filter(([, ...values]) => new Set(values).size > 1);
  return html`<section class="card">
    <h2>Settings that differ</h2>
    ${differing.length ? table(["Setting", ...runs.map(({ title }) => title)], differing) : html`<p class="help">None.</p>`}
  </section>`;
}
