"""`sparring analyse`."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sparring.cli.board import board_text
from sparring.cli.judging import PLAYER_HELP, counted, game_in_place_of, print_table, shown, verdict_text
from sparring.cli.output import GameOption, JsonFlag, NetOption, console, print_json
from sparring.cli.progress import outliving_the_terminal, progress_bar

if TYPE_CHECKING:
    from sparring.judge.analyse import Analysis
    from sparring.judge.review import JudgedGame, Review
    from sparring.rules.position import Position

USUAL_ANALYST = "pretrained@600"


def analyse(
    player: Annotated[
        str,
        Parameter(help=f"{PLAYER_HELP} With a built-in game or a file of games here, it is {USUAL_ANALYST}."),
    ],
    position_or_file: Annotated[
        str, Parameter(help="The moves so far, a board, or a file of games.", allow_leading_hyphen=True)
    ] = "",
    /,
    *,
    game: GameOption = None,
    out: Annotated[Path | None, Parameter(help="Save the annotated games to this new file.")] = None,
    blunder: Annotated[
        float | None,
        Parameter(
            help="Mark a move ?? if it loses this much value. By default 0.5 where a win is 1 and a loss "
            "-1, or 0.1 with chance."
        ),
    ] = None,
    exact: Annotated[
        bool, Parameter(negative="--no-exact", help="Also use the solver, wherever it is quick.")
    ] = True,
    net: NetOption = None,
    json: JsonFlag = False,
) -> None:
    """Show what a player thinks of a position, or find the blunders in a file of games."""
    with progress_bar("Analysing") as progress, outliving_the_terminal(bool(out)):
        from sparring.judge.analyse import Analysis, analyse, names_a_file
        from sparring.players import player as find_player
        from sparring.rules.gestures import shown_picture

        if named := game_in_place_of(player, game):
            player, game = USUAL_ANALYST, named
        elif not position_or_file and _is_a_file_but_no_agent(player):
            player, position_or_file = USUAL_ANALYST, player
        judge = None if names_a_file(position_or_file) else find_player(player, game, progress, net=net)
        result = analyse(
            judge or player,
            position_or_file,
            game,
            out=out,
            blunder=blunder,
            exact=exact,
            net=net,
            progress=progress,
        )
    if json:
        print_json(result)
    elif isinstance(result, Analysis):
        assert judge
        position = judge.game.position(position_or_file)
        console().print(board_text(shown_picture(judge.game, position.state)), end="\n\n")
        if position.result:
            _print_ending(position)
        else:
            print_analysis(result)
    else:
        _print_review(result)
        if out:
            console().print(f"The annotated games are in {out}.")


def _is_a_file_but_no_agent(name: str) -> bool:
    """A damaged agent is still known by its suffix."""
    from sparring.agents.file import game_of_agent
    from sparring.files import user_path

    path = user_path(name)
    return path.is_file() and path.suffix != ".safetensors" and not game_of_agent(path)


def _print_ending(position: "Position") -> None:
    from sparring.judge.wording import A_DRAW, no_winner, scores_text

    ending = f": a win for the {position.result} player"
    if position.result == "draw":
        ending = ": a draw" if no_winner(position.game) == A_DRAW else ""
    console().print(f"The game is over{ending}. {scores_text(position)}".strip())


def print_analysis(result: "Analysis") -> None:
    """Of an unfinished position."""
    out = console()
    if result.chances:
        out.print("Chance moves next. Add one of its moves to the position to see what a player thinks.\n")
        return print_table(["move", "probability"], ([m, f"{p:.1%}"] for m, p in result.chances.items()))
    worth = "" if result.value is None else f", and values the position at {result.value:+z.2f}"
    out.print(f"{result.mover} to move. {result.player} would play {result.best_move}{worth}.")
    if result.exact:
        out.print(f"With perfect play it is a {verdict_text(result.exact)} for {result.mover}.")
    if len(result.line) > 1:
        out.print(f"Expected line: {' '.join(result.line)}")
    out.print()
    ranked = sorted(
        result.moves, key=lambda m: (m.move != result.best_move, -(m.probability or 0), -(m.value or 0))
    )
    print_table(
        ["move", "probability", "value", "exact"],
        (
            [m.move, shown(m.probability, ".1%"), shown(m.value, "+z.2f"), verdict_text(m.exact)]
            for m in ranked
        ),
    )


def _numbers(game: "JudgedGame", is_classic: bool) -> list[str]:
    """Classic games number their moves in pairs. Others number each player's turn, and not chance's."""
    if is_classic:
        plies = range(game.turns_skipped, game.turns_skipped + len(game.moves))
        return [f"{ply // 2 + 1}.{'..' * (ply % 2)}" for ply in plies]
    turns = count(1)
    return ["" if move.by_chance else f"{next(turns)}." for move in game.moves]


def _print_review(review: "Review") -> None:
    from sparring.judge.review import remark

    out = console()
    for game in review.games:
        sides = dict.fromkeys(move.side for move in game.moves)
        names = " - ".join(game.tags[side] for side in sides if side in game.tags)
        turns = sum(not move.by_chance for move in game.moves)
        about = ", ".join(filter(None, (names, game.tags.get("Result"), counted(turns, "turn"))))
        out.print(f"Game {game.number}: {about}", style="bold")
        # One game is shown move by move; of many, only the marked moves.
        rows = [
            [
                number,
                "chance" if move.by_chance else move.side,
                move.move + move.mark,
                "" if review.is_classic else shown(move.probability, ".0%"),
                shown(move.value, "+z.2f"),
                move.exact_after or "",
                remark(move) if move.mark else "",
            ]
            for number, move in zip(_numbers(game, review.is_classic), game.moves, strict=True)
            if move.mark or len(review.games) == 1
        ]
        print_table(["", "side", "move", "probability", "value", "exact", ""], rows, words=7)
        if game.suggestion:
            out.print(f"Suggested: {game.suggestion} from {game.start or 'the start'}")
        if game.error:
            out.print(game.error, style="red")
    moves = [move for game in review.games for move in game.moves if not move.by_chance]
    out.print(
        f"\n{counted(review.blunders, 'blunder')} in {counted(len(moves), 'move')}, says {review.player}."
    )
    if unjudged := sum(move.value is None and move.exact_after is None for move in moves):
        advice = " A trained agent or alphabeta@6 has one." if review.is_classic else ""
        out.print(f"{unjudged:,} moves had no value to judge by.{advice}")
