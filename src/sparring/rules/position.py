"""One position, with whole moves in the game's own notation."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

import numpy as np

from sparring.arrays import Cells, State, States
from sparring.display import ShownInNotebooks
from sparring.errors import UserError
from sparring.public import public
from sparring.rules.batch import after_actions, final_scores, status, step, view
from sparring.rules.chance import by_chance, probabilities, rolled
from sparring.rules.perft import DEEPEST, perft
from sparring.rules.repetitions import Repetitions
from sparring.rules.results import DRAW, ONGOING

if TYPE_CHECKING:
    from sparring.rules.contract import Game

GameResult = Literal["first", "second", "third", "fourth", "fifth", "sixth", "draw"]
RESULTS: dict[int, GameResult | None] = {ONGOING: None, DRAW: "draw"} | dict(
    enumerate(get_args(GameResult)[:-1])
)
OUTCOMES = {result: outcome for outcome, result in RESULTS.items()}
LONGEST_CHANCE_RUN = 100_000


class Move(NamedTuple):
    """A whole turn: its actions, and the state that they lead to."""

    actions: tuple[int, ...]
    after: State


class Position(ShownInNotebooks):
    """A position and the moves that led to it. Make one with `game.position(text)`.

    It never changes, and can be a key of a dict. Two positions are equal if they have the same game, state
    and result, however they were reached.
    """

    game: "Game"
    """The game that this is a position of."""
    previous: "Position | None"
    """The position before the last move, or None at the start."""
    last_move: str | None
    """The move that led here, or None at the start."""
    _state: bytes

    def __init__(
        self, game: "Game", state: State, previous: "Position | None" = None, last_move: str | None = None
    ) -> None:
        vars(self).update(game=game, _state=state.tobytes(), previous=previous, last_move=last_move)

    @property
    def state(self) -> State:
        """A copy of the row of integers that the rules work on."""
        return np.frombuffer(self._state, np.int64).copy()

    @property
    def cells(self) -> Cells:
        """What a network sees: the array that the game's `observe` writes."""
        cells: Cells = view(self.game, self.state[None]).cells[0]
        return cells

    @cached_property
    def mover(self) -> int:
        """The player to move: 0 for the first player, 1 for the second, and so on."""
        return int(status(self.game, self.state[None]).movers[0])

    @cached_property
    def result(self) -> GameResult | None:
        """Who won, as "first", "second" and so on, or "draw". It is None while the game goes on."""
        ending = RESULTS[int(status(self.game, self.state[None]).outcomes[0])]
        if ending is None and self.game.repetitions_to_draw and self.previous:
            return "draw" if self.previous.repetitions().add(self.state) else None
        return ending

    @property
    def scores(self) -> tuple[float, ...] | None:
        """What the finished game pays each player. It is None while the game goes on."""
        if self.result is None:
            return None
        return tuple(final_scores(self.game, self.state[None], np.array([OUTCOMES[self.result]]))[0].tolist())

    @cached_property
    def is_chance(self) -> bool:
        """Whether dice or cards decide the next move, and not a player."""
        return bool(by_chance(self.game, self.state[None])[0]) and self.result is None

    def chances(self) -> dict[str, float]:
        """The probability of each move that chance can make. It is empty where a player chooses."""
        if not self.is_chance:
            return {}
        row = probabilities(self.game, self.state[None])[0]
        return {name: float(row[move.actions[0]]) for name, move in self.options().items()}

    def roll(self, seed: int | np.random.Generator | None = None) -> "Position":
        """The position once chance has made all its moves, drawn at random, and a player is to choose."""
        position, rng = self, np.random.default_rng(seed)
        for _ in range(LONGEST_CHANCE_RUN):
            if not position.is_chance:
                return position
            position = replayed(position, rolled(self.game, position.state[None], rng.random(1)))
        raise UserError(f"Chance never stops moving in {self.game.name}: chances always gives weights.")

    @property
    def history(self) -> list["Position"]:
        """Every position of the game so far, this one last."""
        return list(self._lineage())[::-1]

    @property
    def moves(self) -> list[str]:
        """The moves that led here."""
        return [position.last_move for position in self.history if position.last_move is not None]

    @property
    def text(self) -> str:
        """The position as text, which `game.position` reads back with the same history."""
        return self.game.write_position(self.history[0].state, self.moves)

    def options(self) -> dict[str, Move]:
        """Every legal move, by name."""
        if self.result is not None:
            return {}
        state = self.state
        if self.game.merges_moves and not self.is_chance:
            moves = _distinct_moves(self.game, state)
        else:
            moves = _whole_moves(self.game, state, is_chance=self.is_chance)
        return {self.game.move_name(state, move.actions): move for move in moves}

    def children(self) -> dict[str, "Position"]:
        """The position after each legal move, by the move's name."""
        return {name: Position(self.game, move.after, self, name) for name, move in self.options().items()}

    def legal_moves(self) -> list[str]:
        """The names of the legal moves. A finished game has none."""
        return list(self.options())

    def play(self, move: str) -> "Position":
        """A new position, after `move`. An illegal or ambiguous move raises `UserError`."""
        options = self.options()
        meant = [move] if move in options else self.game.moves_meant(str(move), list(options))
        if len(meant) == 1:
            return Position(self.game, options[meant[0]].after, self, meant[0])
        where = f"in position {self.text!r}" if self.text else "at the start"
        if meant:
            raise UserError(f"Move {move!r} is ambiguous {where}: it could be {' or '.join(meant)}.")
        why = f"Legal moves: {', '.join(options)}" if options else "The game is over"
        raise UserError(f"Illegal move {move!r} {where}. {why}.")

    @public
    def perft(self, depth: int) -> int:
        """Count the sequences of exactly `depth` moves from here, to test rules. It ignores repetition."""
        if depth == 0:
            return 1
        if self.game.merges_moves and 0 < depth <= DEEPEST:
            return sum(child.perft(depth - 1) for child in self.children().values())
        return 0 if self.result else perft(self.game, self.state, depth)

    def repetitions(self) -> Repetitions:
        """How often each position has occurred so far, this one included."""
        return Repetitions(self.game, (position._repetition_key for position in self._lineage()))

    @cached_property
    def _repetition_key(self) -> Hashable:
        return self.game.repetition_key(self.state)

    def _lineage(self) -> Iterator["Position"]:
        position: Position | None = self
        while position is not None:
            yield position
            position = position.previous

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A position never changes: play() gives a new one.")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __deepcopy__(self, memo: object) -> "Position":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """The history as a flat list, since a long chain of `previous` would exhaust pickle's stack."""
        return _restore, (self.game, [(position._state, position.last_move) for position in self.history])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Position):
            return NotImplemented
        return (self._state, self.game.name, self.result) == (other._state, other.game.name, other.result)

    def __hash__(self) -> int:
        return hash(self._state)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<{self.game.name} position {self.text!r}>"


def stack(positions: Sequence[Position]) -> States:
    """The states of one or more positions of one game, as a batch."""
    joined = bytearray().join(position._state for position in positions)
    return np.frombuffer(joined, np.int64).reshape(len(positions), -1)


def replayed(position: Position, actions: Iterable[int]) -> Position:
    """The position after the whole moves among legal `actions`, with its history."""
    game, states, move = position.game, position.state[None], []
    for action in actions:
        move.append(int(action))
        states = step(game, states, np.array(move[-1:]))[0]
        if position.is_chance or not status(game, states).mid_turn[0]:
            position, move = Position(game, states[0], position, game.move_name(position.state, move)), []
    return position


def _restore(game: "Game", history: list[tuple[bytes, str | None]]) -> Position | None:
    position = None
    for state, move in history:
        position = Position(game, np.frombuffer(state, np.int64), position, move)
    return position


def _whole_moves(
    game: "Game", state: State, so_far: tuple[int, ...] = (), is_chance: bool = False
) -> Iterator[Move]:
    _, actions, children, _ = after_actions(game, state[None])
    unfinished = status(game, children).mid_turn.tolist()
    for action, child, goes_on in zip(actions.tolist(), children, unfinished, strict=True):
        if goes_on and not is_chance:
            yield from _whole_moves(game, child, (*so_far, action))
        else:
            yield Move((*so_far, action), child)


def _distinct_moves(game: "Game", state: State) -> Iterator[Move]:
    """One move for each state in which the turn can end."""
    begun, seen = [Move((), state)], set()
    while begun:
        rows, actions, children, _ = after_actions(game, np.array([move.after for move in begun]))
        unfinished, longer = status(game, children).mid_turn.tolist(), []
        for row, action, child, goes_on in zip(
            rows.tolist(), actions.tolist(), children, unfinished, strict=True
        ):
            if (key := child.tobytes()) not in seen:
                seen.add(key)
                move = Move((*begun[row].actions, action), child)
                if goes_on:
                    longer.append(move)
                else:
                    yield move
        begun = longer
