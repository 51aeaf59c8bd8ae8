"""Templates into responses."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from ad_account.errors import Refusal
from bidwright.markup import environment

# The API's remedies name commands and options. These are their places in the app.
_IN_THE_APP = [
    (r"Try --max-acos 30%, or `bidwright goals init`\.", "Set one under Goals."),
    (r", or pass --today[^.]*\.( Without --out[^.]*\.)?", "."),
    (r"Start one with `bidwright run`\.", "Start one from its overview."),
    (r"`bidwright runs` lists them\.", "Its overview lists them."),
    (r"see `bidwright audit`", "see the audit"),
    (r"Pass it once, like --marketplace US\.[^.]*\.", "Choose it in the form."),
    (r"(pass --account NAME and --marketplace|name it with --account)", "import it as a new account"),
    (r"Pass them like --period [\d:-]*", "Give them under “Dates of the files”"),
    (r"pass --period [\d:-]*", "give its dates under “Dates of the files”"),
    (
        r"Check --marketplace, or use --account for a second account|Use --account to keep a second account",
        "Check the marketplace, or import it as a new account",
    ),
    (r"`bidwright follow-up` lists them", "Follow-up lists them"),
    (r"`bidwright imports` lists them\.", "Follow-up lists them."),
    (
        r"Name one with --profile or AMAZON_PROFILE_ID[^.]*\.",
        "Connect them under Accounts, “Amazon profiles”.",
    ),
    (
        r"(Start with `bidwright connect --all`|`bidwright profiles` lists th[^.]*)\.",
        "See “Amazon profiles” under Accounts.",
    ),
    (r", or give it an account of its own with --account NAME", ", or connect it under “Amazon profiles”"),
    (r"--period", "“Dates of the files”"),
]


def _in_the_app(text: str) -> str:
    for pattern, words in _IN_THE_APP:
        text = re.sub(pattern, words, text)
    return text


def _query(**values: object) -> str:
    return "?" + urlencode({name: value for name, value in values.items() if value not in (None, "")})


_TEMPLATES = environment(Path(__file__).parent / "templates")
_TEMPLATES.filters["in_the_app"] = _in_the_app
_TEMPLATES.globals |= {"query": _query, "visit": None, "market": None, "jobs": (), "tab": None}


def render(template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(context), status)


def is_htmx(request: Request) -> bool:
    return "hx-request" in request.headers


def go_to(request: Request, url: str) -> Response:
    return Response(headers={"HX-Redirect": url}) if is_htmx(request) else RedirectResponse(url, 303)


def problem(request: Request, status: int, cause: str, remedy: str) -> Response:
    """A page, or for a request from within one, a notice over it."""
    if not is_htmx(request):
        return render("problem.html", status, cause=cause, remedy=remedy)
    response = render("notice.html", status, cause=cause, remedy=remedy)
    if request.headers.get("hx-trigger") != "lazy":
        response.headers.update({"HX-Retarget": "#notices", "HX-Reswap": "innerHTML", "HX-Reselect": "unset"})
    return response


def cause_of(refusal: Refusal) -> str:
    return f"{refusal.place}: {refusal.cause}" if refusal.place else refusal.cause
