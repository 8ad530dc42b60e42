"""What the judging commands share: flags and tables."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from math import floor, log10
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sparring.cli.output import console
from sparring.errors import UserError

if TYPE_CHECKING:
    from sparring.judge.match import Forfeited
    from sparring.judge.solve import Verdict

GameName = Annotated[
    str, Parameter(help="connect4, connect4:6x5, checkers, othello, backgammon, or a game's .py file.")
]
PLAYER_HELP = (
    "A run folder, an agent file or pretrained (add @600 or @1s to give it a search), "
    "one of random, punisher, alphabeta@6, mcts@1000 and perfect, or gtp:COMMAND for an outside engine."
)
PlayerName = Annotated[str, Parameter(help=PLAYER_HELP)]
OpeningMoves = Annotated[
    int | None,
    Parameter(
        help="How many random moves start each game. By default, just enough to make the games differ, "
        "and none in a game with chance, hidden information or one player."
    ),
]
SampleFlag = Annotated[
    bool, Parameter(help="Agents draw moves from their policies, instead of playing their best.")
]
Seed = Annotated[int, Parameter(help="The random seed. The same seed gives the same result.")]


def game_in_place_of(player: str, game: str | None) -> str | None:
    """The game that was named where a player goes, if one was. An agent of the same name comes first."""
    from sparring import games
    from sparring.agents.file import agent_file
    from sparring.files import user_path
    from sparring.players.gtp import is_engine

    name = player.strip().lower()
    is_built_in = name.partition(":")[0] in games.BUILT_IN and not agent_file(user_path(player)).is_file()
    if is_engine(player) or not (is_built_in or name.endswith(".py")):
        return None
    if game and games.game(game).name != games.game(player).name:
        raise UserError(f"{player} is a game, and --game names another. Leave out --game, or name a player.")
    return player


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> None:
    """The first `words` columns are set left and the rest right. Empty columns go; nothing is cut short."""
    from rich.table import Column, Table
    from rich.text import Text

    body, out = list(rows), console()
    used = [index for index in range(len(headings)) if any(row[index] for row in body)]
    columns = (Column(headings[index], justify="left" if index < words else "right") for index in used)
    table = Table(*columns, box=None, pad_edge=False)
    for row in body:
        table.add_row(*(row[index] for index in used))
    for line in out.render_lines(table, out.options.update_width(sys.maxsize), pad=False) if used else ():
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        out.print(text)


def print_forfeits(forfeits: Iterable["Forfeited"], most_reasons: int = 5) -> None:
    """A line for each of the commonest reasons."""
    counts = Counter((forfeit.player, forfeit.reason) for forfeit in forfeits).most_common()
    for (player, reason), count in counts[:most_reasons]:
        console().print(f"{player} forfeited {counted(count, 'game')}: it {reason}.")
    if others := sum(count for _, count in counts[most_reasons:]):
        console().print(f"And {counted(others, 'other forfeit')}, which --json lists.")


def verdict_text(verdict: "Verdict | None") -> str:
    if verdict is None:
        return ""
    return f"{verdict.value} in {verdict.turns_left}" if verdict.turns_left else verdict.value


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def in_points(means: Sequence[tuple[float, tuple[float, float]]], sign: str = "") -> list[tuple[str, str]]:
    """Mean scores and their intervals, all with the decimals that the narrowest interval calls for."""
    width = min(high - low for _, (low, high) in means) or 1
    form = f"{sign}z.{min(max(1 - floor(log10(width / 3)), 0), 9)}f"
    return [(format(mean, form), f"{low:{form}} to {high:{form}}") for mean, (low, high) in means]


def shown(number: float | None, form: str) -> str:
    return "" if number is None else format(number, form)
