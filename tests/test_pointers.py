"""Numbers, dates and names, from the words that a model points at."""

from datetime import date
from decimal import Decimal

import pytest

from ad_account.marketplaces import MARKETPLACES
from planner import figures, notation
from planner.dates import days_of, length_in_days
from planner.drafts import Detail, Doubt, draft_of
from planner.reading import Role
from planner.text import places, tidy
from planner.training.examples import read_phrases

US, DE, UK = (MARKETPLACES[code] for code in ("US", "DE", "UK"))
MONDAY = date(2027, 1, 4)


def pointing(role, marked):
    """The words in brackets are the ones pointed at."""
    before, words, after = marked.replace("]", "[").split("[")
    return Detail(role, words, before + words + after)


@pytest.mark.parametrize(
    ("marked", "market", "amount"),
    [
        ("[$1,200] a week", US, "1200"),
        ("[5]k a month", US, "5000"),
        ("[2.5k]", US, "2500"),
        ("min [75] cents", US, "0.75"),
        ("floor [.40]", US, "0.40"),
        ("[a dollar fifty] tops", US, "1.50"),
        ("[two hundred dollars]", US, "200"),
        ("50 cents max and [50] a day", US, "50"),
        ("50% acos, $[50] daily", US, "50"),
        ("[1.500 €] im Monat", DE, "1500"),
        ("[1.234,50] Euro", DE, "1234.50"),
        ("[0,85]", DE, "0.85"),
        ("[40p]", UK, "0.40"),
        ("[£350] p/w", UK, "350"),
    ],
)
def test_money_is_read_with_the_unit_beside_it(marked, market, amount):
    assert figures.money(pointing(Role.AMOUNT, marked), market) == Decimal(amount)


@pytest.mark.parametrize(
    ("marked", "asks"),
    [
        ("cap at £[1.20]", "billed in USD"),
        ("[250] euros a day", "billed in USD"),
        ("[$250] CAD", "billed in USD"),
        ("[20]% a day", "amount of money"),
        ("[200-300] a day", "more than one number"),
        ("1[25] a day", "in digits"),
        ("twenty [five]", "in digits"),
        ("[plenty]", "in digits"),
    ],
)
def test_money_that_is_not_plainly_this_accounts_is_asked_about(marked, asks):
    with pytest.raises(Doubt, match=asks):
        figures.money(pointing(Role.AMOUNT, marked), US)


@pytest.mark.parametrize(
    ("role", "marked", "ceiling"),
    [
        (Role.ACOS, "acos [30]", "0.30"),
        (Role.ACOS, "acos [0.3]", "0.30"),
        (Role.ACOS, "[27,5 %]", "0.275"),
        (Role.ACOS, "[120%]", "1.2"),
        (Role.ACOS, "[treinta por ciento]", "0.30"),
        (Role.ACOS, "under [a quarter] of sales", "0.25"),
        (Role.ROAS, "[3]x", "0.3333"),
        (Role.ROAS, "[4:1]", "0.25"),
        (Role.ROAS, "roas [500%]", "0.2"),
        (Role.ROAS, "[$4] back", "0.25"),
        (Role.AMOUNT, "[4x]", "0.25"),
        (Role.AMOUNT, "[25]", "0.25"),
    ],
)
def test_code_turns_each_spelling_into_an_acos(role, marked, ceiling):
    assert figures.acos(pointing(role, marked)) == Decimal(ceiling)


@pytest.mark.parametrize(
    ("role", "marked"),
    [
        (Role.ROAS, "[0.25]"),
        (Role.ROAS, "[30%]"),
        (Role.ROAS, "[30]"),
        (Role.ACOS, "[3]"),
        (Role.ACOS, "[2800%]"),
        (Role.ACOS, "[0]"),
        (Role.ACOS, "-[20]%"),
        (Role.ACOS, "[$30]"),
        (Role.AMOUNT, "[6]"),
    ],
)
def test_a_figure_that_may_be_another_measure_is_asked_about(role, marked):
    with pytest.raises(Doubt):
        figures.acos(pointing(role, marked))


def days(marks, market=US, **options):
    request = notation.parse(f"freeze; {marks}").requests[0]
    first, last = days_of(draft_of(request, marks), MONDAY, market, **options)
    return f"{first or ''}:{last or ''}".replace("2027-", "")


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ("until friday", ":01-08"),
        ("from monday", "01-11:"),
        ("until next friday", ":01-15"),
        ("until 15th", ":01-15"),
        ("until 2nd", ":02-02"),
        ("until end of the month", ":01-31"),
        ("until 31.01.", ":01-31"),
        ("until 2/3", ":02-03"),
        ("until 12. März", ":03-12"),
        ("until 2月3日", ":02-03"),
        ("until 2027-02-14", ":02-14"),
        ("during 10 days", "01-04:01-13"),
        ("during two weeks", "01-04:01-17"),
        ("during next week", "01-11:01-17"),
        ("during weekend", "01-09:01-10"),
        ("during feb", "02-01:02-28"),
        ("during Q2", "04-01:06-30"),
        ("during jan 21", "01-21:01-21"),
        ("during feb 10-15", "02-10:02-15"),
        ("during 10-15 Feb", "02-10:02-15"),
        ("from dec 23; until jan 2", "12-23:2028-01-02"),
        ("from next monday; during 2 weeks", "01-11:01-24"),
        ("from saturday; until tuesday", "01-09:01-12"),
    ],
)
def test_dates_are_resolved_against_today(marks, expected):
    assert days(marks) == expected


def test_the_marketplace_says_whether_day_or_month_comes_first():
    assert days("until 2/3", UK) == ":03-02"


def test_a_question_looks_back():
    assert days("during last week", looking_back=True) == "2026-12-28:01-03"
    assert days("during november", looking_back=True) == "2026-11-01:2026-11-30"


@pytest.mark.parametrize(
    "words", ["black friday", "prime day", "restock", "feb 30", "first week of feb", "99999 years"]
)
def test_a_date_that_is_not_understood_is_never_guessed(words):
    with pytest.raises(Doubt, match="which days"):
        days(f"until {words}")


@pytest.mark.parametrize(
    ("words", "length"), [("3 wks", 21), ("a month", 30), ("1.5 weeks", 10.5), ("14天", 14)]
)
def test_cover_is_counted_in_days(words, length):
    assert length_in_days(Detail(Role.COVER, words), US) == length


def test_a_pointer_cannot_cut_a_word_or_a_number():
    assert places("25", "125 or 25.5 or 25%") == [(15, 17)]
    assert places("mat", "automatic") == []
    assert tidy(" ACOS\u200b　３０％\n") == "ACOS 30%"


def test_every_training_phrase_points_into_its_own_message_and_survives_the_notation():
    phrases = read_phrases()
    assert len(phrases) > 5000
    for phrase in phrases:
        assert notation.parse(notation.write(phrase.reading)) == phrase.reading
        assert all((mark.words or "") in phrase.message for mark in phrase.marks), phrase.message
