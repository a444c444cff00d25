"""What the three storage formats share: a record, bounded reads and bounded decompression."""

import bz2
from dataclasses import dataclass
from typing import IO, Any

import lz4.frame

from nvm_perception.errors import InputError
from nvm_perception.files.zstandard import zstd

MAX_RECORD_BYTES = 256 << 20
MAX_NAME, _MAX_DEFINITION = 500, 20_000  # Characters

_DECOMPRESSORS: dict[str, Any] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


class Damage(Exception):
    """A file cannot be read past this point."""


@dataclass(frozen=True)
class Record:
    topic: str
    type: str  # As ROS 2 names it.
    received_ns: int
    data: bytes
    ros1: bool = False
    definition: str = ""  # Of a type that ROS does not ship, if we read it and the bag holds it.


def wanted_definition(kind: str, text: str) -> str:
    """Only a `LowState` is read by the bag's own definition."""
    return text[:_MAX_DEFINITION] if kind.endswith("/LowState") else ""


def check_size(size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise InputError(
            f"a chunk or message of {size >> 20} MB: the limit is {MAX_RECORD_BYTES >> 20} MB"
        )


def read_up_to(file: IO[bytes], size: int) -> bytes:
    """Fewer bytes come back from a file that was cut off."""
    check_size(size)
    return file.read(size)


def inflate(data: bytes, compression: str) -> bytes:
    """As much as `data` holds, even if it was cut off."""
    if compression in ("", "none"):
        return data
    if compression not in _DECOMPRESSORS:
        raise Damage(f"it has an unknown compression, {compression!r:.20}")
    decompressor, pieces, size = _DECOMPRESSORS[compression](), [], 0
    try:
        while not decompressor.eof and (piece := decompressor.decompress(data, 4 << 20)):
            data, size = b"", size + len(piece)
            check_size(size)
            pieces.append(piece)
    except (zstd.ZstdError, RuntimeError, OSError):
        raise Damage("a compressed part is corrupt") from None
    return b"".join(pieces)
