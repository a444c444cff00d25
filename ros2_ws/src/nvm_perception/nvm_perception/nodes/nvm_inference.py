"""`nvm_inference`: a stack of frames and their poses in, the latent and the terrain out."""

import time
from functools import partial
from typing import Any

from nav_msgs.msg import Path
from sensor_msgs.msg import Image, PointCloud2

from nvm_perception.errors import InputError
from nvm_perception.memory.network import Memory
from nvm_perception.memory.terrain_view import terrain_cloud
from nvm_perception.nodes import compose
from nvm_perception.nodes.base import NvmNode, run_node, spin_perception, yield_to_control
from nvm_perception.nodes.held_stack import StackHolder, stack_of
from nvm_perception.pose.correction import Correction
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, pixels_of, stamp_of
from nvm_perception.ros.pairing import Pairing


class NvmInference(NvmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("nvm_inference", **options)
        self._memory = Memory(*self.policy_parameters())
        self._pairing, self._trouble = Pairing(), ""
        self._latent = self.create_publisher(Image, topics.LATENT, 2)
        self._terrain = self.create_publisher(PointCloud2, topics.TERRAIN, 2)
        self._holder = StackHolder(self)
        self.create_subscription(Image, topics.FRAMES, partial(self._on_half, 0), 2)
        self.create_subscription(Path, topics.FRAME_POSES, partial(self._on_half, 1), 2)

    def problem(self) -> str:
        return self._trouble

    def _on_half(self, side: int, message: Message) -> None:
        if pair := self._pairing.add(side, message):
            self._infer(*pair)

    def _infer(self, frames: Image, path: Path) -> None:
        started, own, other = time.monotonic(), self._memory.policy_id, frames.header.frame_id
        self._trouble = "" if other == own else f"refusing frames for policy {other}: this is {own}"
        if self._trouble:
            return
        try:
            depth, poses, _ = stack_of(frames, path, self._memory.vision)
            sent = self._holder.correction
            found = Correction.from_rows(pixels_of(sent, "f4")[:1]) if sent else Correction.none(1)
        except InputError as error:
            self._trouble = str(error)
            return
        latent, terrain = self._memory.recall(depth, poses, found.turns)
        self._latent.publish(compose.image(frames.header, latent[None]))
        self.count_output(stamp_of(frames), started)
        self._holder.hold(frames, path)
        if terrain is not None and self._terrain.get_subscription_count():
            self._terrain.publish(compose.cloud(path.header, terrain_cloud(terrain, poses[0])))


def main() -> None:
    yield_to_control()
    run_node(NvmInference, spin_perception)


if __name__ == "__main__":
    main()
