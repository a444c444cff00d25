import os
from pathlib import Path

import pytest
from hypothesis import settings

from nvm_perception.discovery import discovery_variables

os.environ.update(discovery_variables("localhost"))
os.environ.setdefault("OMP_NUM_THREADS", "1")  # Many tests run several processes at once.
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def has_watchdogs(item):
    """Whether it is marked `programs.AGAIN_AFTER_A_STALL`."""
    return item.get_closest_marker("flaky") is not None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests with watchdogs go first, to one worker. The rest go by file, to share fixtures."""
    items.sort(key=has_watchdogs, reverse=True)
    for item in items:
        group = "watchdogs" if has_watchdogs(item) else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """The rest give way, so that their load trips no watchdog. Priority cannot be taken back."""
    if "PYTEST_XDIST_WORKER" in os.environ and not has_watchdogs(item):
        os.setpriority(os.PRIO_PROCESS, 0, 19)


@pytest.fixture(scope="session")
def shared_data():
    """Real recordings that cannot be redistributed with the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real recordings are not in ../shared/data")
    return folder
