"""The HTML that the web app and the client's report share. Every value is escaped."""

from datetime import date
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from ad_account.wording import count, percent
from bidwright.reasons import file_facts, limit_on_bid
from bidwright.results import Forecast

FOLDER = Path(__file__).parent
THEME = FOLDER / "theme.css"


@pass_context
def _money(context: Context, amount: float | None, signed: bool = False) -> str:
    return "–" if amount is None else str(context["market"].money(amount, signed=signed))


def _acos(forecast: Forecast) -> float | None:
    return forecast.spend.mid / forecast.sales.mid if forecast.sales.mid else None


def _day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")


def environment(*folders: Path) -> Environment:
    """Templates that write money need `market` in their context."""
    made = Environment(
        loader=FileSystemLoader([*folders, FOLDER]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {
        "money": _money,
        "percent": lambda fraction: "–" if fraction is None else percent(fraction),
        "number": lambda number: f"{number:,.0f}",
        "counted": count,
        "acos": _acos,
        "day": _day,
        "sentence": _sentence,
        "file_facts": file_facts,
        "limit_on_bid": limit_on_bid,
    }
    return made
