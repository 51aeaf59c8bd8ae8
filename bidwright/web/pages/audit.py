"""Rejections, held-back bids and edits: by goal, row by row, and as CSV."""

from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from pydantic import BeforeValidator
from starlette.responses import Response

from bidwright.ads_api.views import by_approval
from bidwright.web.jobs import Download
from bidwright.web.pages.progress import attachment
from bidwright.web.visit import AVisit

router = APIRouter(prefix="/accounts/{key}/audit")
# A form sends a field that was left empty as empty text.
Day = Annotated[date | None, BeforeValidator(lambda text: text or None), Query()]


def _covering(run: int | None = None, since: Day = None, until: Day = None) -> dict[str, Any]:
    return {"run": run, "since": since, "until": until}


Covering = Annotated[dict[str, Any], Depends(_covering)]


@router.get("")
def audit(visit: AVisit, covering: Covering) -> Response:
    runs = visit.api.runs().runs
    if not any(covering.values()):
        covering["run"] = next((each.run for each in runs if each.kind == "run"), None)
    summary = visit.api.audit_summary(**covering)
    approvals = by_approval(visit.api.writes(**covering))
    return visit.show(
        "audit.html", summary, summary=summary, covering=covering, runs=runs, approvals=approvals
    )


@router.get("/csv")
def csv(visit: AVisit, covering: Covering) -> Response:
    with TemporaryDirectory(dir=visit.site.scratch) as folder:
        path = Path(folder) / "audit.csv"
        visit.api.audit(**covering, csv=path)
        return attachment(Download(path.name, "text/csv", path.read_bytes()))


@router.get("/{run}")
def verdicts(
    visit: AVisit,
    run: int,
    outcome: str = "",
    filter: str = "",
    goal: Annotated[int | None, Query(ge=0, lt=2**31)] = None,
    search: str = "",
    page: int = 1,
) -> Response:
    rows = visit.api.verdicts(run, outcome=outcome, filter=filter, goal_number=goal, search=search, page=page)
    is_run = any(each.run == run and each.kind == "run" for each in visit.api.runs().runs)
    chosen = {"outcome": outcome, "filter": filter, "goal": goal}
    return visit.show("verdicts.html", rows, rows=rows, chosen=chosen, search=search, is_run=is_run)
