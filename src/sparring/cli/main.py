"""The `sparring` command. Each command's module imports the library only when it runs, to keep help quick."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from cyclopts import App, CycloptsError, Parameter

from sparring.cli.analyse import analyse
from sparring.cli.check import check
from sparring.cli.engine import engine
from sparring.cli.export import export
from sparring.cli.grade import grade
from sparring.cli.match import match
from sparring.cli.output import speak_utf8
from sparring.cli.play import play
from sparring.cli.report import report
from sparring.cli.serve import serve
from sparring.cli.solve import solve
from sparring.cli.study import study
from sparring.cli.sweep import sweep
from sparring.cli.tournament import tournament
from sparring.cli.train import resume, settings, train
from sparring.errors import UserError

COMMANDS = {
    command.__name__: command
    for command in (
        train,
        resume,
        settings,
        grade,
        match,
        tournament,
        play,
        engine,
        analyse,
        solve,
        sweep,
        study,
        report,
        serve,
        export,
        check,
    )
}


def build_app() -> App:
    app = App(
        name="sparring",
        help="Train strong board-game agents by self-play, grade them and play them.",
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for order, command in enumerate(COMMANDS.values()):
        app.command(command, sort_key=order)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # A last collection of PyTorch's and Numba's objects takes up to a second.
    speak_utf8()
    try:
        return int(build_app()(arguments, exit_on_error=False, print_error=False) or 0)
    except (UserError, CycloptsError) as error:
        print(f"sparring: {error}", file=sys.stderr)
    except BrokenPipeError:
        return 0
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        print(f"sparring: {error.strerror or error}{where}", file=sys.stderr)
    except KeyboardInterrupt:
        if arguments is None:  # A real process, whose usual exit would wait for threads that are compiling.
            with suppress(OSError):
                sys.stdout.flush()
            os._exit(130)
        return 130
    except Exception as error:
        from sparring.games.own import fault_of_own_game

        if not (fault := fault_of_own_game(error)):
            raise
        print(f"sparring: {fault}", file=sys.stderr)
    return 2
