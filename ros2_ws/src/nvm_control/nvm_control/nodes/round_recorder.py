"""The node inside `nvm round record`: it keeps a round while anybody drives."""

from pathlib import Path
from typing import Any

from std_msgs.msg import Header, String

from nvm_control.nodes.round_inputs import RoundInputs
from nvm_control.rounds.recorder import RoundRecorder
from nvm_perception.errors import InputError, printable
from nvm_perception.geometry import Array
from nvm_perception.nodes.base import LATCHED, NvmNode
from nvm_perception.ros import topics


class RoundRecorderNode(NvmNode):
    def __init__(self, file: Path, **options: Any) -> None:
        super().__init__("nvm_round_recorder", **options)
        self._inputs, self._said, self._unsaved = RoundInputs(self, self._step), "", ""
        self.recorder = RoundRecorder(self._inputs, file)
        self._status_out = self.create_publisher(String, topics.ROUND_STATUS, LATCHED)
        self.create_subscription(String, topics.ROUND_MARK, self._on_mark, 10)

    def problem(self) -> str:
        return self.recorder.ended or self._unsaved or self._inputs.problem()

    def _step(self, _header: Header, stamp: float, _trunk: Array) -> None:
        try:
            self.recorder.update(stamp)
        except OSError as error:
            self._unsaved = f"the round could not be saved: {error.strerror}"
        if (status := f"recording, {self.recorder.length:.0f} m so far") != self._said:
            self._said = status
            self._status_out.publish(String(data=status))

    def _on_mark(self, name: String) -> None:
        try:
            self.recorder.mark(name.data)
            self.get_logger().info(printable(f"{name.data} is {self.recorder.length:.1f} m along"))
        except (InputError, OSError) as error:
            self.get_logger().warning(printable(str(error)))
