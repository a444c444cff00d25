"""`nvm view`."""

import sys
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TYPE_CHECKING

import tyro

from nvm_control.commands.replay import BagReading
from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Result, check_range, progress_bar

if TYPE_CHECKING:
    from nvm_control.view.server import Site
    from nvm_control.view.stores import Store


@dataclass(frozen=True, kw_only=True)
class View(BagReading):
    """Show a robot, the emulator, a demo or a bag on a page in the browser, until Ctrl-C."""

    bag: tyro.conf.Positional[Path | None] = None
    """Any that `nvm replay` opens. Without one, the robot that is running."""
    host: str = "127.0.0.1"
    """The address to listen on; 0.0.0.0 for all. Off loopback, the page needs a token."""
    port: int = 8642
    """0 for any that is free."""
    namespace: str | None = None
    """The robot's, where there are several. The root is /."""
    meshes: Path | None = None
    """A folder with the vendor's URDF and meshes. By default NVM_MESHES, or a sourced package."""
    allow_go: bool = False
    """Add a button that sends the robot to a named place of its round."""

    def run(self) -> Result:
        check_range("--port", self.port, 0, 65535)
        check_range("--depth-unit", self.depth_unit, 1e-6, 10 if self.bag else 1)
        self._check_flags()
        from nvm_control.view import access, server, stores

        if not self.bag:
            from nvm_perception.nodes.base import yield_to_all

            yield_to_all()
        token = access.token_for(self.host)
        with ExitStack() as stack:
            listener = stack.enter_context(server.listen(self.host, self.port))
            store = self._replayed(self.bag, stack) if self.bag else stores.Newest()
            site, address = server.Site(store, token), server.address_of(listener, token)
            with server.serving(site, listener), suppress(KeyboardInterrupt):
                print(f"Open {address}", file=sys.stderr, flush=True)
                if self.bag:
                    threading.Event().wait()
                else:
                    self._watch(store, site)
        return {"address": address.partition("?")[0]}

    def describe(self, result: Result) -> str:
        return f"The page at {result['address']} is closed."

    def _check_flags(self) -> None:
        if self.meshes and not self.meshes.is_dir():
            raise InputError(f"--meshes must be a folder, and {self.meshes} is none")
        for_a_bag = "policy", "calibration", "joints_topic", "imu_topic", "joint_names"
        for name in ("namespace", "allow_go") if self.bag else for_a_bag:
            if getattr(self, name):
                kind = "a running robot" if self.bag else "a bag"
                raise InputError(f"--{name.replace('_', '-')} is only for {kind}")

    def _replayed(self, bag: Path, stack: ExitStack) -> "Store":
        from nvm_control.view.bag import archive_bag
        from nvm_control.view.stores import Archive

        store, opened = Archive(stack.enter_context(TemporaryFile())), self.open_bag(bag)  # noqa: SIM115
        with TemporaryDirectory() as scratch, progress_bar("replaying") as advance:
            archive_bag(opened, store, Path(scratch), self.meshes, advance)
        return store

    def _watch(self, store: "Store", site: "Site") -> None:
        from rclpy.node import Node

        from nvm_control.nodes.watcher import Watcher, find_robot
        from nvm_control.robot.spec import robot_named
        from nvm_perception.nodes.base import own_node
        from nvm_perception.nodes.executor import NodeExecutor

        robot = robot_named(self.robot) if self.robot else None
        if (namespace := self.namespace) is None:
            with own_node(partial(Node, "nvm_view_search"), "/", {}) as searcher:
                namespace = find_robot(searcher)
        parameters = {"depth_topic": self.depth_topic or "", "depth_unit": self.depth_unit or 0.0}
        watcher = partial(Watcher, store, robot, self.meshes, self.allow_go)
        with own_node(watcher, namespace, parameters) as node:
            print(f"Watching the robot in {node.get_namespace()}", file=sys.stderr, flush=True)
            site.press = node.buttons.press
            NodeExecutor(node).spin()
