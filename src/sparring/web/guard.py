"""What every request must pass: it was sent to this server by name, from this page, and is not too large."""

import socket
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BYTES = 4 * 2**20
TOO_LARGE = f"The upload is larger than the limit of {MOST_BYTES >> 20} MiB."

RESPONSE_HEADERS = {
    # Plotly writes inline styles. No inline script runs, and nothing loads from elsewhere.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app, self._host = app, host.lower()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MOST_BYTES:
                raise HTTPException(413, TOO_LARGE)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        refusal = self._refusal(Headers(scope=scope), scope["path"]) if scope["type"] == "http" else None
        app = JSONResponse({"detail": refusal}, 403) if refusal else self._app
        await app(scope, counted, with_headers)

    def _refusal(self, headers: Headers, path: str) -> str | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._is_ours(host):
            return f"The Host {host[:100]!r} is not this server's. Open it by its own address."
        if origin is not None and origin.lower() not in (f"http://{host}".lower(), f"https://{host}".lower()):
            return f"The Origin {origin[:100]!r} is another site's."
        # Browsers send no Origin with an image or a link, but they do say where it came from.
        if path.startswith("/api/") and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return "The request came from another site."
        return None

    def _is_ours(self, host: str) -> bool:
        """Another site can point a name of its own at this machine, but never a bare address."""
        with suppress(ValueError):
            address = urlsplit(f"//{host}")
            if address.netloc != host or "@" in host or not (name := address.hostname):
                return False
            if is_loopback(name) or name == self._host:
                return True
            if not is_loopback(self._host):
                return name.removesuffix(".local") == socket.gethostname().lower() or bool(ip_address(name))
        return False
