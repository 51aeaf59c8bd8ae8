"""The commands, as a shell sees them."""

import csv
import gc
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from bidwright.cli.main import main
from tests.shop import FAIR, GOOD, POOR, TODAY, acos, after, read_upload
from tests.test_suggestions import with_terms


@dataclass
class Finished:
    status: int
    out: str
    error: str

    @property
    def json(self):
        assert self.status in (0, 3), self.error
        return json.loads(self.out)


@pytest.fixture
def bidwright(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BIDWRIGHT_TODAY", str(TODAY))

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["bidwright", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        gc.enable()
        return Finished(exit.value.code, *capsys.readouterr())

    return command


def test_json_has_the_promised_fields(bidwright, shop):
    (file,) = bidwright("import", shop.sheet(), "--marketplace", "us", "--json").json["files"]
    assert [file[name] for name in ("kind", "clicks", "spend", "sales", "orders")] == [
        "bulk_sheet",
        900,
        810,
        3240,
        108,
    ]

    goals = shop.goals({"kind": "bid_limits", "max_bid": 1.1, "said": "1.10 at most"})
    run = bidwright("run", "--goals", goals, "--max-acos", "22%", "--out", "up.xlsx", "--yes", "--json").json
    assert (run["run"], run["changed"], run["rejected"]) == (1, len(read_upload("up.xlsx")), 0)
    assert [goal["status"] for goal in run["goals"]] == ["met", "met"]
    assert all(
        0 < each["low"] < each["mid"] < each["high"]
        for each in (run["forecast"]["spend"], run["forecast"]["sales"])
    )

    check = bidwright("check", shop.updates({"Keyword ID": GOOD.id, "Bid": 1.2}), "--json")
    expected = {
        "target_id": "101",
        "filter": "bid_limits",
        "goal": "Bid at most $1.10 on the whole account.",
        "said": "1.10 at most",
        "proposed": 1.2,
        "limit": 1.1,
    }
    assert check.status == 3
    for report in (check.json, bidwright("audit", "--json").json):
        assert [{name: each[name] for name in expected} for each in report["rejections"]] == [expected]
    assert bidwright("check", "up.xlsx").status == 0


def test_the_run_screen_shows_goals_forecast_changes_and_what_was_held_back(bidwright, shop):
    goals = shop.goals(
        acos(0.25), {"kind": "freeze", "scope": {"target_ids": [FAIR.id]}, "said": "hands off"}
    )
    screen = bidwright("run", shop.sheet(), "--goals", goals, "--marketplace", "US", "--out", "up.xlsx").out
    for expected in [
        "1. met  Get the most sales",
        "80% range",
        "$1.00 → $0.75  keyword 103 [exact]",
        "3 orders in 300 clicks",
        "held back by freeze: goal 2, “hands off”",
        "Wrote up.xlsx",
    ]:
        assert expected in screen
    assert len(screen.splitlines()) < 40


def test_with_nothing_to_change_the_sheet_is_just_a_header(bidwright, shop):
    assert (
        "holds just the header"
        in bidwright("run", shop.sheet(), "--marketplace", "US", "--out", "up.xlsx").out
    )
    assert read_upload("up.xlsx") == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("goals", "1. Get the most sales from the whole account with total ACOS at most 20%."),
        ("goals init", "Wrote goals.yaml"),
        ("runs", str(TODAY)),
        ("changes", "$1.00 → $0.75"),
        ("audit 1", "held back by step_limit"),
        ("explain 103", "30 days: 30,000 impressions, 300 clicks, 3 orders"),
        ("replay 1", "replays exactly"),
        ("export 1", "Wrote upload-1.xlsx"),
    ],
)
def test_each_command_has_a_screen_and_json(bidwright, shop, command, expected):
    shop.run(shop.sheet(), goals=[acos(0.2)])
    assert expected in bidwright(*command.split()).out
    Path("goals.yaml").unlink(missing_ok=True)
    assert bidwright(*command.split(), "--json").json["account"] == "default"


@pytest.mark.parametrize(
    ("command", "field"), [("goals", "goals"), ("runs", "runs"), ("audit", "rejections")]
)
def test_listings_are_empty_before_there_is_anything_to_list(bidwright, shop, command, field):
    assert "The store is empty" in bidwright(command).out
    assert bidwright(command, "--json").json[field] == []
    shop.load(shop.catalog())
    assert bidwright(command).out.startswith("No ")


def test_the_audit_narrows_by_goal_filter_target_and_date(bidwright, shop):
    shop.run(shop.sheet(), goals=[{"kind": "bid_limits", "max_bid": 1.1, "said": "Low bids"}])
    for day, keyword in [(2, GOOD), (3, POOR)]:
        shop.api(after(day)).check(shop.updates({"Keyword ID": keyword.id, "Bid": 2}))

    def found(*options):
        return sorted(
            (each["target_id"], each["filter"])
            for each in bidwright("audit", "--json", *options).json["rejections"]
        )

    assert (
        found("--goal", "1")
        == found("--goal", "low BIDS")
        == found("--filter", "bid_limits")
        == [("103", "bid_limits")]
    )
    assert found("--until", after(2), "--filter", "step_limit") == [("101", "step_limit")]
    assert len(found("--since", after(2))) == 4
    assert len(found("--since", after(2), "--target", "101")) == 2


def test_account_text_stays_text_on_screen_and_in_csv(bidwright, shop):
    nasty = POOR.but(text="=HYPERLINK(1) [/bold] '; DROP TABLE runs; --", campaign="@SUM(A1)")
    shop.run(shop.sheet([nasty]), goals=[acos(0.2), {"kind": "freeze", "said": "\x1b[2J+1"}])
    screen = bidwright("audit", "--csv", "audit.csv").out
    assert nasty.text in screen
    assert "\x1b" not in screen
    with Path("audit.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["target"], row["campaign"], row["target_id"]) == (
        f"'{nasty.text} [exact]",
        "'@SUM(A1)",
        POOR.id,
    )
    assert float(row["spend"]) < 0


@pytest.mark.parametrize("damage", ["empty", "cut short", "binary", "missing", "folder"])
def test_a_damaged_file_exits_2_and_stores_nothing(bidwright, shop, damage):
    good, bad = shop.sheet(), shop.sheet(end=after(-7))
    content = {"empty": b"", "cut short": bad.read_bytes()[:2000], "binary": bytes(range(256)) * 9}.get(
        damage
    )
    bad.unlink()
    if content is not None:
        bad.write_bytes(content)
    elif damage == "folder":
        bad.mkdir()
    finished = bidwright("run", good, bad, "--marketplace", "US", "--json")
    assert (finished.status, finished.out) == (2, "")
    assert bad.name in finished.error
    assert shop.is_empty()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run --max-acos 30", "ambiguous"),
        ("run --today yesterday", "--today"),
        ("run --marketplace Mars", "not an Amazon marketplace"),
        ("run --period 2026-03-15:2026-03-01", "not a period"),
        ("run --goals nowhere.yaml", "nowhere.yaml"),
        ("explain 999", "no target 999"),
        ("replay 99999999999999999999999", "no run"),
        ("audit --filter nope", "no filter called"),
        ("audit --csv store.db", "destroy"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(bidwright, shop, command, cause):
    shop.run(shop.sheet())
    finished = bidwright(*command.split())
    assert finished.status == 2
    assert cause in finished.error


@pytest.mark.parametrize(
    ("module", "unneeded"),
    [
        ("bidwright.cli.main", {"torch", "polars", "sqlalchemy", "pydantic"}),
        ("bidwright.web.server", {"torch", "langchain_core", "alembic", "altair", "distributed"}),
        ("bidwright.chatting", {"torch", "transformers", "openai"}),
    ],
)
def test_starting_loads_nothing_heavy_before_it_is_needed(module, unneeded):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert module in loaded
    assert not unneeded.intersection(loaded)


@pytest.mark.skipif(os.name == "nt", reason="the commands are printed for a POSIX shell")
def test_the_demo_keeps_its_own_store_and_prints_commands_that_work(bidwright, shop, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    assert "rejected by protect" in bidwright("demo", "--folder", "my demo").out
    demo = bidwright("demo", "--folder", "my demo", "--json").json
    assert shop.is_empty()
    assert (demo["run"]["run"], demo["run"]["rejected"]) == (1, 0)
    assert {"bid_limits", "protect", "stock_guard", "out_of_stock"} <= {
        each["filter"] for each in demo["check"]["rejections"]
    }
    assert demo["check"]["rejected"] < demo["check"]["checked"]
    monkeypatch.delenv("BIDWRIGHT_TODAY")
    for command in demo["commands"]:
        assert subprocess.run(command, shell=True, capture_output=True, check=False).returncode == 0


def test_the_demo_does_not_write_into_someone_elses_folder(bidwright, shop):
    mine = shop.text("my own goals", "goals.yaml")
    assert bidwright("demo", "--folder", mine.parent).status == 2
    assert mine.read_text() == "my own goals"


def test_report_writes_one_page_and_audit_shows_edits(bidwright, shop):
    assert bidwright("report").status == 2
    shop.run(shop.sheet(), goals=[acos(0.4)])
    shop.api().strike(1, GOOD.id)
    assert bidwright("report", "--json").json["file"] == "report.html"
    assert "1 change struck out" in Path("report.html").read_text()
    assert "strike out the change" in bidwright("audit").out
    assert bidwright("report", "--out", "store.db").status == 2


def test_the_week_from_suggestions_to_undo(bidwright, shop, monkeypatch):
    with_terms(shop)
    assert "Negate “free mug”" in bidwright("run").out
    assert "Stopped by brand_term" in bidwright("audit").out
    assert "--include negatives" in bidwright("suggestions").out
    assert "with 1 suggestion" in bidwright("export", 2, "--include", "negatives").out
    assert "awaiting a new bulk sheet" in bidwright("follow-up").out
    undone = bidwright("undo", 2)
    assert (undone.status, "Not reversed" in undone.out, Path("undo-2.xlsx").exists()) == (4, True, True)
    assert "2026-03-01 to 2026-03-02" in bidwright("leave-out", "2026-03-01:2026-03-02").out
    assert "will not read" in bidwright("withdraw", 2).out
    assert "withdrawn" in bidwright("imports").out

    monkeypatch.setenv("BIDWRIGHT_ALIASES", str(shop.text("headers: {Price: Prix}", "french.yaml")))
    assert (
        bidwright("import", shop.text("sku,Prix\nMUGS,30\n"), "--json").json["files"][0]["kind"] == "catalog"
    )
