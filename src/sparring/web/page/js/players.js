// The players that the catalogue offers, named as on the command line.

import { compact } from "./words.js";

export const PRETRAINED = "pretrained";
export const AGENT = { levels: [0, 10, 30, 100, 300, 600, 2000, 1e4, 1e5], usual: "", isAgent: true };
export const BUILT_IN = new Map([
  [PRETRAINED, { ...AGENT, title: "Pretrained" }],
  ["random", { title: "Random", about: "Any legal move." }],
  ["punisher", { title: "Punisher", about: "Takes a win in one and blocks yours." }],
  ["alphabeta", { title: "Alpha-beta", levels: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], usual: "4" }],
  ["mcts", { title: "Monte Carlo", levels: [10, 30, 100, 300, 1000, 3000, 1e4, 5e4, 2e5], usual: "1000" }],
  ["perfect", { title: "Perfect", about: "Never errs, and moves only where it can solve the game." }],
]);

// A depth would take hours in a game with hundreds of moves a turn.
const STAND_IN = "alphabeta@0.3s";

/** A trailing slash keeps a run called "random" or "a@b" from being read as anything else. */
export const agentName = (path) =>
  BUILT_IN.has(path.toLowerCase()) || path.includes("@") ? `${path}/` : path;

export const withBudget = (name, budget) => (budget ? `${name}@${budget}` : name);

function parts(spec) {
  const [, name, budget = ""] = spec.match(/^(.*?)(?:@([^@/]*))?$/s);
  return { name, budget };
}

/** An agent's ten levels, each by its budget. */
export const LEVELS = new Map(Array.from({ length: 10 }, (_, index) => [`level${index + 1}`, index + 1]));

/** A weak level's hints would mislead, so they come from the agent itself. */
export const withoutLevel = (spec) => (LEVELS.has(parts(spec).budget) ? parts(spec).name : spec);

export const hasOpinions = (spec) => !BUILT_IN.get(parts(spec).name)?.about;

const CLASSIC = { players: 2 };

/** `{players, has_chance, has_scores, is_hidden}`. */
export const kindOf = ({ kinds }, game) =>
  Object.entries(kinds).find(([name]) => name.toLowerCase() === game.toLowerCase())?.[1] ?? CLASSIC;

/** The same player, but in a classic game an agent with no search gets one. */
export const searching = (catalogue, game, spec) =>
  parts(spec).budget || kindOf(catalogue, game) !== CLASSIC ? spec : `${spec}@600`;

export const agentsOf = ({ runs, agents }) => [...runs.filter((run) => run.has_agent), ...agents];

export const isPlayable = ({ games }, game) => games.includes(game) || games.includes(game.split(":")[0]);

export const usualGame = (catalogue) =>
  agentsOf(catalogue).find(({ game }) => isPlayable(catalogue, game))?.game ?? catalogue.games[0];

/** The game's latest agent, or else its pretrained one, if there is either. */
export function usualPlayer(catalogue, game, otherwise = STAND_IN) {
  const agent = agentsOf(catalogue).find((each) => each.game === game);
  if (agent) return agentName(agent.name);
  if (catalogue.pretrained.includes(game)) return PRETRAINED;
  const kind = kindOf(catalogue, game);
  return kind === CLASSIC ? otherwise : kind.is_hidden ? "random" : "mcts@0.3s";
}

/** The pretrained agent plays at its top level, as in `sparring play GAME`. */
export function usualOpponent(catalogue, game) {
  const spec = usualPlayer(catalogue, game, "alphabeta@4");
  return spec === PRETRAINED ? withBudget(spec, "level10") : spec;
}

/** `who` is the run, agent file or built-in player that `spec` comes from, and `name` is that or its snapshot. */
export function describePlayer(catalogue, spec) {
  const { name, budget } = parts(spec);
  const isIt = (each) => agentName(each.name) === name;
  const agent = agentsOf(catalogue).find((each) => isIt(each) || each.snapshots?.some(isIt));
  const [who, snapshots] = [agent ? agentName(agent.name) : name, agent?.snapshots ?? []];
  const snapshot = snapshots.find(isIt);
  const title = [
    agent?.title ?? agent?.name ?? BUILT_IN.get(who)?.title ?? who,
    snapshot && `at ${compact(snapshot.steps)} steps`,
    budget && `@${budget}`,
  ];
  return { who, name, budget, snapshots, title: title.filter(Boolean).join(" ") };
}
