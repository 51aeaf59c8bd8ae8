"""Hourly reports: each click counts once, and a part of a day is never a day."""

from datetime import date, datetime, time

import pytest

from bidwright import Refusal
from tests.shop import END, FAIR, GOOD, TODAY, acos, after, grid, hourly_rows, id_of, write_workbook

HOUR = FAIR.but(clicks=2, orders=0, cpc=1.0)


def test_an_account_without_hourly_rows_has_none(shop):
    shop.load(shop.sheet())
    hourly = shop.account_now().hourly
    assert (len(hourly.rows), hourly.through) == (0, None)


def test_whole_days_count_as_daily_rows_and_a_part_of_one_does_not(shop):
    (file,) = shop.load(shop.hourly([HOUR], [END, after(1), after(2)], until=9), today=after(2)).files
    shop.load(shop.sheet())
    account = shop.account_now(after(2))
    assert (file.kind, file.clicks) == ("hourly_report", 2 * 57)
    assert account.hourly.through == datetime.combine(after(2), time(9))
    assert account.hourly.rows.select("row", "campaign_id").unique().rows() == [(1, id_of("Main"))]
    assert account.daily.rows.sort("day").select("day", "clicks").rows() == [(END, 48), (after(1), 48)]
    assert account.data_end == after(1)


def test_a_report_that_begins_in_the_afternoon_has_no_whole_first_day(shop):
    shop.load(shop.sheet(), shop.csv([*hourly_rows(HOUR, after(-1), range(13, 24)), *hourly_rows(HOUR, END)]))
    assert shop.account_now().daily.rows["day"].to_list() == [END]


def test_a_campaigns_rows_count_only_beyond_its_targets_and_the_newest_revision_wins(shop):
    shop.load(shop.sheet(), shop.hourly([HOUR], [TODAY], until=2))
    shop.load(shop.hourly([HOUR.but(clicks=5)], [TODAY], until=4, by_target=False))
    shop.load(shop.hourly([HOUR.but(clicks=3)], [TODAY], until=3))
    account = shop.account_now()
    assert account.hourly.rows.select("hour", "row", "clicks").rows() == [
        *((hour, row, clicks) for hour in range(3) for row, clicks in [(None, 2), (1, 3)]),
        (3, None, 5),
    ]
    assert account.daily.rows.is_empty()


def test_new_hours_are_new_metrics(shop):
    shop.run(shop.sheet([GOOD, FAIR]), shop.hourly([HOUR], [TODAY], until=3), goals=[acos(0.3)])
    assert shop.run().repeats
    assert not shop.run(shop.hourly([HOUR], [TODAY], until=4)).repeats


@pytest.mark.parametrize(
    "cell", [13, "13:00:00", "1 PM", "1:00 pm", "13:00 - 14:00", time(13), "2026-03-15T20:00:00Z"]
)
def test_an_hour_is_read_however_it_is_spelt(shop, cell):
    rows = grid([hourly_rows(HOUR, END)[0] | {"Hour": cell}])
    shop.load(shop.sheet(), write_workbook(shop.path("hours.xlsx"), {"Report": rows}))
    assert shop.account_now().hourly.through == datetime.combine(END, time(14))


@pytest.mark.parametrize(
    ("hours", "message"),
    [([24], "start of an hour"), (["13:30"], "start of an hour"), ([1, 1], "already has")],
)
def test_hours_that_cannot_be_trusted_are_refused(shop, hours, message):
    with pytest.raises(Refusal, match=message):
        shop.load(shop.csv(hourly_rows(HOUR, END, hours)))


def test_the_hour_that_comes_twice_in_autumn_is_kept_twice(shop):
    assert shop.load(shop.csv(hourly_rows(HOUR, date(2025, 11, 2), [1, 1]))).files[0].clicks == 4
