"""`sparring play`."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sparring.cli.analyse import print_analysis
from sparring.cli.board import PIECES, board_text
from sparring.cli.judging import PlayerName, SampleFlag
from sparring.cli.output import GameOption, NetOption, console
from sparring.cli.progress import progress_bar
from sparring.errors import UserError
from sparring.files import fresh_path

if TYPE_CHECKING:
    from sparring.judge.human_game import HumanGame

HELP = "Type a move, or: moves, hint, analyse, undo, save FILE, help, quit."


def play(
    player: PlayerName,
    /,
    *,
    game: GameOption = None,
    side: Annotated[
        str, Parameter(help="Your side: first, second, random, or a name such as white.")
    ] = "first",
    position: Annotated[
        str, Parameter(help="Start from these moves, or this board.", allow_leading_hyphen=True)
    ] = "",
    net: NetOption = None,
    sample: SampleFlag = False,
    seed: Annotated[int | None, Parameter(help="A seed for the opponent's random choices.")] = None,
    save: Annotated[
        Path | None, Parameter(help="Save the game to this new file after every move, in PDN format.")
    ] = None,
) -> None:
    """Play against any player in the terminal."""
    with progress_bar("Loading the player"):
        from sparring.judge.human_game import HumanGame
        from sparring.players import player as find_player
        from sparring.players.base import check_seed
        from sparring.players.turns import Forfeit
        from sparring.records.games import write_games

        check_seed(seed)
        path, out = fresh_path(save) if save else None, console()
        opponent = find_player(player, game, net=net)
        human = HumanGame(opponent, side, opponent.game.position(position), seed, sample)
        human.position.legal_moves()  # The rules compile here, under the bar.

    def keep_saved() -> None:
        """After every move, so that a closed terminal or a kill loses nothing."""
        if path:
            with suppress(OSError):  # The game goes on, and the last save reports what is wrong.
                write_games(path, [human.record()])

    out.print(f"You are {opponent.game.sides[human.side]} ({PIECES[human.side]}), against {opponent.name}.")
    out.print(HELP)
    try:
        while _play_round(human, keep_saved):
            pass
    except EOFError:
        out.print()
    except Forfeit as forfeit:
        out.print(f"{forfeit} You win.", style="bold")
    finally:
        opponent.release()
        if path:
            write_games(path, [human.record()])
            out.print(f"The game is in {path}.")
        elif human.position.text and not human.position.result:
            out.print(f'To go on later, add: --position "{human.position.text}"')


def _play_round(human: "HumanGame", keep_saved: Callable[[], None]) -> bool:
    """The player's moves, the board, then commands until the position changes. False ends the game."""
    out = console()
    keep_saved()
    while not human.position.result and human.position.mover != human.side:
        move = _thinking(human, human.reply)
        keep_saved()
        out.print(f"{human.player.name} plays {move}.")
    position = human.position
    out.print()
    out.print(board_text(position.game.draw(position.state)), end="\n\n")
    if position.result:
        won = position.result == ("first", "second")[human.side]
        ending = (
            "A draw." if position.result == "draw" else "You win." if won else f"{human.player.name} wins."
        )
        out.print(f"{ending} You can still undo, save FILE or quit.", style="bold")
    elif len(forced := position.legal_moves()) == 1:
        out.print(f"Your only move is {forced[0]}: press Enter to play it.")
    while human.position is position:
        try:
            if not _run_command(human, input("> ").strip()):
                return False
        except UserError as error:
            out.print(str(error))
        except OSError as error:
            if not error.filename:
                raise
            out.print(f"Cannot write {error.filename}: {error.strerror}.")
    return True


def _run_command(human: "HumanGame", line: str) -> bool:
    from sparring.judge.analyse import analyse_position
    from sparring.records.games import write_games
    from sparring.rules.gestures import moves_by_squares

    out, position = console(), human.position
    word, _, rest = line.partition(" ")
    legal = position.legal_moves()
    match "move" if line in legal else word.lower():
        case "quit" | "q" | "exit" | "resign":
            return False
        case "" if len(legal) == 1:
            human.play(legal[0])
        case "" | "help" | "?":
            out.print(HELP)
        case "undo" | "u":
            human.undo()
        case "save":
            if not rest.strip():
                raise UserError("Name the file, as in: save game.pdn")
            write_games(fresh_path(rest.strip()), [human.record()])
            out.print(f"The game is in {rest.strip()}.")
        case _ if position.result:
            out.print("The game is over.")
        case "moves" | "m":
            squares = {
                name: f" ({way})" for way, name in moves_by_squares(position).items() if name.isdigit()
            }
            out.print(f"Legal moves: {', '.join(name + squares.get(name, '') for name in legal)}")
        case "hint" | "h":
            out.print(f"Hint: {_thinking(human, human.hint)}")
        case "analyse" | "analyze":
            with progress_bar("Analysing") as progress:
                analysis = analyse_position(human.player, position, progress=progress)
            print_analysis(analysis)
        case _ if position.game.moves_meant(line, legal):
            human.play(line)
        case _:
            human.play(moves_by_squares(position).get(line.lower().replace("-", ""), line))
    return True


def _thinking(human: "HumanGame", think: Callable[[], str]) -> str:
    with progress_bar(f"{human.player.name} is thinking") as human.player.progress:
        return think()
