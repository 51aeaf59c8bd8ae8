"""Real exports, which live outside the repository. Nothing from them is quoted here."""

import csv
from datetime import timedelta

import fastexcel
import pytest

from bidwright import Refusal
from tests.shop import SHEET, acos, warned


def sheets(real_exports):
    return sorted((real_exports / "us-bulk").glob("bulk-*.xlsx"))


def rows_of(path, sheet, **options):
    return fastexcel.read_excel(path).load_sheet(sheet, dtypes="string", **options).to_polars()


def day_after(shop, sheet):
    return shop.api(account=sheet.name).import_files(sheet, marketplace="US").files[0].end + timedelta(1)


def test_imported_totals_equal_the_control_totals(shop, real_exports):
    with (real_exports / "totals.csv").open(encoding="utf-8") as file:
        controls = [row for row in csv.DictReader(file) if row["sales"]]
    assert len(controls) == 12
    for control in controls:
        market = {"us-bulk": "US", "de": "DE"}.get(control["file"].split("/")[0])
        (found,) = (
            shop.api(account=control["file"])
            .import_files(real_exports / control["file"], marketplace=market)
            .files
        )
        for name in ("clicks", "spend", "sales", "orders"):
            assert getattr(found, name) == (
                pytest.approx(float(control[name]), abs=0.005) if control[name] else None
            )
        assert found.kind == "bulk_sheet" or found.rows == int(control["rows"])


def test_the_blank_template_and_an_unofficial_layout_are_refused(shop, real_exports):
    for pattern in ("*/*Template.xlsx", "*/history.csv"):
        with pytest.raises(Refusal):
            shop.load(next(real_exports.glob(pattern)))


def test_one_accounts_reports_import_together_without_a_bulk_sheet(shop, real_exports):
    for folder, market, window in [("in-vendor", "IN", 14), ("de", "DE", 7)]:
        files = sorted((real_exports / folder).iterdir())
        report = shop.api(account=folder).import_files(*files)
        assert (report.marketplace, len({file.kind for file in report.files})) == (market, len(files))
        assert not any(file.new for file in shop.api(account=folder).import_files(*files).files)
        windows = (
            "SELECT DISTINCT facts ->> 'attribution_days' FROM imports WHERE facts LIKE "
            "'%attribution%' AND account_id = (SELECT max(id) FROM accounts)"
        )
        assert shop.sql(windows) == [(window,)]


@pytest.mark.parametrize("which", [[0], [1], [0, 1]])
def test_the_upload_sheet_meets_amazons_config_and_the_advice_is_sane(shop, real_exports, which):
    for sheet in (sheets(real_exports)[index] for index in which):
        today = day_after(shop, sheet)
        shop.account = "main"
        report = shop.run(
            sheet, goals=[acos(0.4), {"kind": "pause", "scope": {"match_types": ["auto"]}}], today=today
        )

    config = {
        row[0]: [cell for cell in row[1:] if cell] for row in rows_of(sheet, "Config", header_row=None).rows()
    }
    template = rows_of(next((real_exports / "us-bulk").glob("*Template.xlsx")), SHEET).columns
    source = {
        row["Keyword ID"] or row["Product Targeting ID"]: row for row in rows_of(sheet, SHEET).to_dicts()
    }
    assert len(shop.bids) == len(shop.rows) == report.changed > 0
    for row in shop.rows:
        lists = f"SponsoredProductsUpdate{row['Entity'].replace(' ', '')}"
        filled = {name.lower() for name, cell in row.items() if cell is not None}
        assert row.keys() <= set(template)
        assert {name.lower() for name in config[f"{lists}RequiredHeaders"]} <= filled
        for name, allowed in [
            ("Product", "ProductNames"),
            ("Entity", "EntityNames"),
            ("Operation", "OperationNames"),
        ]:
            assert row[name] in config[f"SponsoredProducts{allowed}"]
        assert row["State"] in config[f"{lists}States"]

        was = source[row["Keyword ID"] or row["Product Targeting ID"]]
        assert [row[name] for name in ("Entity", "Campaign ID", "Ad Group ID")] == [
            was[name] for name in ("Entity", "Campaign ID", "Ad Group ID")
        ]
        assert row["Bid"] == round(row["Bid"], 2)
        if row["State"] == "enabled":
            assert was["Campaign State (Informational only)"] == "enabled"
            assert 0.75 <= round(row["Bid"] / float(was["Bid"]), 6) <= 1.25
            assert float(was["Bid"]) > 0.2, "token bids are parked"

    assert report.cut > 10 * report.raised
    assert report.forecast.spend.mid < report.current.spend.mid
    # The campaigns are far younger than the sheet's period.
    assert report.current.spend.mid > 2 * report.files[0].spend / 61
    assert not warned(report, "partial")
    assert shop.api(today).replay(report.run).identical
