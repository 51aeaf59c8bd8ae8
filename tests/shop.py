"""Small invented accounts, written as Amazon's files without any of the product's own writers."""

import csv
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
import psycopg
import pytest
import yaml

from bidwright import Bidwright
from intents.goals import NO_GOALS

END = date(2026, 3, 15)  # a Sunday
TODAY = END + timedelta(1)
SHEET = "Sponsored Products Campaigns"
PLACEMENTS = ("Placement Top", "Placement Rest Of Search", "Placement Product Page")
INFO = " (Informational only)"


on_both_databases = pytest.mark.parametrize("shop", ["sqlite", "postgresql"], indirect=True)


@cache
def _empty_store():
    """Copied, since migrating a new store would be a fifth of most tests' time."""
    with TemporaryDirectory() as folder:
        Bidwright(f"sqlite:///{folder}/store.db")
        return Path(folder, "store.db").read_bytes()


def after(days):
    return END + timedelta(days)


@dataclass(frozen=True)
class Keyword:
    """By default 30 days at a 30% ACOS: a 0.90 click, one order in ten, 30 an order."""

    id: str
    bid: float | None = 1.0
    clicks: int = 300
    orders: int = 30
    cpc: float = 0.9
    price: float = 30.0
    impressions: int | None = None
    text: str | None = None
    match: str | None = "Exact"  # None for a product or auto target
    state: str = "enabled"
    campaign: str = "Main"
    group: str = "mugs"

    def but(self, **changes):
        return replace(self, **changes)

    @property
    def words(self):
        return self.text or f"keyword {self.id}"

    @property
    def metrics(self):
        return {
            "Impressions": self.clicks * 100 if self.impressions is None else self.impressions,
            "Clicks": self.clicks,
            "Spend": round(self.clicks * self.cpc, 2),
            "Sales": round(self.orders * self.price, 2),
            "Orders": self.orders,
            "Units": self.orders,
        }


GOOD, FAIR, POOR = Keyword("101", orders=75), Keyword("102"), Keyword("103", orders=3)
THREE = [GOOD, FAIR, POOR]


def id_of(*names):
    return str(int.from_bytes("/".join(names).encode()) % 899_999_999_999_971 + 10**14)


def bulk_rows(keywords, campaigns=None, skus=None, ads=None, groups=None):
    """`campaigns`, `groups` and `ads` override cells. An ad group's SKU is its name in capitals.

    A campaign may also have `top`, a percentage; `placed`, the percentage, clicks and orders of the top, the
    rest and product pages; and `negatives`, each a text and a match type.
    """
    rows = []
    for campaign in dict.fromkeys(keyword.campaign for keyword in keywords):
        members = [keyword for keyword in keywords if keyword.campaign == campaign]
        cells = dict((campaigns or {}).get(campaign, {}))
        placed, negatives = cells.pop("placed", None), cells.pop("negatives", ())
        top, parent = cells.pop("top", 0), {"Campaign ID": id_of(campaign), "State": "enabled"}
        totals = {name: round(sum(each.metrics[name] for each in members), 2) for name in members[0].metrics}
        own = {
            "Campaign Name": campaign,
            "Start Date": "20250101",
            "Daily Budget": 5000,
            "Bidding Strategy": "Fixed bid",
        }
        rows.append({"Entity": "Campaign", **parent, **own, **totals, **cells})
        adjustment = {"Entity": "Bidding Adjustment", **parent, "State": ""}
        rows += [
            {
                **adjustment,
                "Placement": name,
                "Percentage": percent,
                **members[0].but(clicks=clicks, orders=orders).metrics,
            }
            for name, (percent, clicks, orders) in zip(PLACEMENTS, placed or (), strict=False)
        ] or [{**adjustment, "Placement": PLACEMENTS[0], "Percentage": top}]
        for text, match in negatives:
            own = {"Ad Group ID": id_of(campaign, members[0].group), "Keyword ID": id_of(campaign, text)}
            rows.append(
                {"Entity": "Negative Keyword", **parent, **own, "Keyword Text": text, "Match Type": match}
            )
        for group in dict.fromkeys(keyword.group for keyword in members):
            ids = {**parent, "Ad Group ID": id_of(campaign, group)}
            rows.append(
                {
                    "Entity": "Ad Group",
                    **ids,
                    "Ad Group Name": group,
                    "Ad Group Default Bid": 0.75,
                    **(groups or {}).get(group, {}),
                }
            )
            for sku in (skus or {}).get(group, [group.upper()]):
                ad = {
                    "Ad ID": id_of(campaign, group, sku),
                    "SKU": sku,
                    "ASIN" + INFO: f"B0{sku}",
                    "Eligibility Status" + INFO: "Eligible",
                }
                rows.append({"Entity": "Product Ad", **ids, **ad, **(ads or {}).get(sku, {})})
            for keyword in (each for each in members if each.group == group):
                own = {
                    "Entity": "Product Targeting",
                    "Product Targeting ID": keyword.id,
                    "Product Targeting Expression": keyword.words,
                }
                if keyword.match:
                    own = {
                        "Entity": "Keyword",
                        "Keyword ID": keyword.id,
                        "Keyword Text": keyword.words,
                        "Match Type": keyword.match,
                    }
                rows.append({**ids, **own, "State": keyword.state, "Bid": keyword.bid, **keyword.metrics})
    return [{"Product": "Sponsored Products", "Operation": "", **row} for row in rows]


def grid(rows):
    header = list(dict.fromkeys(name for row in rows for name in row))
    return [header, *([row.get(name) for name in header] for row in rows)]


def write_workbook(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(path)
    return path


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def read_upload(path):
    header, *rows = openpyxl.load_workbook(path)[SHEET].iter_rows(values_only=True)
    return [dict(zip(header, row, strict=True)) for row in rows]


def report_rows(keyword, days, currency="USD"):
    """`keyword`'s metrics on each of `days`, in the classic layout."""
    names = {
        "Sales": "7 Day Total Sales ",
        "Orders": "7 Day Total Orders (#)",
        "Units": "7 Day Total Units (#)",
    }
    target = {
        "Campaign Name": keyword.campaign,
        "Ad Group Name": keyword.group,
        "Targeting": keyword.words,
        "Match Type": (keyword.match or "-").upper(),
    }
    metrics = {names.get(name, name): value for name, value in keyword.metrics.items()}
    return [{"Date": day.isoformat(), "Currency": currency, **target, **metrics} for day in days]


def term_rows(keyword, terms, first=END - timedelta(29), last=END):
    """A summary search term report: `terms` gives each one's clicks and orders under `keyword`."""
    rows = []
    for term, (clicks, orders) in terms.items():
        (row,) = report_rows(keyword.but(clicks=clicks, orders=orders), [last])
        del row["Date"]
        rows.append({"Start Date": first, "End Date": last, **row, "Customer Search Term": term})
    return rows


def hourly_rows(keyword, day, hours=range(24), by_target=True):
    """`keyword`'s metrics in each of `hours`: as its own Unified rows, or its campaign's in the console."""
    if by_target:
        names = {"Spend": "Total cost", "Orders": "Purchases", "Units": "Units sold"}
        named = {"Date": day.isoformat(), "Campaign ID": id_of(keyword.campaign), "Target ID": keyword.id}
        metrics = {names.get(name, name): value for name, value in keyword.metrics.items()}
        return [{**named, "Hour": hour, "Budget currency": "USD", **metrics} for hour in hours]
    (row,) = report_rows(keyword, [day])
    own = {
        name: cell
        for name, cell in row.items()
        if name not in ("Date", "Ad Group Name", "Targeting", "Match Type")
    }
    return [{"Start Date": f"{day:%b %d, %Y}", "Start Time": f"{hour:02}:00", **own} for hour in hours]


def days_until(end, number):
    return [end - timedelta(back) for back in reversed(range(number))]


@dataclass
class Shop:
    """One account's files in a scratch folder, and its store there or on a PostgreSQL `server`."""

    folder: Path
    serial: count = field(default_factory=count)
    account: str | None = None
    server: str | None = None

    @property
    def url(self):
        return self.server or f"sqlite:///{self.folder / 'store.db'}"

    def api(self, today=TODAY, **options):
        if not self.server and not (store := self.folder / "store.db").exists():
            store.write_bytes(_empty_store())
        return Bidwright(self.url, today=today, **{"account": self.account} | options)

    def path(self, name):
        folder = self.folder / str(next(self.serial))
        folder.mkdir()
        return folder / name

    def sheet(self, keywords=THREE, end=END, days=30, advertiser="a1shop", extra_sheets=None, **overrides):
        name = f"bulk-{advertiser}-{end - timedelta(days - 1):%Y%m%d}-{end:%Y%m%d}.xlsx"
        return write_workbook(
            self.path(name), {SHEET: grid(bulk_rows(keywords, **overrides)), **(extra_sheets or {})}
        )

    def csv(self, rows, name="file.csv"):
        return write_csv(self.path(name), grid(rows))

    def hourly(self, keywords, days, until=24, by_target=True):
        """A report in which each keyword has its metrics every hour, up to `until` on the last day."""
        hours = {day: range(until if day == days[-1] else 24) for day in days}
        rows = [
            row for day in days for each in keywords for row in hourly_rows(each, day, hours[day], by_target)
        ]
        return self.csv(rows, "hourly.csv")

    def account_now(self, today=TODAY):
        with self.api(today)._workspace(write=False) as space:
            return space.account(NO_GOALS)

    def text(self, content, name="file.csv", encoding="utf-8"):
        path = self.path(name)
        path.write_bytes(content.encode(encoding))
        return path

    def catalog(self, **products):
        """Each product has a 40% margin and ample stock unless told otherwise."""
        usual = {"price": 30, "unit_cost": 8, "fees": 10, "stock": 900, "units_per_day": 5}
        return self.csv([{"sku": sku, **usual, **facts} for sku, facts in (products or {"MUGS": {}}).items()])

    def goals(self, *goals, **others):
        return self.text(yaml.safe_dump({**others, "goals": list(goals)}), "goals.yaml")

    def updates(self, *rows):
        usual = {
            "Product": "Sponsored Products",
            "Entity": "Keyword",
            "Operation": "Update",
            "State": "enabled",
        }
        return write_workbook(self.path("theirs.xlsx"), {SHEET: grid([usual | row for row in rows])})

    def load(self, *files, today=TODAY, **options):
        return self.api(today).import_files(*files, marketplace="US", **options)

    def run(self, *files, goals=None, today=TODAY, brand_terms=None, marketplace="US", **options):
        """Run with an upload sheet. Its rows are left in `rows` and its targets' bids in `bids`."""
        out = self.path("upload.xlsx")
        terms = {"brand_terms": brand_terms} if brand_terms else {}
        stated = None if goals is None else self.goals(*goals, **terms)
        report = self.api(today).run(*files, goals=stated, marketplace=marketplace, out=out, **options)
        self.rows = read_upload(out)
        self.bids = {
            row["Keyword ID"] or row["Product Targeting ID"]: row["Bid"]
            for row in self.rows
            if row["Keyword ID"] or row["Product Targeting ID"]
        }
        return report

    def uploaded(self, keywords):
        """The keywords as they stand once the last run's sheet is uploaded."""
        states = {row["Keyword ID"]: row["State"] for row in self.rows}
        return [
            each.but(bid=self.bids.get(each.id, each.bid), state=states.get(each.id, each.state))
            for each in keywords
        ]

    def sql(self, query):
        store = psycopg.connect(self.server) if self.server else sqlite3.connect(self.folder / "store.db")
        with closing(store), store:
            cursor = store.execute(query)
            return cursor.fetchall() if cursor.description else []

    def is_empty(self):
        return not (self.server or (self.folder / "store.db").exists()) or self.sql(
            "SELECT count(*) FROM accounts"
        ) == [(0,)]


def acos(ceiling, **fields):
    return {"kind": "efficiency", "max_acos": ceiling, **fields}


def only(*ids):
    return {"scope": {"target_ids": list(ids)}}


def warned(report, *words):
    return any(all(word in warning for word in words) for warning in report.warnings)
