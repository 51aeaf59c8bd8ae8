"""Goals: those in force, their forms, proposals, the chat and the trade-off."""

import json
from secrets import token_urlsafe
from typing import Annotated, Any

from fastapi import APIRouter, Cookie, Form
from starlette.responses import Response

from ad_account.errors import Refusal
from ad_account.marketplaces import MARKETPLACES
from bidwright.review import goal_forms
from bidwright.review.views import GoalHistory
from bidwright.web.rendering import is_htmx
from bidwright.web.visit import AVisit, Fields, Talk, Visit
lazy from bidwright.web import charts

router = APIRouter(prefix="/accounts/{key}/goals")
Browser = Annotated[str | None, Cookie(alias="bidwright_chat")]
_TALKS_KEPT = 100


@router.get("")
def goals(visit: AVisit, browser: Browser = None) -> Response:
    history, talk = visit.api.goal_history(), visit.site.talks.get((browser or "", visit.key))
    statuses = {status.number: status for status in visit.api.overview().statuses}
    return visit.show(
        "goals.html", history, history=history, statuses=statuses, forms=goal_forms.goal_forms(), talk=talk
    )


@router.get("/trade-off")
def trade_off(visit: AVisit) -> Response:
    view = visit.api.trade_off()
    chart = (
        charts.trade_off(view, MARKETPLACES[view.marketplace or ""].currency) if len(view.curve) > 1 else None
    )
    return visit.show("trade_off.html", view, view=view, chart=chart)


def _starting_from(history: GoalHistory, fields: dict[str, str]) -> dict[str, Any]:
    """A form edits the goals in force, or a proposal's. It carries them, and the revision they replace."""
    own = json.dumps({"brand_terms": history.brand_terms, "goals": history.goals})
    numbers = {
        "number": fields.get("number") or "0",
        "replacing": fields.get("replacing") or str(history.revision),
    }
    if not all(each.isdecimal() and len(each) < 10 for each in numbers.values()):
        raise Refusal("This form is damaged.", "Open it again.")
    if int(numbers["replacing"]) != history.revision:
        raise Refusal("The goals have changed since this page was opened.", "Look at them again.")
    return {"base": fields.get("base") or own, **{name: int(text) for name, text in numbers.items()}}


def _form(
    visit: Visit, history: GoalHistory, start: dict[str, Any], values: dict[str, str], refusal: Refusal | None
) -> Response:
    form = goal_forms.form_for(values.get("kind", ""))
    return visit.show(
        "goal_form.html",
        history,
        400 if refusal else 200,
        form=form,
        values=values,
        start=start,
        refusal=refusal,
    )


@router.api_route("/form", methods=["GET", "POST"])
def form(visit: AVisit, fields: Fields) -> Response:
    history = visit.api.goal_history()
    start = _starting_from(history, fields)
    if start["number"]:
        fields = goal_forms.values_of(
            goal_forms.goal_numbered(goal_forms.read_goals(start["base"]), start["number"])
        )
    return _form(visit, history, start, fields, None)


@router.post("/propose")
def propose(visit: AVisit, fields: Fields) -> Response:
    history = visit.api.goal_history()
    start = _starting_from(history, fields)
    base = goal_forms.read_goals(start["base"])
    if "kind" in fields:
        try:
            proposal = visit.api.propose_goals(goal_forms.with_form(base, fields, start["number"]))
        except Refusal as refusal:
            return _form(visit, history, start, fields, refusal)
    elif "brand_terms" in fields:
        proposal = visit.api.propose_goals(goal_forms.with_brand_terms(base, fields["brand_terms"]))
    else:
        proposal = visit.api.propose_goals(goal_forms.without(base, start["number"]))
    return visit.show("proposal.html", proposal, proposal=proposal)


@router.post("/accept")
def accept(
    visit: AVisit, base: Annotated[str, Form()], replacing: Annotated[int, Form()], browser: Browser = None
) -> Response:
    visit.api.set_goals(goal_forms.read_goals(base), replacing=replacing)
    # A proposal that was taken from the chat to a form must not go on waiting there.
    if (talk := visit.site.talks.get((browser or "", visit.key))) and talk.chat.proposal:
        visit.site.talks.pop((browser or "", visit.key), None)
    return visit.go_to("/goals")


@router.post("/chat")
def chat(
    visit: AVisit, message: Annotated[str, Form()], seen: Annotated[int, Form()], browser: Browser = None
) -> Response:
    browser, talks = browser or token_urlsafe(16), visit.site.talks
    with visit.site.talking:
        talk = talks.pop((browser, visit.key), None) or Talk(visit.api.chat())
        talks[browser, visit.key] = talk
        for old in list(talks)[:-_TALKS_KEPT]:
            talks.pop(old, None)
        # A yes must answer the proposal that was on the screen, and not a later one from another tab.
        if talk.turns and seen != len(talk.turns):
            raise Refusal("The conversation has moved on since this page was opened.", "Reload it.")
        before = visit.api.goal_history().revision
        turn = talk.chat.say(message)
        talk.turns.append((message, turn))
    stays = is_htmx(visit.request) and visit.api.goal_history().revision == before
    response = visit.show("chat.html", turn, talk=talk) if stays else visit.go_to("/goals")
    response.set_cookie("bidwright_chat", browser, httponly=True)
    return response
