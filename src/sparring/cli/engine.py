"""`sparring engine`."""

import sys
from contextlib import redirect_stdout
from functools import partial
from typing import Annotated

from cyclopts import Parameter

from sparring.cli.board import board_text
from sparring.cli.judging import PlayerName, SampleFlag
from sparring.cli.output import GameOption


def engine(
    player: PlayerName,
    /,
    *,
    game: GameOption = None,
    sample: SampleFlag = False,
    seed: Annotated[int | None, Parameter(help="A seed for the player's random choices.")] = None,
) -> None:
    """Run a player as an engine for a GUI, speaking the Go Text Protocol (GTP)."""
    import numpy as np

    from sparring.gtp.engine import Engine
    from sparring.players import player as find_player
    from sparring.players.base import check_seed
    from sparring.players.turns import after_turn

    check_seed(seed)
    rng, responses = np.random.default_rng(seed), sys.stdout.buffer
    # What a game's own code prints must not reach the controller.
    with redirect_stdout(sys.stderr):
        chooser = find_player(player, game)
        speaker = Engine(
            chooser,
            choose=lambda position: str(after_turn(chooser, position, rng, sample).last_move),
            draw=lambda picture: board_text(picture).plain,
            warn=partial(print, "sparring:"),
        )
        for line in sys.stdin.buffer:
            responses.write(speaker.answer(line.decode("utf-8-sig", "replace")).encode())
            responses.flush()
            if speaker.has_quit:
                break
