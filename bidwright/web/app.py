"""The app, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

from ad_account.errors import Refusal
from bidwright.api import Bidwright
from bidwright.markup import THEME
from bidwright.web.guard import Access, Guard
from bidwright.web.pages import accounts, amazon, audit, goals, progress, runs, week
from bidwright.web.rendering import cause_of, problem
from bidwright.web.visit import Site


def create_app(bidwright: Bidwright, access: Access | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with TemporaryDirectory(prefix="bidwright-") as scratch:
            app.state.site = site = Site(bidwright, Path(scratch))
            yield
            site.jobs.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(Guard, access=access or Access())
    for module in (accounts, amazon, goals, runs, audit, progress, week):
        app.include_router(module.router)
    app.add_api_route("/static/theme.css", lambda: FileResponse(THEME))
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))

    @app.exception_handler(Refusal)
    def refused(request: Request, refusal: Refusal) -> Response:
        return problem(request, 400, cause_of(refusal), refusal.remedy)

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, invalid: RequestValidationError) -> Response:
        first = invalid.errors()[0]
        return problem(request, 400, f"The value of “{first['loc'][-1]}” cannot be used.", f"{first['msg']}.")

    @app.exception_handler(HTTPException)
    def missing(request: Request, error: HTTPException) -> Response:
        cause = "There is no such page." if error.status_code in (404, 405) else str(error.detail)
        return problem(request, error.status_code, cause, "Start again from the accounts.")

    @app.exception_handler(Exception)
    def failed(request: Request, _: Exception) -> Response:
        return problem(request, 500, "Bidwright failed unexpectedly.", "The server's output has the details.")

    return app
