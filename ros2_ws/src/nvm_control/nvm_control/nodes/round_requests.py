"""The node inside `nvm round mark`, `go`, `stop` and `back`."""

import json
import time
from collections.abc import Callable
from typing import Any

from rclpy.duration import Duration
from std_msgs.msg import String
from std_srvs.srv import Trigger

from nvm_perception.errors import InputError
from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.nodes.executor import NodeExecutor
from nvm_perception.ros import topics

_PATIENCE, _MATCHING = 6.0, 0.3  # s: for an answer, and for the other side to find us too
_NO_FOLLOWER = "no round is loaded: launch with round:=FILE, or run `nvm round repeat FILE`"


class RoundRequests(NvmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("nvm_round_request", **options)
        self._executor = NodeExecutor(self)

    def mark(self, name: str) -> None:
        self._send(topics.ROUND_MARK, name, "nothing is recording: run `nvm round record FILE`")

    def go(self, name: str) -> None:
        heard: list[String] = []
        self.create_subscription(String, topics.ROUND_PLACES, heard.append, LATCHED)
        self._until(lambda: heard, _NO_FOLLOWER)
        places = [place["name"] for place in json.loads(heard[-1].data)]
        if name and name not in places:
            raise InputError(f"the round has no place {name!r} (valid: {', '.join(places)})")
        self._send(topics.ROUND_GO, name, _NO_FOLLOWER)

    def call(self, service: str) -> None:
        client = self.create_client(Trigger, service)
        self._until(client.service_is_ready, _NO_FOLLOWER)
        answer = client.call_async(Trigger.Request())
        self._until(answer.done, "the round's node did not answer")
        if not answer.result().success:
            raise InputError(answer.result().message)

    def _send(self, topic: str, text: str, if_unheard: str) -> None:
        publisher = self.create_publisher(String, topic, 1)
        self._until(publisher.get_subscription_count, if_unheard)
        time.sleep(_MATCHING)
        publisher.publish(String(data=text))
        if not publisher.wait_for_all_acked(Duration(seconds=_PATIENCE)):
            raise InputError("the request was not received")

    def _until(self, reached: Callable[[], object], otherwise: str) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not reached():
            if time.monotonic() > deadline:
                raise InputError(otherwise)
            self._executor.spin_once(0.02)
