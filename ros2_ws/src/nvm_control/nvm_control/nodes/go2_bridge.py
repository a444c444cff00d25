"""`go2_bridge`: a real Go2 behind the safety logic, under the name and interface of `a1_bridge`."""

import time
from typing import Any

from nvm_control.hardware.a1.link import Transport
from nvm_control.hardware.go2.link import Go2Link
from nvm_control.hardware.go2.supervisor import Go2Supervisor
from nvm_control.hardware.motor_loop import PERIOD
from nvm_control.nodes.bridge_node import BridgeNode
from nvm_control.nodes.go2_bus import Go2Bus
from nvm_control.robot.spec import A1
from nvm_perception.errors import InputError
from nvm_perception.nodes.base import run_node


class Go2Bridge(BridgeNode):
    default_robot = "go2"
    supervisor: Go2Supervisor

    def __init__(self, **options: Any) -> None:
        super().__init__("a1_bridge", **options)
        self._told = ""
        self.create_timer(0.2, self._tell)

    def build_supervisor(self, dry_run: bool) -> Go2Supervisor:
        policy = self.policy
        if policy.robot.name == A1.name:
            raise InputError(
                f"{policy.folder} is a policy for the a1, and this bridge drives a go2"
            )
        namespace = self.parameter("robot_namespace", "", "Of lowstate; empty for this node's own.")
        link = Go2Link(Go2Bus(self, namespace), policy.robot, self.now)
        return Go2Supervisor(policy.drive, policy.id, policy.robot, dry_run, link)

    def open_link(self) -> Transport:
        return self.supervisor.link

    def figures(self) -> dict[str, object]:
        lost = self.supervisor.link.motor_links.lost
        return super().figures() | {"controller": self._controller(), "motor_frames_lost": lost}

    def after_motors(self) -> None:
        supervisor, handover = self.supervisor, self.supervisor.handover
        owed = handover.released
        supervisor.end(self.now())
        while handover.busy:
            if report := self.link.receive():
                supervisor.on_reading(report.reading, self.now())
            self.link.send(supervisor.command(self.now()))
            time.sleep(PERIOD)
        supervisor.link.bus.close()
        if handover.released:
            cause = f"the built-in controller {owed!r} is NOT restored, as {handover.failure}"
            self.get_logger().error(f"{cause}. Switch the robot off and on to get it back")
        elif owed:
            self.get_logger().info(f"the built-in controller {owed!r} has the robot again")

    def _controller(self) -> str:
        """Who has the motors."""
        if self.supervisor.link.in_charge:
            return "nvm"
        name = self.supervisor.handover.controller
        return "unknown" if name is None else name or "none"

    def _tell(self) -> None:
        taking = self.supervisor.handover.busy
        news = "taking the robot over" if taking else f"controller: {self._controller()}"
        if news != self._told:
            self._told = news
            self.get_logger().info(news)


def main() -> None:
    run_node(Go2Bridge, Go2Bridge.run)


if __name__ == "__main__":
    main()
