"""What a player thinks of a position or a game, as the page shows it."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from sparring.arrays import Ints, States
from sparring.judge.analyse import CHEAP
from sparring.judge.review import remark, review_games
from sparring.judge.solve import move_scores, position_scores, verdict_of
from sparring.players.base import Player
from sparring.players.opinion import Opinion
from sparring.records.record import GameRecord
from sparring.rules.batch import after_actions, status
from sparring.rules.game_batch import GameBatch
from sparring.rules.kinds import kind_of
from sparring.rules.position import Position
from sparring.rules.results import ONGOING, score_of, seen_by


def as_analyst(player: Player) -> Player:
    """Only in a classic game is a move worth just what the position that it leads to is."""
    return Analyst(player) if kind_of(player.game).is_classic else player


class Analyst(Player):
    """The same player. If it values only positions, as a critic does, a move is worth the one it leads to."""

    def __init__(self, player: Player) -> None:
        super().__init__(player.game, player.name)
        self._player = player

    def act(self, states: States, rng: np.random.Generator) -> Ints:
        return self._player.act(states, rng)

    def act_in_games(self, games: GameBatch, rows: Ints, rng: np.random.Generator, sample: bool) -> Ints:
        return self._player.act_in_games(games, rows, rng, sample)

    def opinion(self, states: States) -> Opinion | None:
        own = self._player.opinion(states)
        if own is None or np.isnan(own.values).all() or not np.isnan(own.action_values).all():
            return own
        after = after_actions(self.game, states)
        viewers, owners = status(self.game, states).movers[after.rows], status(self.game, after.states).movers
        values = np.array(list(map(score_of, owners, after.outcomes)), np.float32)
        if (ongoing := after.outcomes == ONGOING).any() and (
            found := self._player.opinion(after.states[ongoing])
        ):
            values[ongoing] = found.values
        action_values = own.action_values.copy()
        action_values[after.rows, after.actions] = list(map(seen_by, viewers, owners, values))
        return replace(own, action_values=action_values)


def verdicts(position: Position) -> dict[str, Any]:
    """For the position and each of its moves, where a solver or the endgame tables know it in a moment."""
    if (
        not kind_of(position.game).is_classic
        or (score := position_scores([position], CHEAP, None)[0]) is None
    ):
        return {"exact": None, "moves": {}}
    scores = move_scores(position, CHEAP, None)
    known = {move: verdict_of(found) for move, found in scores.items() if found is not None}
    return {"exact": verdict_of(score), "moves": known}


def review(player: Player, start: Position, moves: list[str], exact: bool) -> dict[str, Any]:
    """Each move as `sparring analyse` judges it, and why it is marked.

    The solver tries as hard as for `verdicts`, so the page never proves a blunder that is not marked.
    """
    (game,) = review_games(player, [GameRecord({}, start, moves)], exact=exact, effort=CHEAP).games
    judged = [asdict(move) | {"remark": remark(move) if move.mark else ""} for move in game.moves]
    return {"player": player.name, "moves": judged}
