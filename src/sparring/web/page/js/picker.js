// Choosing a game, and a player with its snapshot and strength.

import { useStateFor } from "./hooks.js";
import {
  AGENT,
  BUILT_IN,
  LEVELS,
  PRETRAINED,
  agentName,
  agentsOf,
  describePlayer,
  hasOpinions,
  isPlayable,
  kindOf,
  withBudget,
} from "./players.js";
import { Field, html, option } from "./ui.js";
import { compact, gameTitle, whole } from "./words.js";

const LEVEL_NAMES = { 1: " (beginner)", 10: " (full strength)" };

export function gamePicker(catalogue, game, onChange) {
  const trained = agentsOf(catalogue).map((agent) => agent.game);
  const games = new Set([...catalogue.games, ...trained.filter((each) => isPlayable(catalogue, each)), game]);
  return html`<${Field} label="Game" value=${game} onValue=${onChange}>
    ${[...games].map((name) => option(name, gameTitle(name)))}
  <//>`;
}

/** `judging` leaves out the players that put no value on moves. */
export function PlayerPicker({ catalogue, game, label, spec, onChange, judging }) {
  const { who, name, budget, snapshots } = describePlayer(catalogue, spec);
  const agents = agentsOf(catalogue).filter((agent) => agent.game === game);
  const trained = new Map(agents.map((agent) => [agentName(agent.name), agent.title ?? agent.name]));
  if (!BUILT_IN.has(who) && !trained.has(who)) trained.set(who, who);
  const { is_hidden } = kindOf(catalogue, game);
  function isOffered(kind) {
    if (kind === PRETRAINED) return catalogue.pretrained.includes(game);
    // In a hidden game any search would look at the cards.
    return is_hidden ? kind === "random" : !judging || hasOpinions(kind);
  }
  const builtIn = [...BUILT_IN].filter(([kind]) => isOffered(kind) || kind === who);
  const kind = BUILT_IN.get(who) ?? AGENT;
  const unit = catalogue.limits.searches[kind.isAgent ? "agent" : who]?.unit;
  const level = kind.isAgent && LEVELS.get(budget);
  const onWho = (other) => onChange(withBudget(other, BUILT_IN.get(other)?.usual));
  const onBudget = (amount) => onChange(withBudget(name, amount));
  return html`<div class="picker">
    <${Field} label=${label} value=${who} onValue=${onWho}>
      ${trained.size > 0 && html`<optgroup label="Trained agents">${[...trained].map((each) => option(...each))}</optgroup>`}
      <optgroup label="Built in">${builtIn.map(([each, { title }]) => option(each, title))}</optgroup>
    <//>
    ${
      snapshots.length > 0 &&
      html`<${Field} label="Snapshot" value=${name} onValue=${(other) => onChange(withBudget(other, budget))}>
      ${option(who, "Latest")}
      ${snapshots.toReversed().map((each) => option(agentName(each.name), `${compact(each.steps)} steps`))}
    <//>`
    }
    ${
      kind.isAgent &&
      !judging &&
      html`<${Field} label="Level" value=${level ? budget : ""} onValue=${onBudget}>
      ${option("", is_hidden ? "As trained" : "Set by its search")}
      ${[...LEVELS].map(([each, number]) => option(each, `${number}${LEVEL_NAMES[number] ?? ""}`))}
    <//>`
    }
    ${
      kind.levels && !is_hidden && !level
        ? html`<${Strength} kind=${kind} unit=${unit} budget=${budget} onChange=${onBudget} />`
        : html`<p class="help">${level ? "Lower levels miss more of what is deep." : kind.about}</p>`
    }
  </div>`;
}

/** A slider and a box for the same budget. Neither changes the player until it is let go. */
function Strength({ kind: { levels, usual }, unit, budget, onChange }) {
  const [draft, setDraft] = useStateFor(budget, null);
  const tidy = (text) => text.replace(/[\s,]/g, "").replace(/^0+$/, "") || usual;
  const amount = tidy(draft ?? budget);
  const isCount = /^\d*$/.test(amount);
  const search = isCount
    ? `Searches ${whole(amount)} ${unit} for each move.`
    : `Thinks for ${amount} on each move.`;
  const about = amount ? search : "No search: the network's first choice.";
  function commit(text) {
    setDraft(null);
    onChange(tidy(text));
  }
  const box = html`<input
    class="budget"
    aria-label="Budget"
    title="A number, or a time such as 2s"
    placeholder="none"
    value=${draft ?? budget}
    onInput=${(event) => setDraft(event.target.value)}
    onChange=${(event) => commit(event.target.value)}
    onKeyDown=${(event) => event.key === "Enter" && event.target.blur()}
  />`;
  return html`<${Field}
      label="Strength"
      kind="strength"
      as="input"
      type="range"
      max=${levels.length - 1}
      value=${
        isCount
          ? Math.max(
              0,
              levels.findLastIndex((level) => level <= amount),
            )
          : levels.length >> 1
      }
      aria-valuetext=${about}
      onInput=${(event) => setDraft(String(levels[event.target.value] || ""))}
      onValue=${(index) => commit(String(levels[index]))}
      onPointerUp=${(event) => setTimeout(() => event.target.blur())}
      beside=${box}
    />
    <p class="help">${about}</p>`;
}
