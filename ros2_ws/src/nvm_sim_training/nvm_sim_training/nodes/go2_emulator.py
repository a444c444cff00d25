"""`go2_emulator`: an emulated Go2 on the topics and services of unitree_ros2, with its camera."""

import time
from typing import Any

from std_msgs.msg import String

from nvm_control.hardware.go2.bus import LOWCMD, LOWSTATE, SERVICES
from nvm_control.nodes.go2_bus import PolledNode, message_packages, take
from nvm_perception.nodes.base import LATCHED, run_node, yield_to_control
from nvm_sim_training.emulator.go2_computer import STATE_PERIOD, Go2Computer
from nvm_sim_training.emulator.pace import MAX_BACKLOG
from nvm_sim_training.nodes.emulator_node import EmulatorNode

CONTROLLER, MISHAPS = "emulator/controller", "emulator/mishaps"


class Go2Emulator(EmulatorNode):
    default_robot = "go2"

    def __init__(self, **options: Any) -> None:
        go, self._api = message_packages()
        super().__init__("a1_emulator", **options)
        self._computer, self._wire = Go2Computer(self.spec), PolledNode(self, "")
        self._states_out = self._wire.create_publisher(go.LowState, LOWSTATE, 10)
        self._commands_out = self._wire.create_publisher(go.LowCmd, LOWCMD, 1)
        self._commands = self._wire.inbox(go.LowCmd, LOWCMD, raw=True)
        self._apis = {
            service: (
                self._wire.inbox(self._api.Request, f"api/{service}/request"),
                self._wire.create_publisher(self._api.Response, f"api/{service}/response", 10),
            )
            for service in SERVICES
        }
        self._controller_out = self.create_publisher(String, CONTROLLER, LATCHED)
        self._mishaps_out = self.create_publisher(String, MISHAPS, LATCHED)
        self._truth: tuple[str, str] | None = None
        self.get_logger().info(f"a {self.spec.name} stands up on {self.robot.course.terrain}")

    def problem(self) -> str:
        return self._mishaps() or super().problem()

    def _mishaps(self) -> str:
        return "; ".join(f"the robot was {mishap}" for mishap in self._computer.mishaps)

    def serve_board(self) -> None:
        due = time.monotonic()
        while not self.stopping.is_set():
            board, computer = self.board, self._computer
            messages = take(self._commands)
            for message in messages[-2:]:  # One may be our own.
                computer.on_command(message, board)
            if command := computer.next_command(board):
                self._commands_out.publish(command)
            if self.pace.takes_step(time.monotonic()):  # One a cycle: the states never pause.
                board.step()
                self._serve_requests()
            if state := computer.next_state(board, self.robot.world.rng):
                self._states_out.publish(state)
            self.announce_motors()
            due = max(due + STATE_PERIOD, time.monotonic() - MAX_BACKLOG)
            time.sleep(max(due - time.monotonic(), 0))

    def destroy_node(self) -> None:
        self._wire.destroy_node()
        super().destroy_node()

    def _serve_requests(self) -> None:
        computer = self._computer
        for service, (requests, responses) in self._apis.items():
            for request in take(requests):
                identity = request.header.identity
                answer = computer.on_request(
                    service, identity.api_id, request.parameter, self.board
                )
                if answer and not request.header.policy.noreply:
                    response = self._api.Response()
                    response.header.identity = identity
                    response.header.status.code, response.data = answer
                    responses.publish(response)
        if (truth := (computer.controller, self._mishaps())) != self._truth:
            self._truth = truth
            self._controller_out.publish(String(data=truth[0]))
            self._mishaps_out.publish(String(data=truth[1]))


def main() -> None:
    yield_to_control()
    run_node(Go2Emulator, Go2Emulator.run)


if __name__ == "__main__":
    main()
