"""Who may reach the app, decided from a request's headers before any of its body is read."""

from dataclasses import dataclass
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bidwright.web.rendering import problem, render

LARGEST_UPLOAD, _LARGEST_FORM = 200 * 2**20, 2**20
UPLOAD_PATH = "/import"
_COOKIE = "bidwright_token"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Access:
    """`names` are the hosts, besides loopback, by which the app may be asked for. They need a `token`."""

    names: frozenset[str] = frozenset()
    token: str | None = None

    def __post_init__(self) -> None:
        if self.names and not self.token:
            raise ValueError("any name but loopback's needs a token")


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache" if _is_static(scope) else "no-store")
            await send(message)

        answer = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        if not self._is_ours(request):
            return problem(
                request,
                400,
                "This server does not answer to that name.",
                "To allow a name, start it with --allow-host NAME.",
            )
        if not _is_static(request.scope) and (challenge := self._challenge(request)):
            return challenge
        if request.method in ("GET", "HEAD"):
            return None
        if _is_cross_site(request):
            return problem(request, 403, "This request came from another site.", "Nothing was changed.")
        length = request.headers.get("content-length", "0")
        if "transfer-encoding" in request.headers or not length.isdecimal():
            return problem(
                request, 411, "This request does not state its size.", "Send it with a Content-Length."
            )
        largest = LARGEST_UPLOAD if request.scope["path"] == UPLOAD_PATH else _LARGEST_FORM
        if int(length) > largest:
            return problem(
                request,
                413,
                f"This is over {largest // 2**20} MB.",
                "Send less at a time. The command line imports files of any size.",
            )
        return None

    def _is_ours(self, request: Request) -> bool:
        """A foreign name here is how another site would reach loopback, by pointing its own name at it."""
        try:
            host = urlsplit(f"//{request.headers.get('host', '')}")
        except ValueError:
            return False
        name, (reached_on, _) = host.hostname or "", request.scope.get("server") or ("", 0)
        return "@" not in host.netloc and (
            is_loopback(name)
            or name in self._access.names
            or (bool(self._access.token) and name == reached_on)
        )

    def _challenge(self, request: Request) -> Response | None:
        if (token := self._access.token) is None:
            return None

        def matches(offered: str | None) -> bool:
            return compare_digest((offered or "").encode(), token.encode())

        if request.method == "GET" and matches(request.query_params.get("token", "").strip()):
            # The token moves into a cookie, and so out of the address bar.
            response = RedirectResponse("/", 303)
            response.set_cookie(_COOKIE, token, httponly=True, secure=request.url.scheme == "https")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if matches(request.cookies.get(_COOKIE)) or matches(bearer):
            return None
        page = render("sign_in.html", 401, wrong="token" in request.query_params)
        page.headers.update({"WWW-Authenticate": "Bearer", "HX-Redirect": "/"})
        return page


def _is_static(scope: Scope) -> bool:
    return bool(scope["path"].startswith("/static/"))


def _is_cross_site(request: Request) -> bool:
    """Every browser sends one of these headers with a post. A program that sends neither is no other site."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers["host"]
