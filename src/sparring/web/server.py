"""Starting the browser app."""

import errno
import mimetypes
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from sparring.errors import UserError
from sparring.files import PathName, user_path
from sparring.games import GameLike
from sparring.nets import NetLike
from sparring.public import type_checked
from sparring.web.api import routes
from sparring.web.folder import Folder, NotFound
from sparring.web.guard import Guard
from sparring.web.roster import Roster
from sparring.web.runs import Runs

LOOPBACK, PORT = "127.0.0.1", 8000
# Windows' registry may say otherwise, and browsers then refuse the files.
CONTENT_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


@type_checked
def serve(
    folder: PathName | None = None,
    port: int = PORT,
    *,
    host: str = LOOPBACK,
    games: Iterable[GameLike] = (),
    net: NetLike | None = None,
    ready: Callable[[str], object] | None = None,
) -> None:
    """Serve the browser app for the runs and agents under `folder`, by default `runs`, until Ctrl-C.

    `games` adds games of your own. `ready` is called with the address once the server answers. Port 0 takes
    any free port.
    """
    with serving(folder, port, host=host, games=games, net=net) as address:
        if ready:
            ready(address)
        while True:
            time.sleep(3600)


@contextmanager
def serving(
    folder: PathName | None = None,
    port: int = 0,
    *,
    host: str = LOOPBACK,
    games: Iterable[GameLike] = (),
    net: NetLike | None = None,
) -> Iterator[str]:
    """Like `serve`, but on a thread of its own for the length of a `with`. It gives the address."""
    app = create_app(folder, host=host, games=games, net=net)
    with _listener(host, port) as listener:
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), name="sparring serve", daemon=True)
        thread.start()
        try:
            while thread.is_alive() and not server.started:
                time.sleep(0.005)
            name = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
            yield f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            for scope in app.state.work_under_way.copy():
                scope.cancel()
            thread.join(1)


def create_app(
    folder: PathName | None = None,
    *,
    host: str = LOOPBACK,
    games: Iterable[GameLike] = (),
    net: NetLike | None = None,
) -> FastAPI:
    """With no folder it serves `runs`, which need not exist yet: the built-in players need none."""
    root = user_path(folder or "runs")
    if folder is not None and not root.is_dir():
        raise UserError(f"There is no folder at {root}. Name one that holds runs or agent files.")
    served = Folder(root)
    app = FastAPI(openapi_url=None)  # Its documentation pages would load from a CDN.
    app.state.work_under_way = set()  # The CancelScope of each long request.
    app.add_middleware(Guard, host=host)
    app.include_router(routes(Roster(served, games, net), Runs(served)))
    for kind in (UserError, RequestValidationError, OSError):
        app.add_exception_handler(kind, _refuse)

    @app.get("/plotly.js")
    def plotly() -> FileResponse:
        return FileResponse(str(files("plotly") / "package_data" / "plotly.min.js"))

    for suffix, content_type in CONTENT_TYPES.items():
        mimetypes.add_type(content_type, suffix)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


async def _refuse(_request: Request, error: Exception) -> JSONResponse:
    status, cause = 404 if isinstance(error, NotFound | FileNotFoundError) else 400, str(error)
    if isinstance(error, RequestValidationError):
        faults = error.errors()[:5]
        cause = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults)
    return JSONResponse({"detail": cause.encode(errors="replace").decode()}, status)


def _listener(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise UserError(f"--port must be from 0 to 65535, not {port}.")
    if not host:
        raise UserError("--host is empty. For every network, give 0.0.0.0.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            advice = "Stop the program that has it, or choose another with --port (0 takes any free one)."
            raise UserError(f"Port {port} is already in use. {advice}") from None
        raise UserError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    # asyncio sets this only on sockets of its own making. Without it, each answer waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
