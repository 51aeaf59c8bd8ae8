"""Connecting profiles, syncing, and applying a run at Amazon."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from ad_account.errors import Refusal
from ad_account.marketplaces import MARKETPLACES
from bidwright.ads_api.desk import this_user
from bidwright.ads_api.views import RECORD_NAMES, ApplyPlan
from bidwright.web.jobs import Done
from bidwright.web.rendering import go_to, render
from bidwright.web.visit import AVisit, TheSite, Visit

router = APIRouter()
Progress = Callable[[str], None]
Choices = Annotated[list[str] | None, Form()]
Text = Annotated[str, Form()]
_MOST_ROWS = 200


def _require_real(visit: Visit) -> None:
    if visit.is_demo:
        raise Refusal("The demo is not at Amazon.", "Connect a profile of your own.")


@router.get("/profiles")
def profiles(region: str = "") -> Response:
    return render("profiles.html", region=region)


@router.get("/profiles/list")
def listed_profiles(site: TheSite, region: str = "") -> Response:
    return render("profile_list.html", listed=site.bidwright.profiles(region=region or None))


@router.post("/profiles")
def connect(request: Request, site: TheSite, region: Text, include: Choices = None) -> Response:
    if not include:
        raise Refusal("No profile was ticked.", "Tick those that Bidwright should manage.")
    site.bidwright.connect(*include, region=region)
    return sync_all(request, site)


@router.post("/sync")
def sync_all(request: Request, site: TheSite) -> Response:
    def work(progress: Progress) -> Done:
        result, keys = (
            site.bidwright.sync_all(progress=progress),
            {name: key for key, name in site.names().items()},
        )
        return Done("/", "synced_all.html", {"result": result, "keys": keys, "marketplaces": MARKETPLACES})

    return go_to(request, site.jobs.start("Syncing every account", "/", work, waits=True).url)


@router.post("/accounts/{key}/sync")
def sync(visit: AVisit) -> Response:
    _require_real(visit)

    def work(progress: Progress) -> Done:
        api = visit.api
        report = api.sync(profile=api.connected_accounts().get(visit.name), progress=progress)
        context = {
            "report": report,
            "names": RECORD_NAMES,
            "overview": api.overview(),
            "market": MARKETPLACES[report.marketplace or ""],
        }
        return Done(visit.url, "synced.html", context)

    return visit.start(f"Syncing {visit.name}", "", work, waits=True)


@router.post("/accounts/{key}/runs/{run}/plan")
def plan(
    visit: AVisit, run: int, include: Choices = None, chosen: Annotated[bool, Form()] = False
) -> Response:
    """`chosen` says that `include` was a choice, even if of nothing."""
    _require_real(visit)

    def work(progress: Progress) -> Done:
        progress("Checking that the run still holds, and reading the live bids")
        found = visit.api.plan_apply(run, include=include or (() if chosen else None))
        context = {
            "plan": found,
            "approver": this_user(),
            "most": _MOST_ROWS,
            "market": MARKETPLACES[found.marketplace or ""],
        }
        return Done(
            visit.url + ("/follow-up" if found.kind == "undo" else f"/runs/{run}"), "plan.html", context
        )

    return visit.start("Planning the changes", "", work, waits=True)


@router.post("/accounts/{key}/runs/{run}/apply")
def apply(visit: AVisit, run: int, digest: Text, approver: Text, include: Choices = None) -> Response:
    _require_real(visit)

    def is_the_plan_shown(now: ApplyPlan) -> bool:
        if now.digest != digest:
            raise Refusal(
                f"Run {run} has changed since its plan was shown.", "Nothing was sent. Apply it again."
            )
        return True

    def work(progress: Progress) -> Done:
        report = visit.api.apply(
            run, confirm=is_the_plan_shown, include=include or (), approver=approver, progress=progress
        )
        return Done(visit.url, "applied.html", {"report": report, "most": _MOST_ROWS})

    return visit.start(f"Applying run {run}", "", work, waits=True)
