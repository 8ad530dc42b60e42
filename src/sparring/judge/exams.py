"""Positions with exact values to grade on: from a file, from the package, or made on the spot."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from statistics import fmean
from time import process_time

import numpy as np

from sparring.arrays import Ints, States
from sparring.errors import UserError
from sparring.games import BUILT_IN
from sparring.players.simple import Punisher, Uniform
from sparring.players.turns import LONGEST_GAME, play_out, play_turn
from sparring.records.positions import UNKNOWN, PositionFile, Values, parse_positions
from sparring.rules.batch import Successors, status, step, view
from sparring.rules.chance import by_chance
from sparring.rules.contract import Game
from sparring.rules.game_batch import GameBatch
from sparring.rules.position import Position, replayed, stack
from sparring.search.baselines.punisher import PROBES
from sparring.search.exact.endgame_tables import endgame_positions, endgames_of
from sparring.search.exact.expectations import whole_game
from sparring.search.exact.null_window import node_weight
from sparring.search.exact.sources import Effort, Unsolved, successor_scores
from sparring.search.exact.whole_game import Graph, graph_scores, reachable
from sparring.tasks import Progress

TINY = 200_000  # A game with no more states than this is graded on all of them.
MOST_LABELS = 100_000_000  # States times actions, at a byte each.
EVERY_POSITION = "every reachable position"
ENDGAME_POSITIONS, SAMPLED_POSITIONS = 5000, 20_000
LATE_GAMES = 1000
LATE_TURNS = 10
LATE_NODES = 10_000  # For each action of a position.
NODES_A_TURN = 100  # What recording and replaying one turn costs.
LATE_BUDGET = 100_000_000  # In nodes, for a whole exam in which every solve takes all that it may.
# No count shows how slow a game's rules are. So each batch doubles the games, and a slow batch is the last.
FIRST_GAMES, SLOW_SECONDS = 8, 3.0


@dataclass(frozen=True)
class Exam:
    """Values are 1, 0 or -1 for the mover. Those that are UNKNOWN are solved when they are needed."""

    name: str
    game: Game
    states: States
    values: Values
    action_values: Values
    position_of: Callable[[int], Position]
    lines: list[int] | None = None
    headings: tuple[str, ...] = ()


def file_exam(name: str, game: Game, read: PositionFile) -> Exam:
    def position_of(row: int) -> Position:
        return game.position(read.texts[row])

    return Exam(
        name,
        game,
        read.states,
        read.values,
        read.action_values,
        position_of,
        read.lines,
        tuple(read.headings),
    )


@lru_cache(maxsize=8)
def packaged_exam(game: Game) -> Exam | None:
    """The exam that ships for this game, if one does. It needs no solver."""
    name, file = "the packaged exam", files("sparring.games") / f"exams/{game.name}.txt"
    if game.name not in BUILT_IN or not file.is_file():
        return None
    return file_exam(name, game, parse_positions(file.read_text("utf-8"), game, name))


def default_exam(game: Game, progress: Progress | None = None) -> Exam:
    """The same positions every time, from the first source that suits the game."""
    return packaged_exam(game) or _endgame_exam(game) or whole_game_exam(game) or _late_exam(game, progress)


def _endgame_exam(game: Game) -> Exam | None:
    if endgames_of(game) is None:
        return None
    states = endgame_positions(game, ENDGAME_POSITIONS, np.random.default_rng(0))
    blank = np.full((len(states), game.actions), UNKNOWN, np.int8)
    return _labelled("endgame table positions", game, states, blank, lambda row: Position(game, states[row]))


@lru_cache(maxsize=8)
def whole_game_exam(game: Game) -> Exam | None:
    """Every position of a tiny game in which a move is due."""
    if (graph := reachable(game, game.position().state, min(TINY, MOST_LABELS // game.actions))) is None:
        return None
    action_values = np.full((len(graph.states), game.actions), UNKNOWN, np.int8)
    action_values[graph.sources, graph.actions] = np.sign(graph_scores(game, graph)[1])
    rows = np.flatnonzero((action_values != UNKNOWN).any(axis=1) & ~status(game, graph.states).mid_turn)
    return _labelled(
        EVERY_POSITION, game, graph.states[rows], action_values[rows], _ways_to(game, graph, rows)
    )


def choices_exam(game: Game, seconds: float) -> Exam:
    """For a game that is not classic: the positions in which a player has a choice, or a sample of them."""
    try:
        graph = whole_game(game, seconds)
    except Unsolved as error:
        advice = (
            "Raise --seconds" if error.is_for_time else "Give a file of positions to grade, or use `match`"
        )
        raise UserError(f"No exam can be made: {error} {advice}.") from None
    is_chance, goes_on = by_chance(game, graph.states), status(game, graph.states).mid_turn
    has_choice = np.bincount(graph.sources, minlength=len(graph.states)) > 1
    has_choice[graph.sources[goes_on[graph.targets]]] = True  # It may come later in the turn.
    begins_turn = ~goes_on
    begins_turn[0] = begins_turn[graph.targets[is_chance[graph.sources]]] = True
    name, rows = EVERY_POSITION, np.flatnonzero(begins_turn & has_choice & ~is_chance)
    if not len(rows):
        raise UserError(f"No player ever has a choice in {game.name}, so there is nothing to grade.")
    if len(rows) > min(TINY, MOST_LABELS // game.actions):
        drawn = min(SAMPLED_POSITIONS, MOST_LABELS // game.actions)
        name, rows = "a sample of all positions", np.random.default_rng(0).choice(rows, drawn, replace=False)
    blank = np.full((len(rows), game.actions), UNKNOWN, np.int8)
    return _labelled(name, game, graph.states[rows], blank, _ways_to(game, graph, rows))


def _ways_to(game: Game, graph: Graph, rows: Ints) -> Callable[[int], Position]:
    """Gives the position at one of `rows`, with the shortest history that leads to it."""
    # Breadth first, each state is numbered as its first edge is listed.
    way_in = np.maximum.accumulate(graph.targets).searchsorted(np.arange(len(graph.states), dtype=np.int32))

    def position_of(row: int) -> Position:
        actions, state = [], rows[row]
        while state:
            actions.append(int(graph.actions[way_in[state]]))
            state = graph.sources[way_in[state]]
        return replayed(game.position(), reversed(actions))

    return position_of


def _late_exam(game: Game, progress: Progress | None) -> Exam:
    """Positions a few turns from the end of seeded weak games, where every action is solved quickly."""
    rng, total, played = np.random.default_rng(0), _affordable_games(game), 0
    labelled: dict[Position, Values] = {}
    while played < total:
        if progress:
            progress("Solving late positions", played / total)
        count, start = min(max(played, FIRST_GAMES), total - played), process_time()
        labelled |= _solved(game, _late_positions(game, count, rng))
        if played and process_time() - start > SLOW_SECONDS:  # The first games also wait for the compiler.
            break
        played += count
    if not (positions := list(labelled)):
        raise UserError(f"No position of {game.name} was solved quickly. Give a file of positions to grade.")
    action_values = np.stack(list(labelled.values()))
    return _labelled("late positions", game, stack(positions), action_values, positions.__getitem__)


def _late_positions(game: Game, count: int, rng: np.random.Generator) -> list[Position]:
    games = GameBatch.from_positions([game.position()] * count)
    play_out([Punisher(game)] * game.players, games, np.arange(game.players), rng)
    cuts = (games.actions_of(row)[: -rng.integers(2, LATE_TURNS + 1)] for row in range(count))
    return list(dict.fromkeys(replayed(game.position(), actions) for actions in cuts))


def _solved(game: Game, positions: list[Position]) -> dict[Position, Values]:
    """The action values of each position that has a choice, and no action that is hard to solve."""
    states = stack(positions)
    action_values = np.full((len(states), game.actions), UNKNOWN, np.int8)
    untried = view(game, states).masks
    solved = untried.sum(axis=1) > 1
    # One action of each position at a time, so that a hard one is dropped early.
    while len(rows := np.flatnonzero(solved & untried.any(axis=1))):
        actions = untried[rows].argmax(axis=1)
        after = Successors(rows, actions, *step(game, states[rows], actions))
        scores, solved[rows] = successor_scores(game, states, after, Effort(nodes=LATE_NODES))
        action_values[rows, actions], untried[rows, actions] = np.sign(scores), False
    return {positions[row]: action_values[row] for row in np.flatnonzero(solved)}


def _affordable_games(game: Game) -> int:
    """How many games fit LATE_BUDGET, going by the length and the choices of one random game."""
    games, chance, rng = GameBatch.from_positions([game.position()]), Uniform(game), np.random.default_rng(0)
    choices: list[int] = []
    while len(games.ongoing) and len(choices) < LONGEST_GAME:
        choices.append(int(view(game, games.states).masks.sum()))
        play_turn(chance, games, rng)
    size = games.states.shape[1]
    playing = sum(
        NODES_A_TURN + min(count, PROBES) * node_weight(count, size, game.actions) for count in choices
    )
    solving = LATE_NODES * fmean(choices[-LATE_TURNS:])
    return max(1, min(LATE_GAMES, int(LATE_BUDGET / (playing + solving))))


def _labelled(
    name: str, game: Game, states: States, action_values: Values, position_of: Callable[[int], Position]
) -> Exam:
    return Exam(name, game, states, action_values.max(axis=1), action_values, position_of)
