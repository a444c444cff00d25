"""The live page's buttons, as requests to the robot."""

import threading

from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from nvm_control.safety.modes import Mode
from nvm_control.view.round_parts import places_in
from nvm_control.view.server import Answer
from nvm_perception.errors import InputError
from nvm_perception.nodes.base import LATCHED
from nvm_perception.ros import topics

_PATIENCE = 2.0  # s for an answer.


class Buttons:
    def __init__(self, node: Node, may_go: bool) -> None:
        self.mode, self.places = "", "[]"
        requests = ("stand", "stop", "walk") if may_go else ("stand", "stop")
        self._clients = {name: node.create_client(Trigger, f"a1/{name}") for name in requests}
        self._pause = node.create_client(Trigger, topics.ROUND_STOP)
        self._go = node.create_publisher(String, topics.ROUND_GO, 1) if may_go else None
        node.create_subscription(String, topics.MODE, self._on_mode, LATCHED)
        node.create_subscription(String, topics.ROUND_PLACES, self._on_places, LATCHED)

    def press(self, button: str, place: str) -> Answer:
        """From any thread but the one that spins."""
        # Or the round would go on by itself at the next walk, whoever asked for that.
        if button in ("halt", "stop") and self._pause.service_is_ready():
            self._pause.call_async(Trigger.Request())
        try:
            if button == "stop":
                return Answer(True, self._ask("stop"))
            if button not in ("halt", "go"):
                raise InputError("there is no such button")
            # `a1/stand` also raises a robot that is down, and nobody may be there to watch it.
            if self.mode not in topics.UPRIGHT_MODES:
                raise InputError("the robot is not standing, and this page never stands it up")
            return Answer(True, self._ask("stand") if button == "halt" else self._send_to(place))
        except InputError as refusal:
            return Answer(False, str(refusal))

    def _send_to(self, place: str) -> str:
        if self._go is None:
            raise InputError("start nvm view with --allow-go to send the robot anywhere")
        if not self._go.get_subscription_count():
            raise InputError("no round is loaded")
        if place not in places_in(self.places):
            raise InputError("the round has no such place")
        if self.mode != Mode.WALK:  # In a walk, this would take the robot from the remote's sticks.
            self._ask("walk")
        self._go.publish(String(data=place))
        return "sent. The round says how it goes"

    def _ask(self, request: str) -> str:
        if not (client := self._clients[request]).service_is_ready():
            raise InputError("the robot's bridge is not there: use the remote")
        answered, future = threading.Event(), client.call_async(Trigger.Request())
        future.add_done_callback(lambda _: answered.set())
        if not (answered.wait(_PATIENCE) or future.done()):
            client.remove_pending_request(future)
            raise InputError("the robot did not answer: use the remote")
        if not (response := future.result()).success:
            raise InputError(response.message)
        return f"the mode is {response.message}"

    def _on_mode(self, mode: String) -> None:
        self.mode = mode.data

    def _on_places(self, places: String) -> None:
        self.places = places.data
