import os
import shutil
import sys
import warnings
from collections import namedtuple
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = Path(os.environ.get("REJOINDER_DATA_DIR") or SHARED / "data")
REFERENCE = Path(os.environ.get("REJOINDER_REFERENCE_DIR") or SHARED / "reference")

pytest_plugins = ["brief_training", "serving"]

Finished = namedtuple("Finished", "code out err")

if "PYTEST_XDIST_WORKER" in os.environ:
    # Workers that each took every core would spend their time waiting for one another.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def require(available, reason):
    """Skip what this machine cannot test, except in CI, where nothing may be skipped."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("slow")
        if "tiny_causal" in item.fixturenames or item.path.name == "test_released.py":
            item.add_marker("downloads")


@pytest.fixture(autouse=True)
def no_hub_unless_marked(request, monkeypatch):
    """A test that lacks its `downloads` marker fails, even where the model is in the Hub's cache."""
    if not request.node.get_closest_marker("downloads"):
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", os.environ["REJOINDER_CACHE_DIR"])


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep tests out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REJOINDER_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        if DATA.is_dir():
            patch.setenv("REJOINDER_DATA_DIR", str(DATA))
        yield


@pytest.fixture(scope="session")
def published_data():
    require(DATA.is_dir(), "needs the published data: set REJOINDER_DATA_DIR to a folder from `rejoinder data fetch`")
    return DATA


@pytest.fixture(scope="session")
def reference(published_data):
    require(REFERENCE.is_dir(), "needs the reference scores: set REJOINDER_REFERENCE_DIR (see CONTRIBUTING.md)")
    return REFERENCE


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    require(chromium, "needs `chromium` on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process, which spares each call the import of torch."""
    from rejoinder.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["rejoinder", *map(str, arguments)])
        capsys.readouterr()
        with warnings.catch_warnings(action="always", category=UserWarning), pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        code = stop.value.code or 0
        return Finished(1, out, f"{err}{code}\n") if isinstance(code, str) else Finished(code, out, err)

    return run


@pytest.fixture(scope="session")
def tiny_causal(tmp_path_factory):
    from tiny_models import save_tiny

    return save_tiny(tmp_path_factory.mktemp("tiny") / "causal")


@pytest.fixture
def fresh_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REJOINDER_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"
