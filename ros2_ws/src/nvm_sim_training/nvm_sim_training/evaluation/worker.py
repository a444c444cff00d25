"""Setting up an evaluation's worker. This runs before MuJoCo is imported, so it imports little."""

import os
import signal


def prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends the pool.
    # Loading glfw starts a process, which prints a traceback if the pool ends the worker just then.
    os.environ["MUJOCO_GL"] = "disable"
