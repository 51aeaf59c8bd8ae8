import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from bidwright import Bidwright
from tests.scripted import PETS, PETS_TODAY, Talk
from tests.shop import Shop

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


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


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
