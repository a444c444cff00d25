"""The camera mounts that a policy was trained for."""

from dataclasses import dataclass

import numpy as np

from nvm_perception.camera import Mount
from nvm_perception.geometry import Array

ANY_PITCH = (-3.0, 38.0)  # Degrees

_AS_CALIBRATED = 5.0  # Degrees that training's own errors and a measurement's add up to.
_MOST_ROLL = 8.0  # Degrees from the calibration. The frames still cover the feet's ground.


@dataclass(frozen=True)
class TrainedMounts:
    lowest: float  # Degrees of pitch
    highest: float
    calibrated: Mount

    @classmethod
    def around(cls, trained: Mount, any_pitch: bool, calibrated: Mount) -> "TrainedMounts":
        pitch = trained.rpy_degrees[1]
        lowest, highest = ANY_PITCH if any_pitch else (pitch, pitch)
        margins = pitch - _AS_CALIBRATED, pitch + _AS_CALIBRATED
        return cls(min(lowest, margins[0]), max(highest, margins[1]), calibrated)

    def unfit(self, pitch: float) -> str:
        """Why a camera at this pitch in degrees will not do, or an empty string."""
        if self.lowest <= pitch <= self.highest:
            return ""
        way = "down" if pitch >= 0 else "up"
        trained = f"the policy was trained for {self.lowest:.0f}° to {self.highest:.0f}° down"
        return f"the camera's mount looks {abs(pitch):.0f}° {way}, and {trained}"

    def refusals(self, turns: Array) -> list[str]:
        """For each of (k, 2) measured turns, why the robot must not walk, or an empty string.

        A camera that is as calibrated passes: a simulation may try any, and the bridge checks it.
        """
        refusals = []
        for roll, pitch in np.degrees(turns).tolist():
            measured = self.calibrated.rpy_degrees[1] + pitch
            cause = self.unfit(measured) if abs(pitch) > _AS_CALIBRATED else ""
            if abs(roll) > _MOST_ROLL:
                cause = f"the camera's mount is rolled {abs(roll):.0f}° from its calibration"
            refusals.append(cause and f"{cause}: aim it, and run `nvm doctor` on a level floor")
        return refusals
