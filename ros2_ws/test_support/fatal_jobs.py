"""Jobs for a worker, which must be able to import them."""

import os
import signal


def die_once(marker):
    """As under the kernel's out-of-memory killer."""
    if not marker.exists():
        marker.touch()
        die(marker)
    return marker.name


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)
