"""A store written by each schema version opens whole, and can be used."""

import gzip
from pathlib import Path

import pytest

from storage.database import MIGRATIONS
from tests.scripted import Talk
from tests.shop import TODAY


@pytest.mark.parametrize("schema", sorted(path.name[:4] for path in MIGRATIONS.glob("versions/0*.py")))
def test_a_store_of_each_schema_is_upgraded_whole_and_then_used(shop, schema):
    old = Path(__file__).parent / "stores" / f"{schema}.db.gz"
    (shop.folder / "store.db").write_bytes(gzip.decompress(old.read_bytes()))
    tables = [name for (name,) in shop.sql("SELECT name FROM sqlite_master WHERE type = 'table'")]
    before = {name: shop.sql(f"SELECT * FROM {name}") for name in tables}
    assert before.pop("alembic_version") == [(schema,)]

    talk = Talk(today=TODAY)

    assert {name: shop.sql(f"SELECT * FROM {name}") for name in before} == before
    runs = [run.run for run in talk.api.runs().runs]
    assert all(talk.api.replay(run).identical and talk.api.audit(run).runs == [run] for run in runs)
    goals = talk("15 a day => budget; amount 15; daily").goals
    assert [goal.get("said") for goal in goals] == ["keep it under 25", None, "15 a day"]
    assert talk.api.run(out=shop.path("upload.xlsx")).run == max(runs) + 1
