"""Keeps a test's process on loopback."""

import os
import socket

from bidwright.ads_api.settings import on_this_machine


def guarded(function, host_in):
    """`host_in` picks the host from the function's arguments."""

    def checked(*arguments, **options):
        host = host_in(*arguments, **options)
        host = host.decode() if isinstance(host, bytes) else host
        if host not in (None, "", "0.0.0.0") and not on_this_machine(
            f"//[{host}]" if ":" in host else f"//{host}"
        ):
            raise AssertionError(f"a test tried to reach {host}")
        return function(*arguments, **options)

    return checked


def peer(_, address):
    return address[0] if isinstance(address, tuple) else None


def keep_to_loopback(monkeypatch):
    # A proxy on loopback would be a way round the guard.
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(socket, "getaddrinfo", guarded(socket.getaddrinfo, lambda host, *_, **__: host))
    for name in ("connect", "connect_ex"):
        monkeypatch.setattr(socket.socket, name, guarded(getattr(socket.socket, name), peer))
