import os
import shutil
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import make_url

from bidwright import Bidwright
from tests.loopback import keep_to_loopback
from tests.scripted import PETS, PETS_TODAY, Talk
from tests.shop import Shop

if "PYTEST_XDIST_WORKER" in os.environ:
    # The workers fill the cores between them, and more threads would only fight.
    os.environ.update(OMP_NUM_THREADS="1", POLARS_MAX_THREADS="1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

REAL_EXPORTS = Path(__file__).parents[2] / "shared" / "real-exports"


@pytest.fixture(autouse=True)
def _private_settings(monkeypatch, tmp_path):
    """No test may touch the user's store or provider. BIDWRIGHT_DEVICE is left alone, to test on a GPU."""
    monkeypatch.setenv("BIDWRIGHT_DB", f"sqlite:///{tmp_path / 'store.db'}")
    for name in ("BIDWRIGHT_TODAY", "BIDWRIGHT_MODEL", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("BIDWRIGHT_DEVICE", os.environ.get("BIDWRIGHT_DEVICE", "cpu"))


@pytest.fixture(autouse=True)
def _no_real_host(request, monkeypatch):
    """Nothing a test starts has credentials for Amazon, and only a model's download may leave loopback."""
    for name in [name for name in os.environ if name.upper().startswith("AMAZON_")]:
        monkeypatch.delenv(name)
    if not request.node.get_closest_marker("model"):
        keep_to_loopback(monkeypatch)


@pytest.fixture
def shop(request, tmp_path, monkeypatch):
    """On SQLite, or with the parameter "postgresql" in a new database on the tests' server."""
    if getattr(request, "param", "sqlite") == "sqlite":
        yield Shop(tmp_path)
        return
    if not (server := os.environ.get("BIDWRIGHT_TEST_POSTGRESQL")):
        pytest.skip("BIDWRIGHT_TEST_POSTGRESQL names no server")
    name = f"test_{uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        monkeypatch.setenv("BIDWRIGHT_DB", url := make_url(server).set(database=name).render_as_string(False))
        yield Shop(tmp_path, server=url)
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def _pet_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("pets") / "store.db"
    bidwright = Bidwright(f"sqlite:///{path}", today=PETS_TODAY)
    bidwright.import_files(*PETS.glob("bulk*"), PETS / "catalog.csv", marketplace="US")
    bidwright.set_goals(PETS / "goals.yaml")
    return path


@pytest.fixture
def pets(_pet_store, tmp_path, monkeypatch):
    """A scripted conversation about the pet shop, whose store is also the command line's."""
    shutil.copy(_pet_store, tmp_path / "store.db")
    monkeypatch.setenv("BIDWRIGHT_TODAY", PETS_TODAY)
    return Talk()


@pytest.fixture
def real_exports():
    if not REAL_EXPORTS.is_dir():
        pytest.skip("real Amazon exports are not part of the repository")
    return REAL_EXPORTS
