"""`sparring play`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sparring.cli.analyse import print_analysis
from sparring.cli.board import PIECES, board_text
from sparring.cli.judging import PlayerName, SampleFlag, progress_bar
from sparring.cli.output import GameOption, console
from sparring.errors import UserError

if TYPE_CHECKING:
    from sparring.judge.sitting import Sitting

HELP = "Type a move, or: moves, hint, analyse, undo, save FILE, help, quit."


def play(
    player: PlayerName,
    /,
    *,
    game: GameOption = None,
    side: Annotated[str, Parameter(help="Yours: first, second, random, or its name in the game.")] = "first",
    position: Annotated[str, Parameter(help="Start from these moves, or this FEN.")] = "",
    sample: SampleFlag = False,
    seed: Annotated[int | None, Parameter(help="Makes the player's luck repeat.")] = None,
    save: Annotated[Path | None, Parameter(help="A new file for the game, as PDN, however it ends.")] = None,
) -> None:
    """Play against any player in the terminal."""
    from sparring.judge.requests import check_seed, fresh_path, watched
    from sparring.judge.sitting import Sitting
    from sparring.records.games import write_games

    check_seed(seed or 0)
    path, out = fresh_path(save) if save else None, console()
    opponent = watched(player, game, None)
    sitting = Sitting(opponent, side, opponent.game.position(position), seed, sample)
    out.print(
        f"You are {opponent.game.sides[sitting.side]} ({PIECES[sitting.side]}), against {opponent.name}."
    )
    out.print(HELP)
    try:
        while _round(sitting):
            pass
    except EOFError:
        out.print()
    finally:
        if path:
            write_games(path, [sitting.record()])
            out.print(f"The game is in {path}.")
        elif sitting.position.text and not sitting.position.result:
            out.print(f'To go on later, add: --position "{sitting.position.text}"')


def _round(sitting: "Sitting") -> bool:
    """The player's moves, the board, then commands until the position changes. False ends the sitting."""
    out = console()
    while not sitting.position.result and sitting.position.mover != sitting.side:
        out.print(f"{sitting.player.name} plays {_thinking(sitting, sitting.reply)}.")
    position = sitting.position
    out.print()
    out.print(board_text(position.game.draw(position.state)), end="\n\n")
    if position.result:
        won = position.result == ("first", "second")[sitting.side]
        ending = (
            "A draw." if position.result == "draw" else "You win." if won else f"{sitting.player.name} wins."
        )
        out.print(f"{ending} You can still undo, save FILE or quit.", style="bold")
    elif len(forced := position.legal_moves()) == 1:
        out.print(f"Your only move is {forced[0]}: press Enter to play it.")
    while sitting.position is position:
        try:
            if not _obey(sitting, input("> ").strip()):
                return False
        except UserError as error:
            out.print(str(error))
        except OSError as error:
            if not error.filename:
                raise
            out.print(f"Cannot write {error.filename}: {error.strerror}.")
    return True


def _obey(sitting: "Sitting", line: str) -> bool:
    from sparring.judge.analyse import analyse_position
    from sparring.judge.requests import fresh_path
    from sparring.records.games import write_games

    out, position = console(), sitting.position
    word, _, rest = line.partition(" ")
    legal = position.legal_moves()
    match "move" if line in legal else word.lower():
        case "quit" | "q" | "exit" | "resign":
            return False
        case "" if len(legal) == 1:
            sitting.play(legal[0])
        case "" | "help" | "?":
            out.print(HELP)
        case "undo" | "u":
            sitting.undo()
        case "save":
            if not rest.strip():
                raise UserError("Name the file, as in: save game.pdn")
            write_games(fresh_path(rest.strip()), [sitting.record()])
            out.print(f"The game is in {rest.strip()}.")
        case _ if position.result:
            out.print("The game is over.")
        case "moves" | "m":
            out.print(f"Legal moves: {', '.join(legal)}")
        case "hint" | "h":
            out.print(f"Hint: {_thinking(sitting, sitting.hint)}")
        case "analyse" | "analyze":
            with progress_bar() as progress:
                analysis = analyse_position(sitting.player, position, progress=progress)
            print_analysis(analysis)
        case _:
            sitting.play(line)
    return True


def _thinking(sitting: "Sitting", think: Callable[[], str]) -> str:
    """`think`, with a bar for the one player that can take minutes."""
    from sparring.players.perfect import Perfect

    if not isinstance(sitting.player, Perfect):
        return think()
    with progress_bar() as sitting.player.progress:
        return think()
