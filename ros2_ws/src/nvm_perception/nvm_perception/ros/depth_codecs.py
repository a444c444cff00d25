"""The payloads of compressed images: PNG and RVL of `compressedDepth`, and the `zstd` transport."""

import struct
import zlib
from types import SimpleNamespace

import cv2
import numpy as np

from nvm_perception.camera import check_image_size
from nvm_perception.errors import InputError
from nvm_perception.files.zstandard import ZSTD_MAGIC, zstd
from nvm_perception.geometry import Array

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_ZSTD_HEADER = struct.Struct("<IIBII")
_MAX_PIXEL_BYTES = 8
_MAX_NIBBLES = 9  # In one RVL number; more would not fit a run of the largest image.


def decode_png(payload: bytes) -> Array:
    """(h, w) uint16."""
    if len(payload) < 24 or not payload.startswith(_PNG_SIGNATURE):
        raise InputError("the compressed depth is not a PNG")
    check_image_size(*struct.unpack_from(">II", payload, 16))
    image = cv2.imdecode(np.frombuffer(payload, np.uint8), cv2.IMREAD_UNCHANGED)
    if image is None:
        raise InputError("the compressed depth is a damaged PNG")
    if image.dtype != np.uint16 or image.ndim != 2:
        raise InputError("the PNG is not 16-bit grey, so it holds no depth: use compressedDepth")
    return image


def _rvl_numbers(words: Array) -> Array:
    """Each number is a run of nibbles: three bits, lowest first, and a flag that more follow."""
    octets = words.astype(">u4").view(np.uint8)
    nibbles = np.stack([octets >> 4, octets & 15], 1).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths = np.diff(ends, prepend=-1)
    if lengths.max(initial=0) > _MAX_NIBBLES:
        raise InputError("the compressed depth is damaged RVL")
    numbers = nibbles[ends].astype(np.int32)
    for back in range(1, lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
    return numbers


def decode_rvl(payload: bytes) -> Array:
    """(h, w) uint16 from runs of zeros and runs of zigzag differences (Wilson, 2017)."""
    if len(payload) < 12:
        raise InputError("the compressed depth is damaged RVL")
    width, height = struct.unpack_from("<II", payload)
    check_image_size(width, height)
    numbers = _rvl_numbers(np.frombuffer(payload, "<u4", len(payload) // 4 - 2, 8))
    runs: list[int] = []
    headers: list[int] = []
    place = pixels = 0
    while pixels < width * height and place + 2 <= len(numbers):
        zeros, values = numbers.item(place), numbers.item(place + 1)
        runs += (zeros, values)
        headers += (place, place + 1)
        place, pixels = place + 2 + values, pixels + zeros + values
    if pixels != width * height or place > len(numbers):
        raise InputError("the compressed depth is damaged RVL")
    zigzag = np.delete(numbers[:place], headers)
    image = np.zeros(width * height, np.uint16)
    image[np.repeat(np.arange(len(runs)) % 2 == 1, runs)] = np.cumsum(zigzag >> 1 ^ -(zigzag & 1))
    return image.reshape(height, width)


def unpack_zstd(payload: bytes) -> SimpleNamespace:
    """The fields of the `Image` within. Early releases of the transport pack with gzip."""
    try:
        height, width, big, step, size = _ZSTD_HEADER.unpack_from(payload)
        check_image_size(width, height)
        name, packed = payload[_ZSTD_HEADER.size :][:size], payload[_ZSTD_HEADER.size + size :]
        is_zstd = packed.startswith(ZSTD_MAGIC)
        unpacker = zstd.ZstdDecompressor() if is_zstd else zlib.decompressobj(zlib.MAX_WBITS | 32)
        data = unpacker.decompress(packed, height * min(step, width * _MAX_PIXEL_BYTES + 64) + 1)
    except (struct.error, zlib.error, zstd.ZstdError):
        raise InputError("the image from the zstd transport is damaged") from None
    encoding = name[:40].decode(errors="replace")
    return SimpleNamespace(
        height=height, width=width, encoding=encoding, is_bigendian=big, step=step, data=data
    )
