"""What the server keeps between requests, and the account that one request is about."""

from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from starlette.responses import Response

from ad_account.marketplaces import MARKETPLACES
from bidwright.ads_api.settings import has_credentials
from bidwright.api import Bidwright
from bidwright.results import AccountResult, ChatTurn
from bidwright.web.jobs import Jobs, Work
from bidwright.web.rendering import go_to, render
lazy from bidwright.chatting import Chat

DEMO = "demo"
# A dataclass evaluates its annotations, which would load a lazy import, but it leaves an alias alone.
type _Chat = Chat


@dataclass
class Talk:
    chat: _Chat
    turns: list[tuple[str, ChatTurn]] = field(default_factory=list)


@dataclass
class Site:
    """The demo has a store of its own in `scratch`, since nothing can be taken out of the user's."""

    bidwright: Bidwright
    scratch: Path
    jobs: Jobs = field(default_factory=Jobs)
    demo: Bidwright | None = None
    talks: dict[tuple[str, str], Talk] = field(default_factory=dict)
    # The embedded model reads one message at a time.
    talking: Lock = field(default_factory=Lock)

    def names(self) -> dict[str, str]:
        """Each account's name, by its key in addresses."""
        own = {str(number): name for number, name in self.bidwright.account_names().items()}
        return own | ({DEMO: "Demo tea shop"} if self.demo else {})

    def open(self, key: str, name: str) -> Bidwright:
        return self.demo if key == DEMO and self.demo else self.bidwright.for_account(name)


@dataclass(frozen=True)
class Visit:
    request: Request
    site: Site
    key: str
    names: dict[str, str]

    @property
    def name(self) -> str:
        return self.names[self.key]

    @property
    def api(self) -> Bidwright:
        return self.site.open(self.key, self.name)

    @property
    def is_demo(self) -> bool:
        return self.key == DEMO

    @property
    def reaches_amazon(self) -> bool:
        return has_credentials() and not self.is_demo

    @property
    def url(self) -> str:
        return f"/accounts/{self.key}"

    def show(self, template: str, about: AccountResult, status: int = 200, /, **context: Any) -> Response:
        market = MARKETPLACES[about.marketplace or ""]
        return render(
            template, status, visit=self, market=market, jobs=self.site.jobs.unfinished(), **context
        )

    def go_to(self, path: str) -> Response:
        return go_to(self.request, self.url + path)

    def start(self, title: str, back: str, work: Work, *, waits: bool = False) -> Response:
        return go_to(self.request, self.site.jobs.start(title, self.url + back, work, waits=waits).url)


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


def _visit(request: Request, site: TheSite, key: str) -> Visit:
    if key not in (names := site.names()):
        raise HTTPException(404)
    return Visit(request, site, key, names)


async def _fields(request: Request) -> dict[str, str]:
    sent = request.query_params if request.method == "GET" else await request.form()
    return {name: value for name, value in sent.items() if isinstance(value, str)}


AVisit = Annotated[Visit, Depends(_visit)]
Fields = Annotated[dict[str, str], Depends(_fields)]
