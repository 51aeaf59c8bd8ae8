"""The web app on a loopback port, and Chromium to look at it."""

import socket
from contextlib import contextmanager
from shutil import which
from threading import Thread

import uvicorn
from playwright.sync_api import sync_playwright

from bidwright.web.app import create_app


@contextmanager
def serving(bidwright, access=None):
    """Yields the app's address."""
    server = uvicorn.Server(uvicorn.Config(create_app(bidwright, access), log_level="warning", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def chromium():
    path = which("chromium") or which("chromium-browser") or which("google-chrome")
    assert path, "the browser tests need Chromium on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()
