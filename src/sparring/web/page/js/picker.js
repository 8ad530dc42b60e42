// Choosing a game, and a player with its snapshot and strength.

import { el, field, fill, option } from "./dom.js";
import { compact, gameTitle, whole } from "./words.js";

const BUILT_IN = new Map([
  ["random", { title: "Random", about: "Any legal move." }],
  ["punisher", { title: "Punisher", about: "Takes a win in one and blocks yours." }],
  ["alphabeta", { title: "Alpha-beta", levels: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], usual: "4" }],
  ["mcts", { title: "Monte Carlo", levels: [10, 30, 100, 300, 1000, 3000, 1e4, 5e4, 2e5], usual: "1000" }],
  ["perfect", { title: "Perfect", about: "Never errs, and moves only where it can solve the game." }],
]);
const AGENT = { levels: [0, 10, 30, 100, 300, 600, 2000, 1e4, 1e5], usual: "" };

/** A trailing slash keeps a run called "random" or "a@b" from being read as anything else. */
export const agentName = (path) =>
  BUILT_IN.has(path.toLowerCase()) || path.includes("@") ? `${path}/` : path;

function parts(spec) {
  const [, name, budget = ""] = spec.match(/^(.*?)(?:@([^@/]*))?$/s);
  return { name, budget };
}

export const hasOpinions = (spec) => !BUILT_IN.get(parts(spec).name)?.about;

/** The same player, but an agent with no search gets one. */
export const searching = (spec) => (parts(spec).budget ? spec : `${spec}@600`);

const agentsOf = ({ runs, agents }) => [...runs.filter((run) => run.has_agent), ...agents];

export const isPlayable = ({ games }, game) => games.includes(game) || games.includes(game.split(":")[0]);

export const usualGame = (catalogue) =>
  agentsOf(catalogue).find(({ game }) => isPlayable(catalogue, game))?.game ?? catalogue.games[0];

/** The game's latest agent, if there is one. */
export function usualPlayer(catalogue, game, otherwise) {
  const agent = agentsOf(catalogue).find((each) => each.game === game);
  return agent ? agentName(agent.name) : otherwise;
}

export class GamePicker {
  #select = el("select");
  element = field("Game", this.#select);

  constructor(catalogue, onChange) {
    const trained = agentsOf(catalogue).map(({ game }) => game);
    this.games = [...catalogue.games, ...trained.filter((game) => isPlayable(catalogue, game))];
    this.#select.addEventListener("change", () => onChange(this.value));
  }

  get value() {
    return this.#select.value;
  }

  set value(game) {
    fill(
      this.#select,
      [...new Set([...this.games, game])].map((name) => option(name, gameTitle(name))),
    );
    this.#select.value = game;
  }
}

export class PlayerPicker {
  #who = el("select");
  #snapshot = el("select");
  #slider = el("input", { type: "range", min: 0 });
  #budget = el("input.budget", {
    "aria-label": "Budget",
    title: "A number, or a time such as 2s",
    placeholder: "none",
  });
  #about = el("p.help");
  #snapshotField = field("Snapshot", this.#snapshot);
  #strengthField = field("Strength", this.#slider, this.#budget);

  /** `judging` leaves out the players that put no value on moves. */
  constructor(catalogue, label, onChange, { judging = false } = {}) {
    Object.assign(this, { catalogue, judging });
    this.#strengthField.classList.add("strength");
    this.element = el(".picker", { onchange: () => (this.#describe(), onChange()) });
    fill(this.element, field(label, this.#who), this.#snapshotField, this.#strengthField, this.#about);
    this.#who.addEventListener("change", () => this.#arrange(this.#who.value, this.#kind.usual ?? ""));
    this.#slider.addEventListener("input", () => {
      this.#budget.value = this.#kind.levels[this.#slider.value] || "";
      this.#describe();
    });
  }

  get #kind() {
    return BUILT_IN.get(this.#who.value) ?? AGENT;
  }

  get #amount() {
    return this.#budget.value.replace(/[\s,]/g, "").replace(/^0+$/, "") || this.#kind.usual;
  }

  get value() {
    return this.#snapshot.value + (this.#amount ? `@${this.#amount}` : "");
  }

  get title() {
    const [who, snapshot] = [this.#who, this.#snapshot].map(
      (select) => select.selectedOptions[0].textContent,
    );
    return (
      who +
      (this.#snapshot.selectedIndex > 0 ? ` at ${snapshot}` : "") +
      (this.#amount ? ` @${this.#amount}` : "")
    );
  }

  set(game, spec) {
    const { name, budget } = parts(spec);
    const agents = agentsOf(this.catalogue).filter((agent) => agent.game === game);
    const owner = agents.find((run) => run.snapshots?.some((each) => agentName(each.name) === name));
    const who = owner ? agentName(owner.name) : name;
    const trained = agents.map((agent) => option(agentName(agent.name), agent.title ?? agent.name));
    if (!BUILT_IN.has(who) && !trained.some(({ value }) => value === who)) trained.push(option(who, who));
    const builtIn = [...BUILT_IN].filter(([kind]) => !this.judging || hasOpinions(kind) || kind === who);
    fill(
      this.#who,
      trained.length > 0 && el("optgroup", { label: "Trained agents" }, trained),
      el(
        "optgroup",
        { label: "Built in" },
        builtIn.map(([kind, { title }]) => option(kind, title)),
      ),
    );
    this.#who.value = who;
    this.#arrange(name, budget);
  }

  #arrange(name, budget) {
    const snapshots =
      this.catalogue.runs.find((run) => agentName(run.name) === this.#who.value)?.snapshots ?? [];
    const past = snapshots
      .toReversed()
      .map((each) => option(agentName(each.name), `${compact(each.steps)} steps`));
    fill(this.#snapshot, option(this.#who.value, "Latest"), past);
    this.#snapshot.value = name;
    this.#snapshotField.hidden = !snapshots.length;
    this.#budget.value = budget;
    this.#describe();
  }

  #describe() {
    const [{ levels, about }, amount] = [this.#kind, this.#amount ?? ""];
    this.#strengthField.hidden = !levels;
    if (!levels) return fill(this.#about, about);
    const { unit } = this.catalogue.limits.searches[this.#kind === AGENT ? "agent" : this.#who.value];
    const isCount = /^\d*$/.test(amount);
    this.#budget.value = amount;
    this.#slider.max = levels.length - 1;
    if (isCount)
      this.#slider.value = Math.max(
        0,
        levels.findLastIndex((level) => level <= amount),
      );
    const searching = isCount
      ? `Searches ${whole(amount)} ${unit} for each move.`
      : `Thinks for ${amount} on each move.`;
    fill(
      this.#about,
      (this.#slider.ariaValueText = amount ? searching : "No search: the network's first choice."),
    );
  }
}
