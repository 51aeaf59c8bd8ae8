"""The days that the model pointed at. A word that is not understood makes a question, never a guess."""

import re
from calendar import monthrange
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cache

from babel.dates import get_day_names, get_month_names

from ad_account.marketplaces import Marketplace
from planner.drafts import Detail, Doubt, Draft
from planner.reading import Role
from planner.text import LANGUAGES, UNSPACED, in_digits, language_of_number, unaccented

_DAY = timedelta(1)
_LENGTHS = {"day": 1, "week": 7, "fortnight": 14, "month": 30, "quarter": 91, "year": 365}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_OFFSETS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_MONTH_FIRST = ("US", "CA", "JP")
# A date this little behind today is taken to be past, and not next year's.
_JUST_PAST = timedelta(45)
_WORDS = {
    "day": "day days d doc dos tag tage tagen dia dias jour jours giorno giorni dagen 天 日間",
    "week": "week weeks w woc wos wk wks woche wochen semana semanas semaine "
    "semaines settimana settimane weken "
    "周 週 週間 星期",
    "fortnight": "fortnight",
    "weekend": "weekend wknd wochenende finde 周末 週末",
    "month": "month months mo mos mth monat monate monats mes meses mois mese mesi maand 月 个月 ヶ月 か月",
    "quarter": "quarter qtr quartal trimestre 季度",
    "year": "year yr jahr ano annee anno 年",
    "today": "today tonight now heute hoy aujourd oggi hoje vandaag 今天 今日",
    "tomorrow": "tomorrow tmrw tmr tmw morgen manana demain domani amanha 明天 明日",
    "yesterday": "yesterday gestern ayer hier ieri ontem 昨天 昨日",
    "next": "next following nachste nachsten nachster nachstes kommende kommenden proximo proxima proximos "
    "proximas viene prochain prochaine prochains prossimo prossima volgende 下 下个 来",
    "last": "last past previous letzte letzten letzter pasado pasada dernier derniere scorso scorsa "
    "上 上个 先",
    "this": "this current diese diesen dieser dieses este esta ce cette questo questa deze 本 这 这个 今",
    "end": "end ende fin fine fim final finales eind 末 底",
    "start": "start beginning anfang principios debut inizio 初",
    "end month": "eom monatsende",
    "end week": "eow",
    "end year": "eoy jahresende",
    "end quarter": "eoq",
    "1": "a an eine einen einem un una une um uma",
    "": "the of on in for by from until till til thru through during over starting all whole only just rest "
    "coming inclusive incl included including night st nd rd th er de del "
    "la el le les los las il di du der den "
    "des dem im am ab bis zum einschliesslich hasta que ci hui o 日 号 まで 中",
}
_RANGE = re.compile(r"\s*(?:[-–~+&到至]|から|\b(?:to|thru|through|until|till|and|bis|al|au)\b)\s*")
_ISO = r"(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})"


@cache
def _vocabulary() -> dict[str, list[str]]:
    """Each word's meanings. A month is `m1` to `m12`, and a weekday `w0` to `w6`."""
    known = {}
    for language in reversed((*LANGUAGES, "zh", "ja")):
        names = [(f"w{number}", name) for number, name in get_day_names("wide", locale=language).items()]
        names += [(f"m{number}", name) for number, name in get_month_names("wide", locale=language).items()]
        for meaning, name in names:
            full = unaccented(name).removesuffix("-feira")
            short = [full[:size] for size in range(3, len(full))] if language in ("en", "de") else []
            for spelling in (full, full.removesuffix("日"), full.replace("星期", "周"), *short):
                known[spelling] = [meaning]
    return known | {word: meaning.split() for meaning, words in _WORDS.items() for word in words.split()}


@cache
def _tokens() -> re.Pattern[str]:
    unspaced = sorted(
        (word for word in _vocabulary() if re.match(f"[{UNSPACED}]", word)), key=len, reverse=True
    )
    return re.compile("|".join([r"\bq[1-4]\b", r"\d+", *unspaced, rf"[^\W\d_{UNSPACED}]+", r"\w"]))


@dataclass(frozen=True)
class _Phrase:
    """One date or period, in its parts."""

    words: frozenset[str]
    numbers: tuple[int, ...] = ()
    month: int | None = None
    year: int | None = None

    def first_of(self, names: Iterable[str]) -> str | None:
        return next((name for name in names if name in self.words), None)


def _phrase(text: str, market: Marketplace) -> _Phrase:
    """Raises KeyError or ValueError on what it does not understand."""
    month = year = None
    if found := re.search(_ISO, text):
        year, month, text = int(found[1]), int(found[2]), text.replace(found[0], f" {found[3]} ")
    elif found := re.search(r"(\d{1,2})([/.])(\d{1,2})(?:\2(\d{4}|\d{2}))?", text):
        day, month = int(found[1]), int(found[3])
        if month > 12 or (day <= 12 and found[2] == "/" and market.code in _MONTH_FIRST):
            day, month = month, day
        year, text = int(found[4]) % 100 + 2000 if found[4] else None, text.replace(found[0], f" {day} ")
    elif found := re.search(r"(\d{1,2}) ?月", text):
        month, text = int(found[1]), text.replace(found[0], " ")
    meanings = [
        meaning
        for token in _tokens().findall(
            text.replace("week-end", "weekend").replace("fin de semana", "weekend")
        )
        for meaning in ([token] if token[-1].isdigit() else _vocabulary()[token])
    ]
    numbers = [int(meaning) for meaning in meanings if meaning.isdigit()]
    months = [int(meaning[1:]) for meaning in meanings if re.fullmatch(r"m\d+", meaning)]
    years = [number for number in numbers if number >= 2000]
    if len(months) + bool(month) > 1 or len(numbers) - len(years) > 1 or not meanings + [month] * bool(month):
        raise ValueError(text)
    return _Phrase(
        frozenset(meanings),
        tuple(number for number in numbers if number not in years),
        next(iter(months), month),
        next(iter(years), year),
    )


def _months_on(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _span(phrase: _Phrase, today: date, since: date | None, looking_back: bool) -> tuple[date, date]:
    """The first and last day of a phrase. `since` is the start that it is counted from, if there is one."""
    first, last = _whole_span(phrase, today, since, looking_back)
    return (
        (last, last)
        if "end" in phrase.words
        else (first, first)
        if "start" in phrase.words
        else (first, last)
    )


def _whole_span(phrase: _Phrase, today: date, since: date | None, looking_back: bool) -> tuple[date, date]:
    anchor, shift = since or today, ("next" in phrase.words) - ("last" in phrase.words)
    unit, monday = phrase.first_of(_LENGTHS), today - timedelta(today.weekday())
    weekday = phrase.first_of(f"w{number}" for number in range(7))
    quarter = phrase.first_of(f"q{number}" for number in range(1, 5))
    if unit and phrase.month and (phrase.numbers or unit != "month"):
        raise ValueError(unit)
    if unit and (phrase.numbers or unit == "fortnight"):
        count = phrase.numbers[0] if phrase.numbers else 1
        if looking_back or shift < 0:
            return today - timedelta(count * _LENGTHS[unit]), today - _DAY
        after = _months_on(anchor, count * _MONTHS_IN[unit]) if unit in _MONTHS_IN else None
        return anchor, (after or anchor + timedelta(count * _LENGTHS[unit])) - _DAY
    if month := phrase.month or (quarter and 3 * int(quarter[1]) - 2):
        for year in (
            [phrase.year] if phrase.year else [anchor.year, anchor.year + (-1 if looking_back else 1)]
        ):
            first = date(year, int(month), phrase.numbers[0] if phrase.numbers else 1)
            last = first if phrase.numbers else _months_on(first, 3 if quarter else 1) - _DAY
            if (
                first <= today
                if looking_back
                else last >= (since or today - _JUST_PAST * bool(phrase.numbers))
            ):
                break
        return first, last
    if phrase.numbers:
        day = anchor.replace(day=1)
        day = _months_on(
            day, -(phrase.numbers[0] > anchor.day) if looking_back else phrase.numbers[0] < anchor.day
        )
        return day.replace(day=phrase.numbers[0]), day.replace(day=phrase.numbers[0])
    if weekday:
        day = monday + timedelta(7 * shift + int(weekday[1]))
        while not (shift or looking_back or "this" in phrase.words) and (day <= today or day < anchor):
            day += timedelta(7)
        day -= timedelta(7 * (looking_back and day > today))
        return day, day
    if named := phrase.first_of(_OFFSETS):
        return today + timedelta(_OFFSETS[named]), today + timedelta(_OFFSETS[named])
    if "weekend" in phrase.words or unit == "week":
        return monday + timedelta(7 * shift + 5 * (unit is None)), monday + timedelta(7 * shift + 6)
    months = _MONTHS_IN[unit or ""]
    first = _months_on(today.replace(day=1), months * shift - (today.month - 1) % months)
    return first, _months_on(first, months) - _DAY


def _plain(words: str) -> str:
    # A weekday or an article is no number, though "sept" and "una" are in some language.
    spelled = not re.search(r"\d", words) and any(
        word not in _vocabulary() for word in unaccented(words).split()
    )
    language = spelled and language_of_number(words.lower())
    text = unaccented(in_digits(words.lower(), language) if language else words)
    return re.sub(_ISO, r"\1/\2/\3", text).replace("week-end", "weekend").replace("-ci", "")


def days_of(
    draft: Draft, today: date, market: Marketplace, *, looking_back: bool = False
) -> tuple[date | None, date | None]:
    """The first and last day that a draft's dates name, each None if nothing names it."""
    first = last = None
    parts = [
        (detail, role, text)
        for wanted in (Role.FROM, Role.DURING, Role.UNTIL)
        for detail in draft.having(wanted)
        for role, text in _ends(detail)
    ]
    for index, (detail, role, text) in enumerate(parts):
        if isinstance(detail.value, date):
            start = end = detail.value
        else:
            try:
                phrase = _phrase(text, market)
                # In "10 to 20 February" the first day borrows the second's month.
                if phrase.numbers and not phrase.month and role == Role.FROM and parts[index + 1 :]:
                    phrase = replace(phrase, month=_phrase(parts[index + 1][2] or "1", market).month)
                if role == Role.FROM and phrase.numbers and phrase.first_of(_LENGTHS) and not looking_back:
                    raise ValueError(text)
                start, end = _span(phrase, today, first, looking_back)
            except KeyError, ValueError, OverflowError:
                question = f"I cannot tell which days “{detail.words}” means. What are the dates?"
                raise Doubt(question, detail) from None
        first = first if role == Role.UNTIL else first or start
        last = last if role == Role.FROM else end
    return first, last


def _ends(detail: Detail) -> list[tuple[Role, str]]:
    text = _plain(detail.words)
    ends = [end for end in _RANGE.split(text) if end]
    is_range = len(ends) == 2 and not re.fullmatch(r"\d+-(day|week|month)s?|(month|year)-end", text)
    return list(zip((Role.FROM, Role.UNTIL), ends, strict=True)) if is_range else [(detail.role, text)]


def length_in_days(detail: Detail, market: Marketplace) -> Decimal:
    """How long a stretch such as "three weeks" is, with 30 days to a month."""
    if isinstance(detail.value, Decimal):
        return detail.value
    text = _plain(detail.words)
    stated = re.search(r"\d+(?:[.,]\d+)?", text)
    try:
        unit = _phrase(text.replace(stated[0], " ") if stated else text, market).first_of(_LENGTHS)
        return Decimal(stated[0].replace(",", ".") if stated else 1) * _LENGTHS[unit or ""]
    except KeyError, ValueError:
        raise Doubt(f"How many days of stock is “{detail.words}”? Say it like “21 days”.", detail) from None
