"""`sparring play`."""

from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from cyclopts import Parameter

from sparring.cli.analyse import print_analysis
from sparring.cli.board import PIECES, board_text
from sparring.cli.judging import PLAYER_HELP, SampleFlag, game_in_place_of
from sparring.cli.output import GameOption, NetOption, console
from sparring.cli.progress import progress_bar
from sparring.errors import UserError
from sparring.files import fresh_path

if TYPE_CHECKING:
    from sparring.judge.human_game import HumanGame
    from sparring.rules.contract import Game

Thought = TypeVar("Thought")


def play(
    player: Annotated[
        str, Parameter(help=f"{PLAYER_HELP} A built-in game's name plays its pretrained agent.")
    ],
    /,
    *,
    game: GameOption = None,
    level: Annotated[
        int | None, Parameter(help="How well a trained agent plays: from 1, a beginner, to 10, its best.")
    ] = None,
    side: Annotated[
        str, Parameter(help="Your side: first, second and so on, random, or a name such as white.")
    ] = "first",
    position: Annotated[
        str, Parameter(help="Start from these moves, or this board.", allow_leading_hyphen=True)
    ] = "",
    net: NetOption = None,
    sample: SampleFlag = False,
    seed: Annotated[
        int | None, Parameter(help="A seed for the dice, and for the opponent's random choices.")
    ] = None,
    save: Annotated[
        Path | None, Parameter(help="Save the game to this new file after every move, in PDN format.")
    ] = None,
) -> None:
    """Play against any player in the terminal."""
    with progress_bar("Loading the player"):
        from sparring.judge.hidden_game import HiddenGame
        from sparring.judge.human_game import HumanGame
        from sparring.players import player as find_player
        from sparring.players.base import check_seed
        from sparring.players.budget import TOP_LEVEL
        from sparring.players.pretrained import PRETRAINED
        from sparring.players.turns import Forfeit
        from sparring.records.games import write_games

        check_seed(seed)
        path, out = fresh_path(save) if save else None, console()
        named = game_in_place_of(player, game)
        is_at_full_strength = named and level is None
        if named:
            player, game, level = PRETRAINED, named, TOP_LEVEL if level is None else level
        opponent = find_player(player if level is None else _at_level(player, level), game, net=net)
        seating = HiddenGame if opponent.game.hidden else HumanGame
        human = seating(opponent, side, opponent.game.position(position), seed, sample)
        human.options()  # The rules compile here, under the bar.

    def keep_saved() -> None:
        """After every move, so that a closed terminal or a kill loses nothing."""
        if path and not human.is_secret:
            with suppress(OSError):  # The game goes on, and the last save reports what is wrong.
                write_games(path, [human.record()])

    out.print(_introduction(human))
    if is_at_full_strength:
        out.print(f"For an easier game, add --level and a number from 1 to {TOP_LEVEL - 1}.")
    out.print(_help(opponent.game))
    try:
        while _play_round(human, keep_saved):
            pass
    except EOFError:
        out.print()
    except Forfeit as forfeit:
        out.print(f"{forfeit} You win.", style="bold")
    finally:
        opponent.release()
        if human.is_secret:
            if path:
                out.print("The game is not saved: only a finished one can be, where moves are hidden.")
        elif path:
            write_games(path, [human.record()])
            out.print(f"The game is in {path}.")
        elif human.position.text and not human.position.result:
            out.print(f'To go on later, add: --position "{human.position.text}"')


def _at_level(player: str, level: int) -> str:
    from sparring.players import agent_path, is_built_in
    from sparring.players.gtp import is_engine
    from sparring.players.pretrained import PRETRAINED

    if is_built_in(player):
        has_levels = player.strip().lower() == PRETRAINED
    else:
        has_levels = not is_engine(player) and agent_path(player)[1] is None
    if not has_levels:
        raise UserError(f"--level is for a trained agent with nothing after an @, and not for {player}.")
    return f"{player}@level{level}"


def _introduction(human: "HumanGame") -> str:
    game, name = human.player.game, human.player.name
    if game.players == 1:
        return f"You play alone, with hints from {name}."
    others = f"{name} in every other seat" if game.players > 2 else name
    return f"You are {game.sides[human.side]} ({PIECES[human.side]}), against {others}."


def _help(game: "Game") -> str:
    commands = ["moves", "hint", "analyse", *["watch"] * (game.players == 1), *["undo"] * (not game.hidden)]
    return f"Type a move, or: {', '.join(commands)}, save FILE, help, quit."


def _play_round(human: "HumanGame", keep_saved: Callable[[], None]) -> bool:
    """The others' moves, the board, then commands until the position changes. False ends the game."""
    from sparring.compiled.failures import RuleError

    out = console()
    _show_turn(human, keep_saved)
    position = human.position
    if position.result:
        if position.game.hidden:
            out.print(f"The moves were: {position.text}")
        undo = "" if position.game.hidden else "undo, "
        out.print(f"{_ending(human)} You can still {undo}save FILE or quit.", style="bold")
    elif len(forced := list(human.options())) == 1:
        out.print(f"Your only move is {forced[0]}: press Enter to play it.")
    while human.position is position:
        try:
            if not _run_command(human, input("> ").strip(), keep_saved):
                return False
        except UserError as error:
            if isinstance(error, RuleError) and human.is_secret:  # It may show the state, so the game ends.
                raise
            out.print(str(error))
        except OSError as error:
            if not error.filename:
                raise
            out.print(f"Cannot write {error.filename}: {error.strerror}.")
    return True


def _show_turn(human: "HumanGame", keep_saved: Callable[[], None]) -> None:
    from sparring.rules.gestures import shown_picture

    keep_saved()
    _let_others_move(human, keep_saved)
    console().print()
    console().print(board_text(shown_picture(human.position.game, human.position.state)), end="\n\n")


def _let_others_move(human: "HumanGame", keep_saved: Callable[[], None]) -> None:
    while human.is_waiting:
        seen = _thinking(human, human.go_on)
        keep_saved()
        for by_chance, moves in groupby(seen, lambda move: move.by_chance):
            if by_chance:
                console().print(f"Chance gives {', '.join(move.name for move in moves)}.")
                continue
            for move in moves:
                console().print(f"{_player_in(human, move.mover)} plays {move.name}.")


def _player_in(human: "HumanGame", seat: int) -> str:
    game, name = human.player.game, human.player.name
    return f"{game.sides[seat]} ({PIECES[seat]})" if game.players > 2 else name


def _ending(human: "HumanGame") -> str:
    from sparring.judge.wording import no_winner, scores_text, winner_of

    winner = winner_of(human.position)
    if winner is None:
        ending = no_winner(human.position.game)
    else:
        is_own = winner == human.side and human.name != human.player.name
        ending = "You win" if is_own else f"{_player_in(human, winner)} wins"
    return f"{ending}. {scores_text(human.position)}".strip()


def _watch(human: "HumanGame", keep_saved: Callable[[], None]) -> None:
    """The player takes the person's seat, until the game is over."""
    from sparring.players.turns import LONGEST_GAME

    human.name = human.player.name
    for _ in range(LONGEST_GAME):
        human.play(move := _thinking(human, human.hint))
        console().print(f"{human.player.name} plays {move}.")
        _let_others_move(human, keep_saved)
        if human.position.result:
            return
        _show_turn(human, keep_saved)


def _run_command(human: "HumanGame", line: str, keep_saved: Callable[[], None]) -> bool:
    from sparring.records.games import write_games
    from sparring.rules.gestures import moves_by_squares

    out, position, options = console(), human.position, human.options()
    word, _, rest = line.partition(" ")
    legal = list(options)
    match "move" if line in legal else word.lower():
        case "quit" | "q" | "exit" | "resign":
            return False
        case "" if len(legal) == 1:
            human.play(legal[0])
        case "" | "help" | "?":
            out.print(_help(position.game))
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
            by_squares = moves_by_squares(position, options)
            squares = {name: f" ({way})" for way, name in by_squares.items() if name.isdigit()}
            out.print(f"Legal moves: {', '.join(name + squares.get(name, '') for name in legal)}")
        case "hint" | "h":
            out.print(f"Hint: {_thinking(human, human.hint)}")
        case "watch" if position.game.players == 1:
            _watch(human, keep_saved)
        case "analyse" | "analyze":
            with progress_bar("Analysing") as progress:
                analysis = human.analysis(progress)
            print_analysis(analysis)
        case _ if position.game.moves_meant(line, legal):
            human.play(line)
        case _:
            human.play(moves_by_squares(position, options).get(line.lower().replace("-", ""), line))
    return True


def _thinking(human: "HumanGame", think: Callable[[], Thought]) -> Thought:
    with progress_bar(f"{human.player.name} is thinking") as human.player.progress:
        return think()
