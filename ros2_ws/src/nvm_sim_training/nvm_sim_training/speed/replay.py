"""`nvm replay` on a recorded walk at 424x240 and 30 Hz, and on one ten times as long."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from nvm_sim_training.nodes.rig import RECORDER, Rig


def _replay(bag: Path) -> tuple[float, float]:
    """The whole command's seconds, and its peak memory in MB."""
    command = [
        sys.executable,
        "-m",
        "nvm_control.cli",
        "replay",
        str(bag),
        "--out",
        f"{bag}-report",
    ]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"the replay of {bag} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def replay_figures(seconds: float, policy: str = "") -> dict[str, float]:
    """`seconds` is the length of the longer bag."""
    with TemporaryDirectory() as folder:
        bags = {Path(folder, "short"): seconds / 10, Path(folder, "long"): seconds}
        with Rig({"terrain": "flat"}, policy) as rig:
            rig.start()
            rig.walk(0.4)
            rig.operator.turn = 0.2
            for bag, length in bags.items():
                rig.parameters[RECORDER] = {"bag": str(bag)}
                rig.start(RECORDER)
                rig.operator.wait(length)
                rig.stop(RECORDER)
        (_, short_memory), (took, memory) = map(_replay, bags)
    return {
        "times_real_time": round(seconds / took, 1),
        "memory_mb": round(memory),
        "memory_over_that_of_a_tenth": round(memory / short_memory, 2),
    }
