"""The number that the model pointed at, read from the user's own message with its sign and unit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from ad_account.marketplaces import MARKETPLACES, Marketplace
from ad_account.wording import percent
from planner.drafts import Detail, Doubt
from planner.reading import Role
from planner.text import in_digits, language_of_number, places

_DOLLARS = ("USD", "CAD", "AUD", "SGD", "MXN")
_CURRENCIES = {
    name: codes
    for names, codes in [
        *((market.currency.lower(), (market.currency,)) for market in MARKETPLACES.values()),
        ("$ dollar dollars buck bucks dólar dólares dolares dollari ドル 刀", _DOLLARS),
        ("us$ 美元 美金", ("USD",)),
        ("c$ ca$", ("CAD",)),
        ("a$ au$", ("AUD",)),
        ("r$ reais", ("BRL",)),
        ("€ euro euros 欧元 ユーロ", ("EUR",)),
        ("£ pound pounds quid pfund p pence 英镑", ("GBP",)),
        ("¥ yen 円 日元", ("JPY",)),
        ("₹ rs rupee rupees", ("INR",)),
        ("peso pesos", ("MXN",)),
        ("kr kronor", ("SEK",)),
        ("zł zloty", ("PLN",)),
        ("₺ lira", ("TRY",)),
        ("chf rmb cny yuan 元 人民币", ()),
    ]
    for name in names.split()
    if name != "try"  # Far more often the English verb.
}
_CENTS = "c ct cts cent cents ¢ céntimos centimos centavos centimes centesimi 美分 セント p pence".split()
_PERCENT = ["%", "pct", "percent", "per cent", "prozent", "por ciento", "pour cent", "per cento", "por cento"]
_TIMES = ["x", "×", "times", "倍", ":1", "to 1"]
_MULTIPLES = {"k": 1000, "grand": 1000, "thousand": 1000, "mil": 1000, "tsd": 1000, "千": 1000, "万": 10_000}
_MULTIPLES |= {"million": 1_000_000}
_IDIOMS = {
    r"\b(?:a|1) (dollar|buck|euro|pound) (?:and )?(\d\d)\b(?: cents)?": r"1.\2 \1",
    r"\b(\d+) (dollar|buck|euro|pound)s and (\d\d) cents": r"\1.\3 \2",
    r"\ba (dollar|buck|euro|pound|grand)\b": r"1 \1",
    r" (?:por|pour|per) 100\b": "%",
    r"\bhalf\b": "50%",
    r"\b(?:a|1) (?:third|3rd)\b": "33.33%",
    r"\b(?:a|1) quarter\b": "25%",
    r"\b(?:a|1) (?:fifth|5th)\b": "20%",
}


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_NUMERAL = re.compile(r"\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+")
_BEFORE = re.compile(rf"(?<![a-z\d])(?P<sign>[-−])?(?:(?P<currency>{_any_of(_CURRENCIES)}) ?)?$")
_AFTER = re.compile(
    rf"(?: ?(?P<multiple>{_any_of(_MULTIPLES)})(?![a-z]))?"
    # In "300 p/w" the p is "per", and not pence.
    r"(?:(?! p\b|p[/.]\w) ?"
    rf"(?P<unit>{_any_of([*_CURRENCIES, *_CENTS, *_PERCENT, *_TIMES])})(?![a-z\d]))?"
    rf"(?: (?P<code>{_any_of(name for name in _CURRENCIES if len(name) == 3)})(?![a-z]| ?\d))?"
)
# Bare numbers up to these are as likely to be a ROAS as an ACOS: when called an ACOS, and when not.
_LOWEST_NAMED_ACOS, _HIGHEST_LIKELY_ROAS = 5, 10
_HIGHEST_LIKELY_ACOS, _LOWEST_LIKELY_ACOS = Decimal(3), Decimal("0.045")


@dataclass(frozen=True)
class _Figure:
    value: Decimal
    unit: Literal["percent", "times", "money"] | None
    currencies: tuple[str, ...]
    negative: bool
    pointed_whole: bool


def _figures(detail: Detail, *, is_money: bool) -> list[_Figure]:
    """A reading of the number for each place where the detail's words stand, the likeliest first."""
    words, message = detail.words.lower(), detail.message.lower()
    if not _NUMERAL.search(words):
        language = language_of_number(words) or "en"
        words, message = (_without_idioms(in_digits(text, language)) for text in (words, message))
    numerals = list(_NUMERAL.finditer(re.sub(r"(?<=\d) ?(:|to) ?1$", "", words)))
    if len(numerals) > 1:
        raise Doubt(f"“{detail.words}” holds more than one number. Which one is the limit?", detail)
    figures = [
        _figure(message, start + numeral.start(), start + numeral.end(), end, is_money)
        for start, end in places(words, message)
        for numeral in numerals
    ]
    if not figures:
        raise Doubt("I could not read the number. Would you write it in digits?", detail)
    return sorted(figures, key=lambda figure: not figure.pointed_whole)


def _without_idioms(text: str) -> str:
    for idiom, plain in _IDIOMS.items():
        text = re.sub(idiom, plain, text)
    return text


def _figure(message: str, start: int, end: int, pointer_end: int, is_money: bool) -> _Figure:
    before, after = _BEFORE.search(message[:start]), _AFTER.match(message, end)
    assert after is not None  # Every part of it is optional.
    unit, prefix = after["unit"], before and before["currency"]
    value = _value(message[start:end], grouped=is_money and not after["multiple"])
    value *= _MULTIPLES.get(after["multiple"], 1)
    currencies = tuple(name for name in (prefix, unit, after["code"]) if name and name in _CURRENCIES)
    is_paid = bool(currencies) or unit in _CENTS
    return _Figure(
        value / 100 if unit in _CENTS else value,
        "percent" if unit in _PERCENT else "times" if unit in _TIMES else "money" if is_paid else None,
        currencies,
        negative=bool(before and before["sign"]),
        pointed_whole=after.end() <= pointer_end,
    )


def _value(numeral: str, *, grouped: bool) -> Decimal:
    """Money has no third decimal, so in an amount 1.500 is fifteen hundred, as 1,500 is anywhere."""
    *head, last = re.split(r"([.,])", re.sub("[ ']", "", numeral))
    whole = "".join(head[::2])
    in_thousands = len(last) == 3 and whole.strip("0") and len(set(head[1::2])) == 1
    if not head or (in_thousands and (grouped or head[-1] == ",")):
        return Decimal(whole + last)
    return Decimal(f"{whole}.{last}")


def _fitting(detail: Detail, wanted: str, *units: str | None) -> _Figure:
    figures = _figures(detail, is_money=wanted != "a percentage" and "times" not in units)
    fitting = next((figure for figure in figures if figure.unit in units), None)
    if fitting is None or (fitting.negative and detail.role not in (Role.DOWN, Role.UP, Role.MARGIN)):
        raise Doubt(f"I need {wanted} here, and “{detail.words}” is not one. What should it be?", detail)
    return fitting


def money(detail: Detail, market: Marketplace) -> Decimal:
    if isinstance(detail.value, Decimal):
        return detail.value
    figure = _fitting(detail, "an amount of money", "money", None)
    if any(market.currency not in _CURRENCIES[name] for name in figure.currencies):
        raise Doubt(
            f"This account is billed in {market.currency}, and I do not convert currencies. "
            f"What is the amount in {market.currency}?",
            detail,
        )
    return figure.value


def whole_number(detail: Detail) -> Decimal:
    return detail.value if isinstance(detail.value, Decimal) else _fitting(detail, "a count", None).value


def fraction(detail: Detail) -> Decimal:
    """A bare 30 is 30%, and so are 0.3 and 30 cents in the dollar."""
    if isinstance(detail.value, Decimal):
        return detail.value
    in_the_dollar = ["money"] if detail.role == Role.ACOS else []
    figure = _fitting(detail, "a percentage", "percent", None, *in_the_dollar)
    if figure.unit == "money" and figure.value >= 1:
        raise Doubt(f"An ACOS is a percentage, and “{detail.words}” is money. What should it be?", detail)
    share = figure.value / 100 if figure.unit == "percent" or figure.value >= 1 else figure.value
    return -share if figure.negative and detail.role == Role.MARGIN else share


def acos(detail: Detail) -> Decimal:
    """The ACOS ceiling that an ACOS, a ROAS or an unnamed number asks for."""
    if isinstance(detail.value, Decimal):
        return detail.value
    figure = _figures(detail, is_money=False)[0]
    as_roas = detail.role == Role.ROAS or (detail.role == Role.AMOUNT and figure.unit == "times")
    if figure.value <= 0:
        raise Doubt("No bid that buys a click could meet that. What should the limit be?", detail)
    ratio = figure.value / 100 if figure.unit == "percent" else figure.value
    readings = {
        f"an ACOS of at most {percent(ratio if ratio < 1 or figure.unit else ratio / 100)}": (
            ratio if ratio < 1 or figure.unit else ratio / 100
        ),
        f"a ROAS of at least {ratio.normalize():f} (ACOS {percent(1 / ratio)})": round(1 / ratio, 4),
    }
    if as_roas:
        ceiling = round(1 / ratio, 4)
        in_doubt = ratio < 1 or ceiling < _LOWEST_LIKELY_ACOS
    else:
        unsure_up_to = _LOWEST_NAMED_ACOS if detail.role == Role.ACOS else _HIGHEST_LIKELY_ROAS
        in_doubt = figure.unit == "times" or (figure.unit is None and 1 <= figure.value < unsure_up_to)
        ceiling = ratio if in_doubt else fraction(replace(detail, role=Role.ACOS))
    if in_doubt or ceiling > _HIGHEST_LIKELY_ACOS:
        options = ((label, detail.meaning(value)) for label, value in readings.items())
        raise Doubt(f"“{detail.words}” is an unusual figure for that. Which do you mean?", detail, options)
    return ceiling
