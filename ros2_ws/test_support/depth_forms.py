"""One depth image in each form that a driver or a transport gives it."""

import gzip
import struct

import cv2
import numpy as np

from nvm_perception.bags.bag import typestore
from nvm_perception.files.zstandard import zstd

TYPES = typestore().types


def header(nanoseconds=10**9, frame_id=""):
    stamp = TYPES["builtin_interfaces/msg/Time"](*divmod(nanoseconds, 10**9))
    return TYPES["std_msgs/msg/Header"](stamp, frame_id)


def raw(head, pixels, encoding, big_endian=False, padding=0):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<")).view("u1")
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    layout = (*pixels.shape, encoding, int(big_endian), rows.shape[1])
    return TYPES["sensor_msgs/msg/Image"](head, *layout, rows.ravel())


def compressed(head, form, payload):
    return TYPES["sensor_msgs/msg/CompressedImage"](head, form, np.frombuffer(payload, "u1"))


def rvl(pixels):
    """Wilson's encoder, a pixel at a time."""
    nibbles, values, place, previous = [], pixels.ravel().tolist(), 0, 0

    def put(number):
        while number > 7:
            nibbles.append(number & 7 | 8)
            number >>= 3
        nibbles.append(number)

    while place < len(values):
        start = place
        while place < len(values) and values[place] == 0:
            place += 1
        put(place - start)
        start = place
        while place < len(values) and values[place] != 0:
            place += 1
        put(place - start)
        for value in values[start:place]:
            delta, previous = value - previous, value
            put(2 * delta if delta >= 0 else -2 * delta - 1)
    digits = "".join(f"{nibble:x}" for nibble in nibbles + [0] * (-len(nibbles) % 8))
    words = np.frombuffer(bytes.fromhex(digits), ">u4").astype("<u4")
    return struct.pack("<II", *pixels.shape[::-1]) + words.tobytes()


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def jpeg(head, mm):
    return compressed(head, "16UC1; jpeg compressed", cv2.imencode(".jpg", mm.astype("u1"))[1])


def zstd_transport(head, mm, pack):
    """Its releases pack with gzip, and then with zstd."""
    about = struct.pack("<IIBII", *mm.shape, 0, 2 * mm.shape[1], 5) + b"16UC1"
    return compressed(head, "zstd", about + pack(mm.astype("<u2").tobytes()))


JUNK = b"\0\0\0\0junkjunk"  # The encoder leaves two of the header's fields uninitialised.
FORMS = {
    "16UC1": lambda head, mm: raw(head, mm, "16UC1"),
    "mono16": lambda head, mm: raw(head, mm, "mono16"),
    "32FC1": lambda head, mm: raw(head, np.where(mm, mm * np.float32(0.001), np.nan), "32FC1"),
    "padded": lambda head, mm: raw(head, mm, "16UC1", padding=6),
    "big_endian": lambda head, mm: raw(head, mm, "16UC1", big_endian=True),
    "png": lambda head, mm: compressed(head, "16UC1; compressedDepth", JUNK + png(mm)),
    "rvl": lambda head, mm: compressed(head, "16UC1; compressedDepth rvl", JUNK + rvl(mm)),
    "gzip": lambda head, mm: zstd_transport(head, mm, gzip.compress),
    "zstd": lambda head, mm: zstd_transport(head, mm, zstd.compress),
}
