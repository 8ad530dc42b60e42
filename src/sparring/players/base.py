"""What every player is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from time import monotonic
from typing import Any, overload

import numpy as np

from sparring.arrays import Floats, Ints, States
from sparring.cancelling import interruptible, on_calling_thread
from sparring.errors import UserError
from sparring.games import GameLike
from sparring.games import game as find_game
from sparring.players.guards import (
    PositionLike,
    as_positions,
    as_states,
    as_unfinished_states,
    legal_answer,
    sound_opinion,
)
from sparring.players.move_values import worth_to
from sparring.players.opinion import Opinion
from sparring.players.turns import play_turn
from sparring.players.views import Observations
from sparring.players.whole_moves import WholeMoves
from sparring.public import public, type_checked
from sparring.rules.game_batch import GameBatch
from sparring.rules.kinds import kind_of
from sparring.rules.position import Position, stack
from sparring.tasks import Progress

QUICK_SECONDS = 0.05

ByMove = dict[str, float]

# For each method: how its states are read, and how a user's answer is checked.
GUARDS: dict[str, tuple[Callable[..., States], Callable[..., Any]]] = {
    "act": (as_states, legal_answer),
    "sample": (as_states, legal_answer),
    "opinion": (as_unfinished_states, sound_opinion),
}


class Player(ABC):
    """Anything that chooses moves. Get one from `sparring.player`, or subclass this and write `act`."""

    progress: Progress | None = None
    """Hears of work that can take minutes, such as building endgame tables."""
    one_game_at_a_time = False
    """Whether a match must finish each game before it starts the next, as for an engine with one board."""
    _quick_batch = 0  # How many positions the last `choose` had, if it took under QUICK_SECONDS.

    def __init__(self, game: GameLike, name: str | None = None) -> None:
        self.game = find_game(game)
        self.name = name or type(self).__name__

    def __init_subclass__(cls, **options: Any) -> None:
        """Any player's methods take positions in place of states, and a user's have their answers checked."""
        super().__init_subclass__(**options)
        for name, (read, check) in GUARDS.items():
            if (method := getattr(cls, name)) is not getattr(Player, name) and not hasattr(method, "guarded"):
                guarded = _guarded(method, read, None if method.__module__.startswith("sparring.") else check)
                setattr(cls, name, interruptible(guarded) if name == "opinion" else guarded)

    @cached_property
    def state_size(self) -> int:
        return len(self.game.start_state)

    @abstractmethod
    def act(self, states: States, rng: np.random.Generator) -> Ints:
        """Choose a legal action, by its number, for each row of `states`. Threads may call it at once.

        In a hidden game, your subclass gets `Observations` in place of `states`, here and in `opinion`.
        """

    def opinion(self, states: States) -> Opinion | None:
        """The player's probabilities and values for unfinished states, or None if it has none."""
        return None

    def sample(self, states: States, rng: np.random.Generator) -> Ints:
        """Like `act`, but draw each action at random from the player's policy, if it has one."""
        return self.act(states, rng)

    def act_in_games(self, games: GameBatch, rows: Ints, rng: np.random.Generator, sample: bool) -> Ints:
        """All that `play_turn` asks of a player. One that needs the games' history overrides it."""
        return (self.sample if sample else self.act)(games.states.take(rows, axis=0), rng)

    @overload
    def choose(self, positions: PositionLike, seed: int | None = None) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def choose(self, positions: Iterable[PositionLike], seed: int | None = None) -> list[str]: ...
    @type_checked
    def choose(
        self, positions: PositionLike | Iterable[PositionLike], seed: int | None = None
    ) -> str | list[str]:
        """Choose a move for each position, as one batch. A single position gets a single move."""
        check_seed(seed)
        if not (batch := as_positions(self, positions)):
            return []
        games = GameBatch.from_positions(batch)
        # A thread to hear Ctrl-C would cost a quick player more than its move. Long searches have their own.
        take_turn = play_turn if len(batch) <= self._quick_batch else interruptible(play_turn)
        start = monotonic()
        take_turn(self, games, np.random.default_rng(seed))
        self._quick_batch = len(batch) if monotonic() - start < QUICK_SECONDS else 0
        moves = [
            self.game.move_name(position.state, games.actions_of(row).tolist())
            for row, position in enumerate(batch)
        ]
        return moves[0] if isinstance(positions, PositionLike) else moves

    @overload
    def policy(self, positions: PositionLike) -> ByMove: ...  # type: ignore[overload-overlap]
    @overload
    def policy(self, positions: Iterable[PositionLike]) -> list[ByMove]: ...
    @public
    def policy(self, positions: PositionLike | Iterable[PositionLike]) -> ByMove | list[ByMove]:
        """A `{move: probability}` for each position, with every legal move. A single position gets one dict.

        A player that has no probabilities, such as a function, gives 1 to the move that it chooses.
        """
        if not (batch := as_positions(self, positions)):
            return []
        moves = WholeMoves(batch)
        if (by_action := self._action_probabilities(moves.states)) is not None:
            policies = moves.probabilities(by_action)
        else:
            policies = [
                {move: float(move == chosen) for move in position.legal_moves()}
                for position, chosen in zip(batch, self.choose(batch, seed=0), strict=True)
            ]
        return policies[0] if isinstance(positions, PositionLike) else policies

    @overload
    def values(self, positions: PositionLike) -> ByMove: ...  # type: ignore[overload-overlap]
    @overload
    def values(self, positions: Iterable[PositionLike]) -> list[ByMove]: ...
    @public
    def values(self, positions: PositionLike | Iterable[PositionLike]) -> ByMove | list[ByMove]:
        """A `{move: value}` for each position, with every legal move. A single position gets one dict.

        A value is the score that the player who makes the move can expect: from -1 to 1, unless the game has
        scores of its own. A move that ends the game is worth its result. A player that has no estimates, such
        as `random`, gives every other move the middle of the range. In a hidden game no move is tried out,
        since what it leads to would show the cards: one with no estimate gets the position's own value.
        """
        if not (batch := as_positions(self, positions)):
            return []
        moves = WholeMoves(batch)
        opinion = self.opinion(moves.states)
        known = moves.values(opinion.action_values) if opinion else [{} for _ in batch]
        if self.game.hidden:
            own = opinion.values[moves.roots] if opinion else np.full(len(batch), np.nan)
            own = np.nan_to_num(own, nan=kind_of(self.game).middle)
            values = [
                dict.fromkeys(position.legal_moves(), float(value)) | estimates
                for position, value, estimates in zip(batch, own, known, strict=True)
            ]
        else:
            values = self._tried_out(batch, known)
        return values[0] if isinstance(positions, PositionLike) else values

    def _tried_out(self, positions: list[Position], known: list[ByMove]) -> list[ByMove]:
        """The `known` values, completed by playing each move."""
        values: list[ByMove] = []
        unvalued: list[tuple[ByMove, int, Position]] = []
        for position, estimates in zip(positions, known, strict=True):
            values.append(row := {})
            for move, child in position.children().items():
                row[move] = child.scores[position.mover] if child.scores else estimates.get(move, 0.0)
                if not child.result and move not in estimates:
                    unvalued.append((row, position.mover, child))
        if unvalued:
            _, movers, children = zip(*unvalued, strict=True)
            worth = worth_to(np.array(movers), stack(children), self, self._state_values)
            for (row, _, child), value in zip(unvalued, worth.tolist(), strict=True):
                row[str(child.last_move)] = value
        return values

    def _action_probabilities(self, states: States) -> Floats | None:
        opinion = self.opinion(states)
        return opinion.probabilities if opinion else None

    def _state_values(self, states: States) -> Floats | None:
        """A move that `opinion` gives no value is worth the state that it leads to."""
        opinion = self.opinion(states)
        return opinion.values if opinion else None

    def release(self) -> None:  # noqa: B027 (few players hold anything)
        """Let go of what the player holds, such as an engine's process. It can still play afterwards."""

    def __repr__(self) -> str:
        return f"<player {self.name} at {self.game.name}>"


def check_seed(seed: int | None) -> None:
    if seed is not None and seed < 0:
        raise UserError(f"--seed must be 0 or more, not {seed}.")


def _guarded(
    method: Callable[..., Any], read: Callable[..., States], check: Callable[..., Any] | None
) -> Any:
    @wraps(method)
    def guarded(player: Player, states: Any, *args: Any, **kwargs: Any) -> Any:
        states = read(player, states)
        if check is None:
            return method(player, states, *args, **kwargs)
        shown = Observations(player.game, states) if player.game.hidden else states.copy()
        return check(player, states, on_calling_thread(lambda: method(player, shown, *args, **kwargs)))

    guarded.guarded = True  # type: ignore[attr-defined]
    return guarded
