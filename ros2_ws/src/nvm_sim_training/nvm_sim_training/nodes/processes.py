"""Our nodes as child processes, in a namespace that nothing else uses."""

import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from nvm_perception.errors import InputError
from nvm_perception.files.runs import end_with_parent
from nvm_perception.files.threads import ONE_THREAD
from nvm_perception.nodes.base import keep_discovery_local, ros_arguments

PILOT_NODES = (
    "nvm_perception.nodes.depth_buffer",
    "nvm_perception.nodes.nvm_inference",
    "nvm_control.nodes.policy",
)


class NodeProcesses(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        keep_discovery_local()
        self.namespace = f"/nvm_{os.getpid()}_{os.urandom(2).hex()}"
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.callback(self._stop)

    def start(self, module: str, parameters: Mapping[str, object], **options: Any) -> None:
        command = [sys.executable, "-m", module, *ros_arguments(self.namespace, parameters)]
        # In a group of its own, Ctrl-C reaches a node only through us, and so only once.
        # Not in a session of its own: Linux weighs niceness only within one.
        self.processes[module] = subprocess.Popen(
            command,
            process_group=0,
            preexec_fn=end_with_parent,
            env=os.environ | ONE_THREAD,
            **options,
        )

    def check(self) -> None:
        for module, process in self.processes.items():
            if process.poll() is not None:
                raise InputError(f"the node {module} ended with status {process.returncode}")

    def _stop(self) -> None:
        for process in self.processes.values():
            process.terminate()
        for process in self.processes.values():
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
