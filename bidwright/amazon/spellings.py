"""Numbers and dates as people and spreadsheets spell them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from ad_account.marketplaces import MARKETPLACES

_CODES = {market.currency for market in MARKETPLACES.values()}
_SIGNS = {
    "$": {"USD", "CAD", "MXN", "AUD", "SGD", "BRL"},
    "US$": {"USD"},
    "CA$": {"CAD"},
    "MX$": {"MXN"},
    "A$": {"AUD"},
    "S$": {"SGD"},
    "R$": {"BRL"},
    "€": {"EUR"},
    "£": {"GBP", "EGP"},
    "¥": {"JPY"},
    "円": {"JPY"},
    "₹": {"INR"},
    "RS.": {"INR"},
    "RS": {"INR"},
    "₺": {"TRY"},
    "KR": {"SEK"},
    "ZŁ": {"PLN"},
    "R": {"ZAR"},
} | {code: {code} for code in _CODES}
_SIGN = "|".join(re.escape(sign) for sign in sorted(_SIGNS, key=len, reverse=True))
_NUMBER = re.compile(
    rf"(?P<minus>-?)\+?(?P<before>{_SIGN})?(?P<body>-?[\d.,]*\d[.,]?)(?P<power>E[-+]?\d+)?(?P<after>{_SIGN})?"
)


@dataclass(frozen=True)
class Number:
    """A number's value if its decimal mark is a point, and if it is a comma. None where it cannot be."""

    with_point: float | None = None
    with_comma: float | None = None
    sign: str | None = None

    def fits(self, currency: str) -> bool:
        return self.sign is None or currency in _SIGNS[self.sign]


def read_number(text: str) -> Number:
    normal = unicodedata.normalize("NFKC", text).upper().replace("−", "-")
    found = _NUMBER.fullmatch(re.sub(r"(?<=\d)[ '’](?=\d{3}(?!\d))|(?<!\d) +| +(?!\d)|^'", "", normal))
    if not found:
        return Number()

    def value(decimal: str, thousands: str) -> float | None:
        grouped = rf"[1-9]\d{{0,2}}([{thousands}]\d{{2,3}})*[{thousands}]\d{{3}}"
        if not re.fullmatch(rf"-?(\d*|{grouped})([{decimal}]\d*)?", found["body"]):
            return None
        digits = found["body"].replace(thousands, "").replace(decimal, ".")
        return float(digits + (found["power"] or "")) * (-1 if found["minus"] else 1)

    return Number(value(".", ","), value(",", "."), found["before"] or found["after"])


def decimal_mark(numbers: Iterable[Number]) -> str | None:
    """The mark that these numbers agree on, if any of them shows it."""
    marks = {
        "," if number.with_point is None else "."
        for number in numbers
        if (number.with_point is None) != (number.with_comma is None)
    }
    return marks.pop() if len(marks) == 1 else None


_UNAMBIGUOUS = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%Y年%m月%d日")
_NAMED = tuple(
    layout.replace("M", month)
    for layout in ("M %d %Y", "%d M %Y", "%d M %y", "M %d %y", "%Y M %d")
    for month in ("%b", "%B")
)
_TIME = re.compile(r"[ T]\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([AP]M)? ?(Z|UTC|[-+]\d\d:?\d\d)?$")
_EXCEL_EPOCH = date(1899, 12, 30)


def read_date(text: str) -> tuple[date | None, date | None]:
    """A date if months come first, and if days do. The two differ only for one like 03/04/2026."""
    text = _TIME.sub("", unicodedata.normalize("NFKC", text).strip())
    if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", text):
        serial = _EXCEL_EPOCH + timedelta(int(float(text)))
        return serial, serial
    if re.fullmatch(r"\d{8}(\.0+)?", text):
        day = _first_fit(text[:8], ["%Y%m%d"])
    elif re.fullmatch(r"\d{1,2}([-/])\d{1,2}\1(\d\d|\d{4})", text):
        slashed = text.replace("-", "/")
        return _first_fit(slashed, ["%m/%d/%y", "%m/%d/%Y"]), _first_fit(slashed, ["%d/%m/%y", "%d/%m/%Y"])
    else:
        day = _first_fit(text, _UNAMBIGUOUS) or _first_fit(re.sub(r"[-/,. ]+", " ", text), _NAMED)
    return day, day


def _first_fit(text: str, layouts: Iterable[str]) -> date | None:
    for layout in layouts:
        with suppress(ValueError):
            day = datetime.strptime(text, layout).date()  # noqa: DTZ007
            if day.year >= 2000:
                return day
    return None


def read_hour(text: str, zone: ZoneInfo) -> tuple[date | None, int] | None:
    """The local hour that a cell starts, with its day if it names one. None if it starts no hour."""
    text = unicodedata.normalize("NFKC", text).strip().upper()
    with suppress(ValueError, OverflowError):
        if re.match(r"\d{4}-\d\d-\d\d[ T]", text):
            moment = datetime.fromisoformat(text.replace(" UTC", "Z"))
            local = moment.astimezone(zone) if moment.tzinfo else moment
            # A workbook gives a bare time the date of its epoch.
            return None if local.minute else (local.date() if local.year >= 2000 else None, local.hour)
    if re.fullmatch(r"0\.\d+", text):
        hour = float(text) * 24
        return (None, round(hour)) if abs(hour - round(hour)) < 0.01 and hour < 23.5 else None
    clock = re.fullmatch(r"(\d{1,2})(?:[:.]00?(?::00)?)? ?([AP]M)?(?: ?[-–] ?\d.*)?", text)
    if not clock or int(clock[1]) > (12 if clock[2] else 23):
        return None
    return None, int(clock[1]) % 12 + 12 * (clock[2] == "PM") if clock[2] else int(clock[1])
