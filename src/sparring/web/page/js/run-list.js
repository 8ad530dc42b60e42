// The list of runs, with the seeds of each setting together.

import { classes, html } from "./ui.js";
import { compact, gameTitle, percent } from "./words.js";

export const stateTag = (run) =>
  html`<span class="state ${run.state}">${run.state === "training" ? `training ${percent(run.done)}` : run.state}</span>`;

/** Runs with the same curve: seeds of one setting, unless `bySeed`. */
export const curveOf = (run, bySeed) => (bySeed ? run.name : (run.setting ?? run.name));

/** `warnings` holds the names of each run's diagnoses. `choose` is given the names of the runs to show. */
export function runList({ runs, limits }, chosen, warnings, bySeed, choose) {
  const names = (some) => some.map((run) => run.name);

  function tick(some, label) {
    const isTicked = some.every((run) => chosen.includes(run));
    const others = chosen.filter((run) => !some.includes(run));
    const next = isTicked ? others : [...others, ...some];
    const isTooMany =
      next.length > limits.compared || new Set(next.map((run) => curveOf(run, bySeed))).size > limits.curves;
    return html`<input
      type="checkbox"
      checked=${isTicked}
      disabled=${!isTicked && isTooMany}
      aria-label="Compare ${label}"
      onChange=${() => choose(names(next))}
    />`;
  }

  function row(run, isSeed) {
    const kind = isSeed ? [`seed ${run.seed}`] : [gameTitle(run.game), run.method];
    const found = Object.hasOwn(warnings, run.name) ? warnings[run.name] : [];
    return html`<div key=${run.name} class=${classes("run", { chosen: chosen.includes(run) })}>
      ${tick([run], run.title)}
      <button onClick=${() => choose([run.name])}>
        <strong>${run.title}</strong>
        <span class="help">${[...kind, `${compact(run.latest.steps ?? 0)} steps`].filter(Boolean).join(" · ")}</span>
        <span class="states">
          ${stateTag(run)} ${found.map((name) => html`<span class="state warning">⚠ ${name.replaceAll("_", " ")}</span>`)}
        </span>
      </button>
    </div>`;
  }

  // By name, so that rows stay put while several train.
  const groups = new Map();
  for (const run of runs.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })))
    groups.set(curveOf(run), [...(groups.get(curveOf(run)) ?? []), run]);
  const group = ([key, seeds]) =>
    html`<div key=${key} class=${classes("", { seeds: seeds.length > 1 })}>
      ${
        seeds.length > 1 &&
        html`<label class="help">
        ${tick(seeds, `the seeds of ${seeds[0].title}`)}
        ${[`${seeds.length} seeds`, gameTitle(seeds[0].game), seeds[0].method].filter(Boolean).join(" · ")}
      </label>`
      }
      ${seeds.map((run) => row(run, seeds.length > 1))}
    </div>`;
  return html`<section class="card">
    <h2>Runs</h2>
    <p class="help">Tick several to compare them.</p>
    <div class="run-list">${[...groups].map(group)}</div>
  </section>`;
}
