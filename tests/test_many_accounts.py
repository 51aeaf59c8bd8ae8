"""`run --all`."""

import os
import signal
from dataclasses import replace

import pytest
from distributed import Client, LocalCluster

from bidwright import Refusal
from tests.shop import Keyword, Shop, acos, read_upload
from tests.test_cli import bidwright  # noqa: F401

# Dask leaves some of its sockets to the garbage collector.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


def stock(shop, names):
    for number, name in enumerate(names):
        keywords = [
            Keyword(str(100 + n), bid=0.8 + n / 40, orders=(7 * n + 11 * number) % 70) for n in range(25)
        ]
        own = replace(shop, account=name)
        own.load(own.sheet(keywords))
        own.api().set_goals(own.goals(acos(0.2 + number / 200)))


def test_one_accounts_refusal_stops_no_other(bidwright, shop, tmp_path):  # noqa: F811
    stock(shop, ["Tea & Co", "tea/co", "../pots"])
    replace(shop, account="no sheet").load(shop.catalog())

    finished = bidwright("run", "--all", "--out", "sheets")

    assert finished.status == 4
    assert "3 of 4 accounts ran" in finished.out
    assert "no sheet: This account has no bulk sheet" in finished.out
    sheets = sorted((tmp_path / "sheets").iterdir())
    assert [path.name for path in sheets] == ["Tea-Co (1).xlsx", "pots.xlsx", "tea-co (2).xlsx"]
    assert all(read_upload(path) for path in sheets)


def test_options_that_suit_one_account_are_refused(bidwright, shop):  # noqa: F811
    stock(shop, ["only"])
    for options in (
        ["--all", "--max-acos", "30%"],
        ["--all", "--account", "only"],
        ["--all", "--out", "a.xlsx"],
        ["--all", "--workers", 0],
        ["--workers", 2],
    ):
        assert bidwright("run", *options).status == 2
    with pytest.raises(Refusal, match="No scheduler"):
        shop.api().run_all(scheduler="nonsense://")
    assert shop.sql("SELECT count(*) FROM runs") == [(0,)]


@pytest.mark.parametrize("shop", ["postgresql"], indirect=True)
def test_twenty_accounts_on_workers_of_which_one_is_killed_get_the_bids_of_one_by_one(shop, tmp_path):
    names, alone = [f"account {number}" for number in range(20)], Shop(tmp_path, serial=shop.serial)
    for each in (shop, alone):
        stock(each, names)
    for name in names:
        alone.api(account=name).run(out=tmp_path / f"{name}.xlsx")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}

    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        workers, seen = client.run(os.getpid), []

        def kill_a_busy_worker(outcome):
            seen.append(outcome.account)
            if len(seen) == 5:
                busy = next(address for address, tasks in client.processing().items() if tasks)
                os.kill(workers[busy], signal.SIGKILL)

        batch = shop.api().run_all(
            out=tmp_path / "all", scheduler=cluster.scheduler_address, progress=kill_a_busy_worker
        )
        assert not set(workers) <= set(client.scheduler_info()["workers"])

    assert (batch.done, batch.exceptions) == (20, [])
    for each in batch.accounts:
        assert read_upload(each.report.upload) == read_upload(tmp_path / f"{each.account}.xlsx") != []
