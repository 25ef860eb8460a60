import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from llmmob_tui.cli.main import main
from tests.support import SAMPLES, SHARED, Result

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=5000
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test touches the cache, the notes or the theme of whoever runs it."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    for kind in ("CACHE", "DATA", "CONFIG"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def llmmob(capsys):
    def call(*words):
        status = main([str(word) for word in words])
        return Result(status, *capsys.readouterr())

    return call


@pytest.fixture
def samples(tmp_path) -> Path:
    """A copy of sample_results/ that a test may change."""
    return shutil.copytree(SAMPLES, tmp_path / "sample_results")


@pytest.fixture(scope="session")
def expected():
    if not SHARED.is_dir():
        pytest.skip("the reference data is absent; LLMMOB_REFERENCE_DATA names its folder")
    return json.loads((SHARED / "expected.json").read_text())
