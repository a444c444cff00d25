"""The inputs of the paper's teacher: no command, no gait clock, and so no mirror."""

import numpy as np
import torch
from torch import Tensor, nn

from nvm_control.policy.observation import TERMS
from nvm_control.robot.drive import CONTROL_PERIOD, Drive
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array
from nvm_sim_training.networks.senses import Privileged, Senses
from nvm_sim_training.terrain.survey import HEIGHT


def _grid(first: tuple[float, float], shape: tuple[int, int], spacing: float) -> Array:
    return first + spacing * np.indices(shape).reshape(2, -1).T


_POINTS = np.vstack([_grid((-0.5, -0.5), (26, 21), 0.05), _grid((0.1, -0.45), (19, 10), 0.1)])
_HEIGHT_RANGE = 0.45  # ± m about level ground


class ElevationMaps(Senses):
    """63 values of proprioception, 14 privileged ones, and a dense and a sparse elevation map."""

    size = 63 + 14 + len(_POINTS)
    carried_size = 24 + 4  # The last joint angles and action, and each foot's time in the air.
    sharp, activation = True, nn.ReLU
    cells: Tensor

    def __init__(self, robot: RobotSpec, drive: Drive) -> None:
        super().__init__(robot, drive)
        self.keep(cells=_POINTS)

    def points(self, observation: Tensor) -> Tensor:
        return self.cells.expand(len(observation), -1, -1)

    def mirrored(self, observation: Tensor) -> Tensor:
        return torch.zeros_like(observation[:, :1], dtype=torch.bool)

    def observe(
        self, observation: Tensor, carried: Tensor, ground: Tensor, privileged: Privileged
    ) -> tuple[Tensor, Tensor]:
        own = {name: observation[:, columns] for name, columns in TERMS.items()}
        newest = own["joint_pos"], own["last_action"]
        previous, air_time = carried.split([24, 4], 1)
        air_time = (air_time + CONTROL_PERIOD).clamp(max=1) * ~privileged.contact
        parts = [
            *(own["up"], *newest, previous, own["joint_vel"]),
            *(2 * privileged.velocity, 0.3 * privileged.spin, privileged.contact, 4 * air_time),
            (ground[..., HEIGHT] + self.height).clamp(-_HEIGHT_RANGE, _HEIGHT_RANGE),
        ]
        return torch.cat(parts, 1), torch.cat([*newest, air_time], 1)
