"""Starting a run, reviewing its rows, one target, and the files that leave."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form
from starlette.responses import Response

from ad_account.marketplaces import MARKETPLACES
from bidwright.web.jobs import Done, Download
from bidwright.web.rendering import is_htmx
from bidwright.web.visit import AVisit
lazy from bidwright.web import charts

router = APIRouter(prefix="/accounts/{key}/runs")
WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@router.post("")
def start_run(visit: AVisit) -> Response:
    def work(progress: Callable[[str], None]) -> Done:
        return Done(f"{visit.url}/runs/{visit.api.run(progress=progress).run}")

    return visit.start(f"Running {visit.name}", "", work)


@router.get("/latest")
def latest_run(visit: AVisit) -> Response:
    overview = visit.api.overview()
    if overview.latest is None:
        return visit.show("no_run.html", overview, overview=overview)
    return visit.go_to(f"/runs/{overview.latest.report.run}")


@router.get("/{run}")
def review(visit: AVisit, run: int, showing: Any = "changes", search: str = "", page: int = 1) -> Response:
    found = visit.api.review(run)
    rows = visit.api.rows(run, showing=showing, search=search, page=page)
    return visit.show("run.html", found, review=found, rows=rows, showing=showing, search=search)


@router.post("/{run}/targets/{target_id}")
def edit(
    visit: AVisit,
    run: int,
    target_id: str,
    action: Annotated[Literal["bid", "strike", "restore"], Form()],
    bid: Annotated[str, Form()] = "",
) -> Response:
    api = visit.api
    if action == "bid":
        edited = api.edit(run, target_id, bid)
    else:
        edited = (api.strike if action == "strike" else api.restore)(run, target_id)
    if is_htmx(visit.request):
        return visit.show("edited.html", edited, edited=edited, review=api.review(run))
    return target(visit, run, target_id, edited.rejection)


@router.get("/{run}/targets/{target_id}")
def target_page(visit: AVisit, run: int, target_id: str) -> Response:
    return target(visit, run, target_id, None)


def target(visit: AVisit, run: int, target_id: str, rejection: str | None) -> Response:
    record = visit.api.target(target_id, run)
    return visit.show("target.html", record, record=record, review=visit.api.review(run), rejection=rejection)


@router.get("/{run}/targets/{target_id}/model")
def target_model(visit: AVisit, run: int, target_id: str) -> Response:
    record, model = visit.api.target(target_id, run), visit.api.target_model(target_id, run)
    drawn = charts.of_target(model, record, MARKETPLACES[model.marketplace or ""].currency)
    return visit.show("target_model.html", model, model=model, record=record, charts=drawn)


@router.post("/{run}/sheet")
def sheet(visit: AVisit, run: int, include: Annotated[list[str] | None, Form()] = None) -> Response:
    def work(progress: Callable[[str], None]) -> Done:
        progress("Checking that the run still holds, and writing its sheet")
        with TemporaryDirectory(dir=visit.site.scratch) as folder:
            path = Path(folder) / f"upload-{run}.xlsx"
            export = visit.api.export(run, path, include=include or ())
            download = Download(path.name, WORKBOOK, path.read_bytes())
        return Done(f"{visit.url}/runs/{run}", "downloaded.html", {"export": export}, download)

    return visit.start("Writing the upload sheet", f"/runs/{run}", work)


@router.post("/{run}/report")
def report(visit: AVisit, run: int) -> Response:
    def work(progress: Callable[[str], None]) -> Done:
        progress("Scoring the last forecast")
        download = Download(f"report-{run}.html", "text/html", visit.api.report(run).html.encode())
        return Done(f"{visit.url}/runs/{run}", "downloaded.html", {"export": None}, download)

    return visit.start("Writing the client's report", f"/runs/{run}", work)
