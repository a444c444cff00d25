"""The mount of a camera that is upside down."""

from dataclasses import replace

from nvm_perception.camera import Mount


def turned_over(mount: Mount) -> Mount:
    roll, pitch, yaw = mount.rpy_degrees
    return replace(mount, rpy_degrees=(roll - 180 if roll > 0 else roll + 180, pitch, yaw))
