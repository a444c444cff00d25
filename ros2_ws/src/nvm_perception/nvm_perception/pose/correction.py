"""What depth has found wrong with the odometry and the camera, for each of k robots."""

from dataclasses import dataclass

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.pose.track import PoseTrack

_LARGE_PITCH, _LARGE_SCALE, _LARGE_OFFSET = np.radians(4), 0.08, 0.04  # rad, a share, s


@dataclass(frozen=True)
class Correction:
    clock_offset: Array  # (k,) s to add to the camera's stamps
    scale: Array  # (k,) the true distance over the odometry's
    pitch: Array  # (k,) rad to add to the mount's
    shift: Array  # (k, 3) m from the odometry's pose to the origin of the latent's frame

    @classmethod
    def none(cls, count: int) -> "Correction":
        return cls(np.zeros(count), np.ones(count), np.zeros(count), np.zeros((count, 3)))

    @classmethod
    def from_rows(cls, rows: Array) -> "Correction":
        if rows.ndim != 2 or rows.shape[1] != 6 or not np.isfinite(rows).all():
            raise InputError("a correction must be six finite numbers")
        rows = rows.astype(float)
        return cls(rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3:])

    def rows(self) -> Array:
        """(k, 6) float32: the fields in order, as `nvm/correction` carries them."""
        return np.column_stack([self.clock_offset, self.scale, self.pitch, self.shift]).astype("f4")

    def anchors(self, track: PoseTrack, robots: Array, stamps: Array) -> Array:
        """(k, 7) poses, in the odometry frame, around which the latents of these stamps lie."""
        poses = track.at(robots, stamps + self.clock_offset)
        poses[:, :3] += self.shift
        return poses

    def warning(self, row: int = 0) -> str:
        """What is large enough that a person should mend it, if anything."""
        found, offset, error = [], self.clock_offset[row], 1 / self.scale[row] - 1
        if abs(self.pitch[row]) > _LARGE_PITCH:
            way = "lower" if self.pitch[row] > 0 else "higher"
            found.append(f"the camera looks {way} than its calibration says: run `nvm doctor`")
        if abs(error) > _LARGE_SCALE:
            found.append(f"the leg odometry reads {'long' if error > 0 else 'short'} against depth")
        if abs(offset) > _LARGE_OFFSET:
            found.append(f"the camera's stamps are {'early' if offset > 0 else 'late'}")
        return "; ".join(found)
