"""A node as a process: its priority, and its end."""

import os
import signal
import threading
import time
from pathlib import Path

_PARENT = os.getppid()  # Noted early, as loading a policy takes seconds.
_WATCH_PERIOD = 0.05  # s


def ask_for_real_time(priority: int) -> bool:
    """For all of this process's threads, since any of them may hold the interpreter's lock.

    Says whether the system granted it.
    """
    scheduling = os.SCHED_RR, os.sched_param(priority)
    try:
        for thread in Path("/proc/self/task").iterdir():
            os.sched_setscheduler(int(thread.name), *scheduling)
    except OSError:
        return False
    return True


def watch_parent() -> None:
    """Send ourselves SIGTERM once the parent is gone, unless we were started by `nohup`.

    The kernel's own signal follows the parent's thread, which may end long before its process.
    """

    def watch() -> None:
        while os.getppid() == _PARENT:
            time.sleep(_WATCH_PERIOD)
        os.kill(os.getpid(), signal.SIGTERM)

    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        threading.Thread(target=watch, daemon=True).start()
