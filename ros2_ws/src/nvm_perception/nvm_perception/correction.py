"""What depth has found wrong with the odometry and the camera, for each of k robots."""

from dataclasses import dataclass

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.pose_track import PoseTrack

_LARGE_TILT, _LARGE_SCALE, _LARGE_OFFSET = np.radians(4), 0.08, 0.04  # rad, a share, s


@dataclass(frozen=True)
class Correction:
    clock_offset: Array  # (k,) s to add to the camera's stamps
    scale: Array  # (k,) the true distance over the odometry's
    tilt: Array  # (k, 2) rad of roll and pitch to add to the mount's
    shift: Array  # (k, 3) m from the odometry's pose to the origin of the latent's frame

    @classmethod
    def none(cls, count: int) -> "Correction":
        return cls(np.zeros(count), np.ones(count), np.zeros((count, 2)), np.zeros((count, 3)))

    @classmethod
    def from_rows(cls, rows: Array) -> "Correction":
        if rows.ndim != 2 or rows.shape[1] != 7 or not np.isfinite(rows).all():
            raise InputError("a correction must be seven finite numbers")
        rows = rows.astype(float)
        return cls(rows[:, 0], rows[:, 1], rows[:, 2:4], rows[:, 4:])

    def rows(self) -> Array:
        """(k, 7) float32: the fields in order, as `nvm/correction` carries them."""
        return np.column_stack([self.clock_offset, self.scale, self.tilt, self.shift]).astype("f4")

    def anchors(self, track: PoseTrack, robots: Array, stamps: Array) -> Array:
        """(k, 7) poses, in the odometry frame, around which the latents of these stamps lie."""
        poses = track.at(robots, stamps + self.clock_offset)
        poses[:, :3] += self.shift
        return poses

    def warning(self, row: int = 0) -> str:
        """What is large enough that a person should mend it, if anything."""
        found, offset, error = [], self.clock_offset[row], 1 / self.scale[row] - 1
        for name, angle in zip(("roll", "pitch"), self.tilt[row], strict=True):
            if abs(angle) > _LARGE_TILT:
                found.append(f"the camera's {name} is off its calibration: run `nvm doctor`")
        if abs(error) > _LARGE_SCALE:
            found.append(f"the leg odometry reads {'long' if error > 0 else 'short'} against depth")
        if abs(offset) > _LARGE_OFFSET:
            found.append(f"the camera's stamps are {'early' if offset > 0 else 'late'}")
        return "; ".join(found)
