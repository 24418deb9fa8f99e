import os
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

from fitrank.metrics import _METRICS
from fitrank.models import FAMILIES, REDUCTIONS

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of real tables and metric files."""
    if not (folder := os.environ.get("FITRANK_TEST_DATA")):
        pytest.skip("FITRANK_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def private_registries():
    """What a test registers must not outlast it."""
    with patch.dict(_METRICS), patch.dict(FAMILIES), patch.dict(REDUCTIONS):
        yield


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FITRANK_CACHE_DIR", str(tmp_path / "cache"))
