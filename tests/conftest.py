import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.shop import Shop

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

REAL_EXPORTS = Path(__file__).parents[2] / "shared" / "real-exports"


@pytest.fixture(autouse=True)
def _private_settings(monkeypatch, tmp_path):
    """No test may touch the user's store. BIDWRIGHT_DEVICE is left alone, to run the suite on a GPU."""
    monkeypatch.setenv("BIDWRIGHT_DB", f"sqlite:///{tmp_path / 'store.db'}")
    monkeypatch.delenv("BIDWRIGHT_TODAY", raising=False)
    monkeypatch.setenv("BIDWRIGHT_DEVICE", os.environ.get("BIDWRIGHT_DEVICE", "cpu"))


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


@pytest.fixture
def real_exports():
    if not REAL_EXPORTS.is_dir():
        pytest.skip("real Amazon exports are not part of the repository")
    return REAL_EXPORTS
