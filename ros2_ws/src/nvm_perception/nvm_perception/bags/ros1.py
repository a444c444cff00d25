"""ROS 1 bags in file order, so that one which was never closed needs no reindexing."""

import struct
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

MAGIC = b"#ROSBAG V2.0\n"

_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"

Fields = dict[bytes, bytes]


def _number(four_bytes: bytes) -> int:
    return struct.unpack("<I", four_bytes)[0]


def _fields(header: bytes) -> Fields:
    file, fields = BytesIO(header), {}
    while size := file.read(4):
        name, _, value = file.read(_number(size)).partition(b"=")
        fields[name] = value
    return fields


def _unchunked(file: IO[bytes], in_chunk: bool = False) -> Iterator[tuple[Fields, bytes]]:
    while head := file.read(4):
        fields = _fields(file.read(min(_number(head), 1 << 20)))
        size = _number(file.read(4))
        body = read_up_to(file, size)
        if fields[b"op"] == _CHUNK and not in_chunk:
            check_size(_number(fields[b"size"]))
            content = inflate(body, fields[b"compression"].decode(errors="replace"))
            yield from _unchunked(BytesIO(content), in_chunk=True)
        if len(body) < size:
            raise Damage("it is cut off")
        yield fields, body


def read_ros1(file: IO[bytes]) -> Iterator[Record]:
    """From a file positioned after its magic."""
    connections: dict[bytes, tuple[str, str, str]] = {}
    for fields, body in _unchunked(file):
        if fields[b"op"] == _CONNECTION:
            about = {key: text.decode(errors="replace") for key, text in _fields(body).items()}
            topic = fields[b"topic"][:MAX_NAME].decode(errors="replace")
            kind = about[b"type"][:MAX_NAME].replace("/", "/msg/")
            definition = wanted_definition(kind, about.get(b"message_definition", ""))
            connections[fields[b"conn"]] = topic, kind, definition
        elif fields[b"op"] == _MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", fields[b"time"])
            topic, kind, definition = connections[fields[b"conn"]]
            yield Record(topic, kind, seconds * 10**9 + nanoseconds, body, True, definition)
