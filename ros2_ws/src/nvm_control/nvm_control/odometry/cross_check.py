"""A cross-check of the learned odometry, which knows only the contacts that it was trained on."""

from collections import deque

import numpy as np

from nvm_control.odometry.odometry import Odometry, kinematic_displacement
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.geometry import Array

_WINDOW = 2.0  # s
_TOLERANCE = 0.32  # m over the window. With grip they differ by up to 0.28, on stairs.


class OdometryCrossCheck:
    def __init__(self) -> None:
        self._differences: deque[Array] = deque(maxlen=round(_WINDOW / CONTROL_PERIOD))

    def add(self, odometry: Odometry) -> None:
        """Call after each update of one robot's odometry."""
        self._differences.append((odometry.moved - kinematic_displacement(odometry.history))[0, :2])

    def warning(self) -> str:
        apart = np.linalg.norm(np.sum(self._differences, 0))
        if apart <= _TOLERANCE:
            return ""
        return "learned and kinematic odometry disagree: do the feet slip on this ground?"
