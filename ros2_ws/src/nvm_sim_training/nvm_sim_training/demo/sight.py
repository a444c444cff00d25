"""What a robot perceives, and the two panels that show it."""

from dataclasses import dataclass, field

import numpy as np

from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import IDENTITY_POSE, Array
from nvm_sim_training.drawing.picture import depth_panel, memory_panel


@dataclass
class Perception:
    depth: Array = field(default_factory=lambda: np.zeros((1, 1), np.float32))  # m
    pose: Array = field(default_factory=IDENTITY_POSE.copy)  # (7,) of the trunk, by odometry
    cloud: Array | None = None  # (k, 4) as in `nvm/terrain`
    obstacles: Array = field(default_factory=lambda: np.zeros((0, 2)))  # The ends of the scan.
    verdict: str = ""  # The guard's.

    def panels(self, joint_pos: Array, robot: RobotSpec) -> dict[str, Array]:
        """For (1, 12) joint angles."""
        memory = memory_panel(self.cloud, self.pose, joint_pos, robot, self.obstacles)
        title = "no terrain map" if self.cloud is None else "remembered ground, from the trunk"
        return {"depth camera": depth_panel(self.depth), title: memory}
