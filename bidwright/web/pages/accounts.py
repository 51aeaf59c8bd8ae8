"""The accounts, one account's overview, importing, and the demo."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, File, Form, HTTPException, Request, UploadFile
from starlette.responses import Response

from ad_account.errors import Refusal
from ad_account.marketplaces import MARKETPLACES
from bidwright.ads_api.settings import has_credentials
from bidwright.api import Bidwright
from bidwright.web import uploads
from bidwright.web.guard import LARGEST_UPLOAD, UPLOAD_PATH
from bidwright.web.jobs import Done
from bidwright.web.rendering import go_to, render
from bidwright.web.visit import DEMO, AVisit, TheSite
lazy from bidwright.demo.tour import run_demo, store_in

router = APIRouter()
Text = Annotated[str, Form()]
_RUNS_LISTED = 12


@router.get("/")
def accounts(site: TheSite) -> Response:
    listed = [(key, name, site.open(key, name).overview()) for key, name in site.names().items()]
    return render(
        "accounts.html",
        accounts=sorted(listed, key=lambda each: not each[2].attention),
        marketplaces=MARKETPLACES,
        has_credentials=has_credentials(),
        connected=len(site.bidwright.connected_accounts()),
        largest_upload=LARGEST_UPLOAD,
        jobs=site.jobs.unfinished(),
    )


@router.get("/accounts/{key}")
def account(visit: AVisit) -> Response:
    overview, runs = visit.api.overview(), visit.api.runs().runs[:_RUNS_LISTED]
    return visit.show("account.html", overview, overview=overview, runs=runs, largest_upload=LARGEST_UPLOAD)


@router.post(UPLOAD_PATH)
def import_files(
    request: Request,
    site: TheSite,
    files: Annotated[list[UploadFile], File()],
    key: Text = "",
    name: Text = "",
    marketplace: Text = "",
    start: Text = "",
    end: Text = "",
) -> Response:
    names = site.names()
    if key and key not in names:
        raise HTTPException(404)
    if not (key or name.strip()):
        raise Refusal("The new account has no name.", "Give it one.")
    api = site.open(key, names[key] if key else name)
    folder = TemporaryDirectory(dir=site.scratch)
    try:
        paths = uploads.save(files, Path(folder.name))
    except Refusal:
        folder.cleanup()
        raise

    def work(progress: Callable[[str], None]) -> Done:
        with folder:
            try:
                report = api.import_files(
                    *paths,
                    marketplace=None if key else marketplace,
                    period=f"{start}:{end}" if start or end else None,
                    progress=progress,
                )
            except Refusal as refusal:
                raise uploads.by_name(refusal, paths) from None
        into = key or next(each for each, known in site.names().items() if known == report.account)
        context = {
            "report": report,
            "overview": api.overview(),
            "market": MARKETPLACES[report.marketplace or ""],
        }
        return Done(f"/accounts/{into}", "imported.html", context)

    return go_to(request, site.jobs.start("Importing", f"/accounts/{key}" if key else "/", work).url)


@router.post("/demo")
def demo(request: Request, site: TheSite) -> Response:
    def work(progress: Callable[[str], None]) -> Done:
        progress("Simulating sixty days of a tea shop, and running it")
        if site.demo is None:
            run_demo(site.scratch / DEMO, export=False)
            site.demo = Bidwright(store_in(site.scratch / DEMO))
        return Done(f"/accounts/{DEMO}/runs/latest")

    return go_to(request, site.jobs.start("Making the demo", "/", work).url)
