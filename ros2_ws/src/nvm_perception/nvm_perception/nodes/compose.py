"""Building standard messages from arrays."""

import array

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import Header

from nvm_perception.camera import Intrinsics
from nvm_perception.geometry import Array
from nvm_perception.memory.terrain_view import CLOUD_FIELDS

_ENCODINGS = {"float32": "32FC1", "uint16": "16UC1", "uint8": "rgb8"}


def header(stamp: float, frame_id: str = "") -> Header:
    seconds, nanoseconds = divmod(int(stamp) * 10**9 + round(stamp % 1 * 1e9), 10**9)
    return Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id=frame_id)


def vector(values: Array) -> Vector3:
    return Vector3(x=float(values[0]), y=float(values[1]), z=float(values[2]))


def quaternion(wxyz: Array) -> Quaternion:
    return Quaternion(w=float(wxyz[0]), x=float(wxyz[1]), y=float(wxyz[2]), z=float(wxyz[3]))


def pose(values: Array) -> Pose:
    position = Point(x=float(values[0]), y=float(values[1]), z=float(values[2]))
    return Pose(position=position, orientation=quaternion(values[3:]))


def _octets(values: Array) -> array.array:
    """rclpy checks any other type byte by byte, which takes a thousand times as long."""
    return array.array("B", values.tobytes())


def image(head: Header, pixels: Array) -> Image:
    """From (h, w) float32 or uint16, or (h, w, 3) uint8 RGB."""
    height, width = pixels.shape[:2]
    encoding, step = _ENCODINGS[pixels.dtype.name], pixels[0].nbytes
    return Image(
        header=head, height=height, width=width, encoding=encoding, step=step, data=_octets(pixels)
    )


def camera_info(head: Header, lens: Intrinsics) -> CameraInfo:
    k = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]], float)
    info = CameraInfo(header=head, width=lens.width, height=lens.height, d=[0.0] * 5)
    info.distortion_model = "plumb_bob"
    info.k, info.r, info.p = k.ravel(), np.eye(3).ravel(), np.pad(k, ((0, 0), (0, 1))).ravel()
    return info


def cloud(head: Header, points: Array, fields: tuple[str, ...] = CLOUD_FIELDS) -> PointCloud2:
    """From (k, 4) float32 rows of the `fields`."""
    message = PointCloud2(header=head, height=1, width=len(points), data=_octets(points))
    message.point_step, message.row_step, message.is_dense = 16, points.nbytes, True
    message.fields = [
        PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
        for index, name in enumerate(fields)
    ]
    return message
