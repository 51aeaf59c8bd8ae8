"""`bidwright serve`."""

import gc
import socket
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from secrets import token_urlsafe
from threading import Thread
from urllib.parse import quote

import uvicorn

from ad_account.errors import Refusal
from bidwright.api import Bidwright
from bidwright.web.app import create_app
from bidwright.web.guard import Access, is_loopback

_SHORTEST_TOKEN = 16
_EVERY_ADDRESS = ("0.0.0.0", "::", "")


def access_for(host: str, allowed: Sequence[str], token: str | None) -> Access:
    if token is not None and not (len(token) >= _SHORTEST_TOKEN and token.isascii() and token.isprintable()):
        raise Refusal(
            "The token is too easy to guess, or is not plain text.",
            f"Give {_SHORTEST_TOKEN} or more ASCII characters, or leave it out to have one made.",
        )
    own = socket.gethostname() if host in _EVERY_ADDRESS else host
    names = frozenset(name.lower() for name in [*allowed, own] if not is_loopback(name))
    return Access(names, token or (token_urlsafe(24) if names or not is_loopback(host) else None))


def serve_app(bidwright: Bidwright, host: str, port: int, allowed: Sequence[str], token: str | None) -> None:
    access = access_for(host, allowed, token)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = f"Bidwright cannot listen on {host}, port {port}: {error.strerror}."
        raise Refusal(cause, "Check --host, or choose another --port.") from error
    # Headers and body are written apart, and Nagle's algorithm would hold each body back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = socket.gethostname() if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    made = f"?token={quote(access.token)}" if access.token and not token else ""
    print(f"Bidwright is at http://{name}:{listener.getsockname()[1]}/{made}", flush=True)
    print("Press Ctrl+C to stop.", flush=True)
    Thread(target=_warm_up).start()
    config = uvicorn.Config(create_app(bidwright, access), log_level="warning", access_log=False, ws="none")
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _warm_up() -> None:
    """Load what the first run and chart would wait for, and spare pages the collector's search of it."""
    for module in ("bidwright.running", "bidwright.web.charts"):
        import_module(module)
    gc.freeze()
