"""`sparring analyse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sparring.cli.board import board_text
from sparring.cli.judging import PlayerName, counted, print_table, shown, verdict_text
from sparring.cli.output import GameOption, JsonFlag, NetOption, console, print_json
from sparring.cli.progress import outliving_the_terminal, progress_bar

if TYPE_CHECKING:
    from sparring.judge.analyse import Analysis
    from sparring.judge.review import Review


def analyse(
    player: PlayerName,
    position_or_file: Annotated[
        str, Parameter(help="The moves so far, a board, or a file of games.", allow_leading_hyphen=True)
    ] = "",
    /,
    *,
    game: GameOption = None,
    out: Annotated[Path | None, Parameter(help="Save the annotated games to this new file.")] = None,
    blunder: Annotated[
        float, Parameter(help="Mark a move ?? if it loses this much value. Values run from -1 to 1.")
    ] = 0.5,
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
        if judge:
            console().print(
                board_text(judge.game.draw(judge.game.position(position_or_file).state)), end="\n\n"
            )
        print_analysis(result)
    else:
        _print_review(result)
        if out:
            console().print(f"The annotated games are in {out}.")


def print_analysis(result: "Analysis") -> None:
    out = console()
    if result.result:
        ending = "a draw" if result.result == "draw" else f"a win for the {result.result} player"
        return out.print(f"The game is over: {ending}.")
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


def _print_review(review: "Review") -> None:
    from sparring.judge.review import remark

    out = console()
    for game in review.games:
        sides = dict.fromkeys(move.side for move in game.moves)
        names = " - ".join(game.tags[side] for side in sides if side in game.tags)
        about = ", ".join(filter(None, (names, game.tags.get("Result"), counted(len(game.moves), "turn"))))
        out.print(f"Game {game.number}: {about}", style="bold")
        # One game is shown move by move; of many, only the marked moves.
        rows = [
            [
                f"{index // 2 + 1}.{'..' * (index % 2)}",
                move.side,
                move.move + move.mark,
                shown(move.value, "+z.2f"),
                move.exact_after or "",
                remark(move) if move.mark else "",
            ]
            for index, move in enumerate(game.moves, game.turns_skipped)
            if move.mark or len(review.games) == 1
        ]
        print_table(["", "side", "move", "value", "exact", ""], rows, words=6)
        if game.suggestion:
            out.print(f"Suggested: {game.suggestion} from {game.start or 'the start'}")
        if game.error:
            out.print(game.error, style="red")
    moves = [move for game in review.games for move in game.moves]
    out.print(
        f"\n{counted(review.blunders, 'blunder')} in {counted(len(moves), 'move')}, says {review.player}."
    )
    if unjudged := sum(move.value is None and move.exact_after is None for move in moves):
        out.print(f"{unjudged:,} moves had no value to judge by. A trained agent or alphabeta@6 has one.")
