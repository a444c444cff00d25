"""What depth has found in a frame of each of k robots: for their policies, and their estimator."""

from dataclasses import dataclass, fields

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.pose.track import PoseTrack

_LARGE_TURN, _LARGE_SCALE, _LARGE_OFFSET = np.radians(4), 0.08, 0.04  # rad, a share, s

# Each field's columns in a row, with their values when nothing is known. A row's length is its
# version: the first had six.
_NOTHING = [0], [1], [0], [0, 0, 0], [0], [0, 0, 0], [0], [np.nan] * 3, [np.nan] * 2
_ROW = np.hstack(_NOTHING)
_ENDS = np.cumsum([len(columns) for columns in _NOTHING])
_FIRST_LENGTH = 6


@dataclass(frozen=True)
class Correction:
    """Vectors are in the trunk's level frame at the frame's stamp."""

    clock_offset: Array  # (k,) s to add to the camera's stamps
    scale: Array  # (k,) the true distance over the legs'
    pitch: Array  # (k,) rad that the camera is turned down from its calibration
    shift: Array  # (k, 3) m from the trunk to the latent's origin: zero but in rows of six
    roll: Array  # (k,) rad likewise, about the trunk's x
    step: Array  # (k, 3) m to add to the reckoned step since the last frame
    advance: Array  # (k,) m forwards over which ground in view measured that step's height
    ground: Array  # (k, 3) m below the trunk, and its slopes forwards and leftwards; or NaN
    wall: Array  # (k, 2) rad: the bearing of its normal, and that one's doubt; or NaN

    @classmethod
    def none(cls, count: int) -> "Correction":
        return cls.from_rows(np.tile(_ROW, (count, 1)))

    @classmethod
    def from_rows(cls, rows: Array) -> "Correction":
        if rows.ndim == 2 and rows.shape[1] == _FIRST_LENGTH:
            rows = np.hstack([rows, np.tile(_ROW[_FIRST_LENGTH:], (len(rows), 1))])
        is_shaped = rows.ndim == 2 and rows.shape[1] == len(_ROW)
        if not is_shaped or np.isinf(rows).any() or np.isnan(rows[:, np.isfinite(_ROW)]).any():
            raise InputError(f"a correction must be {len(_ROW)} numbers, the first 11 finite")
        parts = np.split(rows.astype(float), _ENDS[:-1], 1)
        return cls(*(part[:, 0] if part.shape[1] == 1 else part for part in parts))

    def rows(self) -> Array:
        """(k, 16) float32: the fields in order, as `nvm/correction` carries them."""
        return np.column_stack([getattr(self, field.name) for field in fields(self)]).astype("f4")

    def of(self, chosen: Array) -> "Correction":
        return Correction(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def turns(self) -> Array:
        """(k, 2) as `turned_mounts` takes them."""
        return np.column_stack([self.roll, self.pitch])

    def anchors(self, track: PoseTrack, robots: Array, stamps: Array) -> Array:
        """(k, 7) reckoned poses around which the latents of these stamps lie."""
        poses = track.reckoned_at(robots, stamps + self.clock_offset)
        poses[:, :3] += self.shift
        return poses

    def warning(self, row: int = 0) -> str:
        """What is large enough that a person should mend it, if anything."""
        found, offset, error = [], self.clock_offset[row], 1 / self.scale[row] - 1
        if abs(self.pitch[row]) > _LARGE_TURN:
            way = "lower" if self.pitch[row] > 0 else "higher"
            found.append(f"the camera looks {way} than its calibrated mount: run `nvm doctor`")
        if abs(self.roll[row]) > _LARGE_TURN:
            found.append("the camera is rolled from its calibrated mount: run `nvm doctor`")
        if abs(error) > _LARGE_SCALE:
            found.append(f"the leg odometry reads {'long' if error > 0 else 'short'} against depth")
        if abs(offset) > _LARGE_OFFSET:
            found.append(f"the camera's stamps are {'early' if offset > 0 else 'late'}")
        return "; ".join(found)
