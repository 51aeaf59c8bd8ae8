"""Time sync and apply against the tests' stand-in: python -m benchmarks.ads_api [TARGETS...]

Figures are processor time, less the stand-in's. It runs in this process, and its polars work is told from
ours only by when it is done, which is sound because a request is waited for.
"""

import sys
from tempfile import TemporaryDirectory
from time import process_time

import pytest

from bidwright import Bidwright
from tests.amazon import server
from tests.amazon.advertiser import Simulated


def measure(targets: int) -> str:
    advertiser = Simulated(targets=targets)
    with (
        TemporaryDirectory() as folder,
        pytest.MonkeyPatch.context() as patch,
        server.serving(patch, advertiser) as amazon,
    ):
        patch.setattr(server, "violations", lambda *_: [])
        amazon.page_size, shop = 1000, Bidwright(f"sqlite:///{folder}/store.db", today=advertiser.today)
        started = process_time() - amazon.seconds
        rows = sum(file.rows for file in shop.sync().files)
        syncing = process_time() - amazon.seconds - started
        shop.run(max_acos="28%")
        started = process_time() - amazon.seconds
        applied = shop.apply(confirm=True).applied
        applying = process_time() - amazon.seconds - started
    return (
        f"{targets:,} targets: sync {syncing:.1f} s for {rows:,} rows, apply {applying:.1f} s for {applied:,}"
    )


if __name__ == "__main__":
    for size in sys.argv[1:] or ("250", "10000"):
        print(measure(int(size)))
