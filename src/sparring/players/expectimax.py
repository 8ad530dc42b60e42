"""A trained agent with a search, in a game that has chance, scores or other than two players."""

import threading
from collections.abc import Callable
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sparring.agents.turn_head import TurnHead
from sparring.agents.turn_search import TurnSearch
from sparring.arrays import Doubles, Floats, Ints, State, States
from sparring.players.budget import MOST_EXPANSIONS, read_budget
from sparring.players.opinion import Opinion
from sparring.players.repeats import RepetitionAware
from sparring.rules.batch import after_actions, view
from sparring.rules.game_batch import GameBatch
from sparring.rules.kinds import kind_of
from sparring.rules.worth import in_score_units
from sparring.search.guided.turn_tree import NONE
from sparring.tasks import run_tasks
from sparring.threads import Result

if TYPE_CHECKING:
    from sparring.players.agent import AgentPlayer


class _View(NamedTuple):
    """What the search thinks of each action of one state."""

    likelihoods: Doubles
    worth: Doubles
    line: list[int]


class ExpectimaxPlayer(RepetitionAware):
    def __init__(self, plain: "AgentPlayer", budget: str) -> None:
        super().__init__(plain.game, plain.name)
        expansions, seconds = read_budget(budget, plain.name, "node expansions", MOST_EXPANSIONS)
        self.plain, self.agent, self._budget = plain, plain.agent, budget
        self.expansions, self.seconds = expansions or MOST_EXPANSIONS, seconds or inf
        self._of_thread = threading.local()
        self._last_plans: dict[bytes, list[int]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return ExpectimaxPlayer, (self.plain, self._budget)

    def best_actions(self, states: States) -> tuple[Ints, Floats]:
        def best(search: TurnSearch) -> tuple[int, Doubles]:
            return _plan(search)[0], self._by_first_action(search).worth

        actions, worth = zip(*self._searched(states, best), strict=True)
        return np.array(actions), np.array(worth, np.float32)

    def act_in_games(self, games: GameBatch, rows: Ints, rng: np.random.Generator, sample: bool) -> Ints:
        """A turn is searched once, and the rest of its actions wait in `games.planned`."""
        if games.repetitions and not isinstance(self.agent.head, TurnHead):
            return super().act_in_games(games, rows, rng, sample)
        for row in rows.tolist():
            if not games.planned.get(row):
                games.planned[row] = [*self._last_plans.get(games.states[row].tobytes(), ())]
        if due := [row for row in rows.tolist() if not games.planned[row]]:
            games.planned.update(zip(due, self._searched(games.states[due], _plan), strict=True))
        return np.array([games.planned[row].pop(0) for row in rows.tolist()], np.int64)

    def opinion(self, states: States) -> Opinion:
        """A state that lies within the turn of an earlier one takes its values from that one's search."""
        views: dict[bytes, _View] = {}
        plans = {}
        for state in states:
            if (key := state.tobytes()) not in views:
                [(plans[key], found)] = self._searched(
                    state[None], lambda search: (_plan(search), self._views(search)), even_if_forced=True
                )
                views = found | views
        self._last_plans = plans  # So that a move that is asked for next is the one that was praised.
        likelihoods, worth, lines = zip(*(views[state.tobytes()] for state in states), strict=True)
        shares = np.array(likelihoods, np.float32)
        action_values = in_score_units(kind_of(self.game), np.array(worth, np.float32))
        values = action_values[np.arange(len(states)), shares.argmax(axis=1)]
        return Opinion(shares / shares.sum(axis=1, keepdims=True), action_values, values, list(lines))

    def release(self) -> None:
        self._of_thread = threading.local()

    def _state_values(self, states: States) -> Floats:
        """For the moves that the search never tried."""
        return self.plain.opinion(states).values

    def _searched(
        self, states: States, read: Callable[[TurnSearch], Result], even_if_forced: bool = False
    ) -> list[Result]:
        def search(state: State) -> Result:
            if not hasattr(self._of_thread, "search"):
                self._of_thread.search = TurnSearch(self.agent, self.expansions, self.seconds)
            self._of_thread.search.run(state, even_if_forced)
            return read(self._of_thread.search)

        return run_tasks(search, list(states))

    def _by_first_action(self, search: TurnSearch) -> _View:
        """Each action stands for the best of the turns that were listed as beginning with it."""
        turns, root = search.turns, search.tree.all.states[:1]
        legal = np.flatnonzero(view(self.game, root).masks[0])
        order = turns["merit"].argsort(kind="stable")
        actions = legal[search.tree.all.routes[1 + order, 0]]
        seen = _View(np.zeros(self.game.actions), np.full(self.game.actions, np.nan), [])
        has_value = self.agent.head.looks_ahead | (turns["holder"] != NONE)
        has_value[search.best] = True
        seen.likelihoods[actions] = turns["probability"][order]
        seen.worth[actions] = np.where(has_value, turns["worth"], np.nan)[order]
        return seen

    def _views(self, search: TurnSearch) -> dict[bytes, _View]:
        """Of the root and the states that its turns pass through. An action is as good as its best end."""
        root, line = search.tree.all.states[0], search.actions_of(search.best)[1]
        if not isinstance(self.agent.head, TurnHead):
            return {root.tobytes(): self._by_first_action(search)._replace(line=line)}
        turns, views = search.turns, {}
        ends = {
            state.tobytes(): (turn["probability"], turn["worth"])
            for state, turn in zip(search.tree.all.states[1:], turns, strict=False)
        }

        def best_end(state: State) -> tuple[float, float]:
            if (key := state.tobytes()) not in views:
                seen = views[key] = _View(np.zeros(self.game.actions), np.full(self.game.actions, np.nan), [])
                _, actions, children, _ = after_actions(self.game, state[None])
                for action, child in zip(actions, children, strict=True):
                    seen.likelihoods[action], seen.worth[action] = ends.get(child.tobytes()) or best_end(
                        child
                    )
            action = views[key].likelihoods.argmax()
            return views[key].likelihoods[action], views[key].worth[action]

        best_end(root)
        views[root.tobytes()].line.extend(line)
        return views


def _plan(search: TurnSearch) -> list[int]:
    return search.actions_of(search.best)[0]
