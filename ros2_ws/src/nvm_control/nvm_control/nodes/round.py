"""`nvm_round`: a round's file and requests in; commands, and how it is going, out."""

import time
from functools import partial
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped, Vector3
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger

from nvm_control.nodes.round_inputs import RoundInputs
from nvm_control.nodes.round_outputs import RoundOutputs
from nvm_control.policy.policy import Policy
from nvm_control.rounds.follower import MAX_SECONDS, PATIENCE, RoundFollower
from nvm_control.rounds.itinerary import MAX_LAPS
from nvm_control.rounds.pictures import Album
from nvm_control.rounds.round import Round
from nvm_control.rounds.status import State
from nvm_perception.errors import InputError, printable
from nvm_perception.files.user_files import home_path
from nvm_perception.geometry import Array
from nvm_perception.nodes.base import NvmNode, run_node, yield_to_control
from nvm_perception.nodes.executor import NodeExecutor
from nvm_perception.ros import topics
from nvm_perception.ros.messages import decode_colour

_FRESH, _NOTICE_TIME = 1.0, 5.0  # s


class RoundNode(NvmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("nvm_round", **options)
        if not (file := self.parameter("round", "", "The round's file.")):
            raise InputError("set the parameter `round` to the file of a recorded round")
        self._round = Round.load(file)
        self.follower: RoundFollower | None = None
        self._laps = self.parameter("laps", 1, "For each request.", (1, MAX_LAPS))
        self._options: dict[str, Any] = {
            "pause": self.parameter("pause", 0.0, "s at each place.", (0.0, MAX_SECONDS)),
            "patience": self.parameter(
                "patience", PATIENCE, "s without getting on, until blocked.", (1.0, MAX_SECONDS)
            ),
            "home": self.parameter("home", False, "Walk it back, from its end to its start."),
        }
        pictures = self.parameter("pictures", "", "A folder for a picture of each place.")
        self._album = Album(home_path(pictures)) if pictures else None
        self._colour: tuple[Image, float] | None = None
        self._notice, self._noticed, self._drives = "", 0.0, False
        guard = Policy(*self.policy_parameters(), self.robot_parameter()).controller().guard
        self._inputs = RoundInputs(self, self._step, guard.surroundings)
        self._outputs = RoundOutputs(self, self._round)
        self._commands = self.create_publisher(TwistStamped, topics.CMD_VEL_STAMPED, 1)
        self.create_subscription(String, topics.ROUND_GO, self._on_go, 10)
        self.create_service(Trigger, topics.ROUND_STOP, partial(self._serve, self.stop))
        self.create_service(Trigger, topics.ROUND_BACK, partial(self._serve, self.back))
        for name in topics.COLOUR_TOPICS if self._album else ():
            self.create_subscription(Image, name, self._on_colour, qos_profile_sensor_data)
        self._outputs.say("waiting to be sent to a place")

    def problem(self) -> str:
        notice = self._notice * (time.monotonic() - self._noticed < _NOTICE_TIME)
        failed = self.follower and self.follower.state in (State.BLOCKED, State.LOST)
        return notice or (
            self.follower.status if self.follower and failed else self._inputs.problem()
        )

    def go(self, to: str = "") -> None:
        """To a place; or with no name, to the end."""
        if self.follower:
            self.follower.go_to(to or None, self._laps)
        else:
            self.follower = RoundFollower(
                self._inputs, self._round, to or None, self._laps, **self._options
            )
        self._inputs.paused = ""

    def stop(self) -> None:
        self._inputs.paused = "it is told to stop"

    def back(self) -> None:
        if not self.follower:
            raise InputError("it has not set out")
        self.follower.retrace()
        self._inputs.paused = ""

    def halt(self, header: Header) -> None:
        """Once, and then other drivers may have the robot."""
        if self._drives:
            self._drives = False
            self._commands.publish(TwistStamped(header=header))

    def _step(self, header: Header, stamp: float, trunk: Array) -> None:
        if not (follower := self.follower):
            return
        started, (forward, turn, leftward) = time.monotonic(), follower.command(stamp)[0].tolist()
        if follower.state.is_final or self._inputs.paused:
            self.halt(header)
        else:
            twist = Twist(linear=Vector3(x=forward, y=leftward), angular=Vector3(z=turn))
            self._commands.publish(TwistStamped(header=header, twist=twist))
            self._drives = True
        self.count_output(stamp, started)
        self._outputs.show(follower, header, stamp, trunk)
        if self._album and self._album.kept < len(follower.visits):
            try:
                self._album.keep(follower.visits, self._fresh_colour())
            except OSError as error:
                self._warn(f"a picture could not be kept: {error.strerror}")

    def _fresh_colour(self) -> Array | None:
        try:
            if self._colour and time.monotonic() - self._colour[1] < _FRESH:
                return decode_colour(self._colour[0])
        except InputError as error:
            self._warn(str(error))
        return None

    def _on_colour(self, image: Image) -> None:
        self._colour = image, time.monotonic()

    def _on_go(self, name: String) -> None:
        try:
            self.go(name.data.strip())
        except InputError as error:
            self._warn(str(error))

    def _serve(self, act: Any, _: Trigger.Request, answer: Trigger.Response) -> Trigger.Response:
        try:
            act()
            answer.success = True
        except InputError as error:
            answer.message = str(error)
        return answer

    def _warn(self, text: str) -> None:
        self._notice, self._noticed = printable(text), time.monotonic()


def main() -> None:
    yield_to_control()
    run_node(RoundNode, lambda node: NodeExecutor(node).spin())


if __name__ == "__main__":
    main()
