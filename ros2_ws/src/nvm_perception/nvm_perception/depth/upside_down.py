"""Telling from one depth image that its camera is mounted upside down."""

from dataclasses import replace

from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.depth.floor import fit_floor
from nvm_perception.geometry import Array


def turned_over(mount: Mount) -> Mount:
    roll, pitch, yaw = mount.rpy_degrees
    return replace(mount, rpy_degrees=(roll - 180 if roll > 0 else roll + 180, pitch, yaw))


def is_upside_down(depth: Array, lens: Intrinsics, mount: Mount) -> bool:
    """Whether (h, w) metres show a floor only to a camera rolled half a turn from `mount`."""
    return not fit_floor(depth, lens, mount) and bool(fit_floor(depth, lens, turned_over(mount)))
