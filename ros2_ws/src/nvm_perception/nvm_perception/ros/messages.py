"""Reading standard messages. Those of rclpy and of a bag have the same fields, so both serve."""

import struct
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from nvm_perception.camera import Intrinsics, check_image_size
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.ros.depth_codecs import decode_png, decode_rvl, unpack_zstd

Message = Any

# The type of a pixel, and the metres in one of its units.
DEPTH_ENCODINGS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
# The bytes in a pixel, and where red, green and blue are among them.
COLOUR_ENCODINGS = {
    "rgb8": (3, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
    "mono8": (1, [0, 0, 0]),
}

# ROS's plain "yuv422" is UYVY.
_YUV_ENCODINGS = {
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), cv2.COLOR_YUV2RGB_YUY2),
    **dict.fromkeys(("yuv422", "uyvy"), cv2.COLOR_YUV2RGB_UYVY),
}

_COMPRESSED_HEADER = struct.Struct("<iff")
_FLOAT32 = 7  # As a `PointField` says it.
_SATURATED = 65535  # Some drivers mark a hole so.
_SAME_SHAPE = 0.03  # Decimation pads an image by a few pixels.


def nanoseconds_of(message: Message) -> int:
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def stamp_of(message: Message) -> float:
    """The header's stamp in seconds."""
    return nanoseconds_of(message) / 10**9


def vector_of(xyz: Message) -> Array:
    return np.array([xyz.x, xyz.y, xyz.z])


def quat_of(xyzw: Message) -> Array:
    return np.array([xyzw.w, xyzw.x, xyzw.y, xyzw.z])


def pose_of(pose: Message) -> Array:
    return np.concatenate([vector_of(pose.position), quat_of(pose.orientation)])


def intrinsics_of(info: Message) -> Intrinsics:
    """From a `CameraInfo`. Depth images are rectified, so distortion is ignored."""
    k = [float(value) for value in (info.k if hasattr(info, "k") else info.K)]  # K in ROS 1.
    return Intrinsics(info.width, info.height, k[0], k[4], k[2], k[5])


def lens_for(info: Message, shape: tuple[int, ...]) -> Intrinsics:
    """For (h, w) images, from a `CameraInfo` that may describe them before they were shrunk."""
    if not info.width * info.height:
        raise InputError("the camera_info is empty")
    lens, (height, width), roi = intrinsics_of(info), shape, info.roi
    if (lens.height, lens.width) == (height, width):
        return lens
    if roi.width * roi.height:
        centre = lens.cx - roi.x_offset, lens.cy - roi.y_offset
        lens = Intrinsics(roi.width, roi.height, lens.fx, lens.fy, *centre)
    across, down = width / lens.width, height / lens.height
    if abs(across / down - 1) > _SAME_SHAPE:
        raise InputError(
            f"the depth image is {width}x{height}, "
            f"but its camera_info says {lens.width}x{lens.height}"
        )
    centre = (lens.cx + 0.5) * across - 0.5, (lens.cy + 0.5) * down - 0.5
    return Intrinsics(width, height, lens.fx * across, lens.fy * down, *centre)


def unpacked(image: Message) -> Message:
    """An image of the zstd transport as a raw one. Any other is given back."""
    return unpack_zstd(bytes(image.data)) if getattr(image, "format", "") == "zstd" else image


def pixels_of(image: Message, kind: str) -> Array:
    """(h, w) view of an `Image` whose pixels have NumPy type `kind`. Rows may be padded."""
    dtype = np.dtype(kind).newbyteorder(">" if image.is_bigendian else "<")
    data = np.frombuffer(image.data, np.uint8)
    if image.step < image.width * dtype.itemsize or len(data) < image.step * image.height:
        raise InputError(
            f"a {image.width}x{image.height} {image.encoding} image cannot have "
            f"{len(data)} bytes in rows of {image.step}"
        )
    return np.ndarray(
        (image.height, image.width), dtype, data, strides=(image.step, dtype.itemsize)
    )


def points_of(cloud: Message, names: Sequence[str]) -> Array:
    """(k, len(names)) of a `PointCloud2`'s float32 fields."""
    offsets = {field.name: field.offset for field in cloud.fields if field.datatype == _FLOAT32}
    step, data = cloud.point_step, np.frombuffer(cloud.data, np.uint8)
    if any(offsets.get(name, step) + 4 > step for name in names) or len(data) % step:
        raise InputError(f"a cloud must hold {', '.join(names)} as float32")
    octets = data.reshape(-1, step)[:, [offsets[name] + i for name in names for i in range(4)]]
    return np.ascontiguousarray(octets).view(">f4" if cloud.is_bigendian else "<f4")


def decode_colour(image: Message) -> Array:
    """(h, w, 3) uint8 RGB from an `Image`, or a `CompressedImage` in JPEG, PNG or zstd."""
    image = unpacked(image)
    if not hasattr(image, "encoding"):
        data = np.frombuffer(image.data, np.uint8)
        if not len(data) or (decoded := cv2.imdecode(data, cv2.IMREAD_COLOR)) is None:
            raise InputError(f"a colour image in {image.format!r} is damaged")
        return cv2.cvtColor(decoded, cv2.COLOR_BGR2RGB)
    if image.encoding not in (valid := [*COLOUR_ENCODINGS, *_YUV_ENCODINGS]):
        raise InputError(f"{image.encoding!r} is not colour (valid: {', '.join(valid)})")
    check_image_size(image.width, image.height)
    if image.encoding in _YUV_ENCODINGS:
        if image.width % 2:
            raise InputError(f"a {image.encoding} image cannot be {image.width} pixels wide")
        pairs = np.ascontiguousarray(pixels_of(image, "(2,)u1"))
        return cv2.cvtColor(pairs, _YUV_ENCODINGS[image.encoding])
    size, order = COLOUR_ENCODINGS[image.encoding]
    return np.ascontiguousarray(pixels_of(image, f"({size},)u1")[..., order])


def _metres(values: Array, unit: float) -> Array:
    metres = values * np.float32(unit)
    if values.dtype.kind == "u":
        metres[values == _SATURATED] = 0
    return metres


def _decode_raw(image: Message, unit: float | None) -> Array:
    if image.encoding not in DEPTH_ENCODINGS:
        raise InputError(f"{image.encoding!r} is not depth (valid: {', '.join(DEPTH_ENCODINGS)})")
    check_image_size(image.width, image.height)
    kind, usual = DEPTH_ENCODINGS[image.encoding]
    return _metres(pixels_of(image, kind), unit or usual)


def is_jpeg(image: Message) -> bool:
    return getattr(image, "format", "zstd") != "zstd" and bytes(image.data[:2]) == b"\xff\xd8"


def _decode_compressed(image: Message, unit: float | None) -> Array:
    data, form = bytes(image.data), image.format
    if is_jpeg(image):
        raise InputError(
            "the depth is JPEG, which keeps 8 bits of each distance and blurs its edges: "
            "use the raw topic, or the one ending in /compressedDepth"
        )
    if "compressedDepth" not in form:
        return _metres(decode_png(data), unit or 0.001)
    payload = data[_COMPRESSED_HEADER.size :]
    values = decode_rvl(payload) if "rvl" in form else decode_png(payload)
    if not form.startswith("32FC1"):
        return _metres(values, unit or 0.001)
    _, scale, offset = _COMPRESSED_HEADER.unpack_from(data)
    return np.where(values > 0, (unit or 1) * scale / (values - offset), 0).astype(np.float32)


def decode_depth(image: Message, unit: float | None = None) -> Array:
    """(h, w) float32 metres from an `Image` or a `CompressedImage`. Lost pixels are 0 or NaN.

    `unit` is the metres in one count, where it is not the encoding's own.
    """
    image = unpacked(image)
    return (_decode_raw if hasattr(image, "encoding") else _decode_compressed)(image, unit)
