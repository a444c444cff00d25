import os
from pathlib import Path

import pytest
from hypothesis import settings

from nvm_perception.ros.discovery import discovery_variables

os.environ.update(discovery_variables("localhost"))
os.environ.setdefault("OMP_NUM_THREADS", "1")  # Many tests run several processes at once.
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    """Real recordings that cannot be redistributed with the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real recordings are not in ../shared/data")
    return folder
