"""MCAP in file order. It needs no index or footer, which a killed recorder never writes."""

import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import IO

from nvm_perception.bags.records import (
    MAX_NAME,
    Damage,
    Record,
    check_size,
    inflate,
    read_up_to,
    wanted_definition,
)

MAGIC = b"\x89MCAP0\r\n"

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 2, 3, 4, 5, 6, 15


def _text(body: bytes, offset: int) -> str:
    (size,) = struct.unpack_from("<I", body, offset)
    return body[offset + 4 : offset + 4 + min(size, MAX_NAME)].decode(errors="replace")


def _schema(body: bytes) -> tuple[str, str]:
    """The type's name and definition."""
    encoding_at = 6 + struct.unpack_from("<I", body, 2)[0]
    kind, encoding = _text(body, 2), _text(body, encoding_at)
    text = body[encoding_at + 8 + len(encoding) :] if encoding.endswith("msg") else b""
    return kind, wanted_definition(kind, text.decode(errors="replace"))


def _unchunked(file: IO[bytes], in_chunk: bool = False) -> Iterator[tuple[int, bytes]]:
    while len(head := file.read(9)) == 9:
        kind, size = struct.unpack("<BQ", head)
        if kind in (_DATA_END, _FOOTER):
            return
        if kind == 0 or size >> 40:  # A power loss can leave zeros, or anything, at the end.
            raise Damage("it ends in bytes that are no record")
        body = read_up_to(file, size)
        if kind == _CHUNK and not in_chunk:
            inflated_size, crc, name_size = struct.unpack_from("<QII", body, 16)
            check_size(inflated_size)
            content = inflate(body[40 + name_size :], _text(body, 28))
            if crc and len(body) == size and zlib.crc32(content) != crc:
                raise Damage("a chunk fails its checksum")
            yield from _unchunked(BytesIO(content), in_chunk=True)
        if len(body) < size:
            raise Damage("it is cut off")
        yield kind, body
    if not in_chunk:
        raise Damage("it is cut off")


def read_mcap(file: IO[bytes]) -> Iterator[Record]:
    """From a file positioned after its magic."""
    types: dict[int, tuple[str, str]] = {}
    channels: dict[int, tuple[str, str, str]] = {}
    for kind, body in _unchunked(file):
        if kind == _SCHEMA:
            types[struct.unpack_from("<H", body)[0]] = _schema(body)
        elif kind == _CHANNEL:
            channel, schema = struct.unpack_from("<HH", body)
            channels[channel] = _text(body, 4), *types.get(schema, ("", ""))
        elif kind == _MESSAGE:
            channel, _, received = struct.unpack_from("<HIQ", body)
            topic, name, definition = channels[channel]
            yield Record(topic, name, received, body[22:], False, definition)
