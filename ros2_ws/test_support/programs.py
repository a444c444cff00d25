"""Running the commands as users do."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

NVM = [sys.executable, "-m", "nvm_control.cli"]
ATTENTION_NAV = [sys.executable, "-m", "attention_nav.cli"]

SLOWDOWN = 2.0
# `make test` runs these alone, as other tests' load would trip their watchdogs. None is run again.
REAL_TIME = pytest.mark.flaky(reruns=0)


def in_slow_motion():
    """An environment for real-time nodes, whose clocks then run slow."""
    paths = filter(None, [str(Path(__file__).parent / "slow_clock"), os.environ.get("PYTHONPATH")])
    return os.environ | {"PYTHONPATH": ":".join(paths), "SLOW_CLOCK_FACTOR": str(SLOWDOWN)}


def run(*words, program=NVM, **options):
    command = [*program, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=900, **options)


def result_of(*words, **options):
    done = run(*words, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def error_of(*words, **options):
    done = run(*words, **options)
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    return done.stderr
