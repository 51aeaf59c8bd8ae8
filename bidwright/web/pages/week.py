"""A run's suggestions, what became of past runs, undoing one, and amending the history."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Form
from starlette.responses import Response

from bidwright.web.jobs import Done, Download
from bidwright.web.pages.runs import WORKBOOK
from bidwright.web.visit import AVisit

router = APIRouter(prefix="/accounts/{key}")
_MOST_ROWS = 100


@router.get("/runs/{run}/suggestions")
def suggestions(visit: AVisit, run: int) -> Response:
    listed = visit.api.suggestions(run)
    return visit.show("suggestions.html", listed, listed=listed, review=visit.api.review(run))


@router.get("/follow-up")
def follow_up(visit: AVisit, run: int | None = None) -> Response:
    imports = visit.api.imports()
    return visit.show("follow_up.html", imports, imports=imports, run=run)


@router.get("/follow-up/outcomes")
def outcomes(visit: AVisit, run: int | None = None) -> Response:
    report = visit.api.follow_up(run)
    exported = [each for each in visit.api.runs().runs if each.exported]
    return visit.show("outcomes.html", report, report=report, exported=exported, most=_MOST_ROWS)


@router.post("/runs/{run}/undo")
def undo(visit: AVisit, run: int) -> Response:
    def work(progress: Callable[[str], None]) -> Done:
        progress("Reversing its rows, and putting them through the filters")
        with TemporaryDirectory(dir=visit.site.scratch) as folder:
            path = Path(folder) / f"undo-{run}.xlsx"
            result = visit.api.undo(run, path)
            download = Download(path.name, WORKBOOK, path.read_bytes())
        return Done(f"{visit.url}/follow-up", "undone.html", {"undo": result, "most": _MOST_ROWS}, download)

    return visit.start("Writing the undo sheet", "/follow-up", work)


@router.post("/left-out")
def leave_out(
    visit: AVisit,
    start: Annotated[str, Form()],
    end: Annotated[str, Form()] = "",
    restore: Annotated[bool, Form()] = False,
) -> Response:
    imports = visit.api.leave_out(f"{start}:{end or start}", restore=restore)
    return visit.show("follow_up.html", imports, imports=imports, run=None)


@router.post("/imports/{number}/withdraw")
def withdraw(visit: AVisit, number: int) -> Response:
    imports = visit.api.withdraw(number)
    return visit.show("follow_up.html", imports, imports=imports, run=None)
