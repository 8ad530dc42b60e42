"""`sparring serve`."""

import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sparring.cli.output import JsonFlag, NetOption, console, print_json


def serve(
    folder: Annotated[
        Path | None, Parameter(name="DIR", help="The folder of runs and agent files. By default, runs.")
    ] = None,
    /,
    *,
    port: Annotated[int, Parameter(help="The port to listen on. 0 takes any free one.")] = 8000,
    game: Annotated[
        list[str] | None, Parameter(help="The .py file of a game of your own. Repeat the flag for more.")
    ] = None,
    host: Annotated[
        str, Parameter(help="The address to listen on. 0.0.0.0 lets in your whole network.")
    ] = "127.0.0.1",
    open: Annotated[bool, Parameter(help="Open the page in your browser.")] = False,
    net: NetOption = None,
    json: JsonFlag = False,
) -> None:
    """Play, analyse and watch runs in the browser."""
    from sparring.web import server
    from sparring.web.guard import is_loopback

    def ready(address: str) -> None:
        if json:
            print_json({"url": address})
        else:
            console().print(f"Serving {folder or 'runs'} at {address} (Ctrl-C stops it).")
        sys.stdout.flush()
        if not is_loopback(host):
            console(stderr=True).print("There is no password: whoever reaches this port can use the page.")
        if open:
            webbrowser.open(address)

    with suppress(KeyboardInterrupt):
        server.serve(folder, port, host=host, games=game or (), net=net, ready=ready)
