"""Compiled code is kept on disk until any of the source that it was built from changes."""

import subprocess
import sys
from pathlib import Path

import pytest

KERNEL = """
import numba
from nvm_perception.files.kernel_cache import cached
from nvm_trial.middle import (
    doubled,
)

@cached(numba.njit)
def answer():
    return doubled()
"""
MIDDLE = """
import numba
from nvm_trial import constants as at

@numba.njit
def doubled():
    return 2 * at.VALUE
"""


def test_a_kernel_is_compiled_again_only_when_what_it_imports_changes(tmp_path):
    pytest.importorskip("numba")
    package = tmp_path / "nvm_trial"
    package.mkdir()
    for name, text in (("__init__", ""), ("kernel", KERNEL), ("middle", MIDDLE)):
        (package / f"{name}.py").write_text(text)

    def answer_and_cache_hits(value):
        (package / "constants.py").write_text(f"VALUE = {value}")
        script = "from nvm_trial.kernel import answer as a; print(a(), len(a.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path).split()

    found = [answer_and_cache_hits(value) for value in (1, 1, 2)]
    assert found == [[b"2", b"0"], [b"2", b"1"], [b"4", b"0"]]


def test_no_kernel_is_cached_by_numba_alone():
    sources = Path(__file__).parents[2].glob("*/*/**/*.py")
    caching = {path.name for path in sources if "cache=True" in path.read_text("utf-8")}
    assert caching == {"kernel_cache.py", Path(__file__).name}
