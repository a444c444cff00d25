"""The parameters of the RealSense's ROS driver."""

from typing import Any

from nvm_perception.errors import InputError

DRIVER = "realsense2_camera"

# The driver turns on whatever it is not told of, and resets the camera if a stream will not open.
_UNUSED = ("infra", "infra1", "infra2", "gyro", "accel", "motion")
_COLOUR_PROFILE = 424, 240, 30


def _profile(stream: str, module: str, width: int, height: int, rate: int) -> dict[str, Any]:
    """Each generation of the driver reads its own names, and ignores the others."""
    return {
        f"{module}.{stream}_profile": f"{width},{height},{rate}",
        f"{module}.profile": f"{width},{height},{rate}",
        f"{stream}_width": width,
        f"{stream}_height": height,
        f"{stream}_fps": float(rate),
    }


def driver_parameters(depth_profile: str, serial_no: str, colour: bool) -> dict[str, Any]:
    profile = depth_profile.replace("x", ",").split(",")
    if len(profile) != 3 or not all(part.strip().isdecimal() for part in profile):
        raise InputError("depth_profile must be a width, a height and a rate, as in 424,240,30")
    serial = serial_no.strip("_'\" ")
    if serial and not serial.isalnum():
        raise InputError("serial_no must be as `rs-enumerate-devices -s` prints it")
    return {
        **_profile("depth", "depth_module", *map(int, profile)),
        **(_profile("color", "rgb_camera", *_COLOUR_PROFILE) if colour else {}),
        **{f"enable_{stream}": False for stream in _UNUSED},
        "enable_color": colour,
        "publish_tf": False,
        "serial_no": serial and f"_{serial}",  # The driver drops the _, which keeps digits text.
    }
