"""A bag: a folder or a bare file. Each file's own first bytes tell its format."""

import re
import struct
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import IO

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from nvm_perception.bags import mcap, ros1, sqlite
from nvm_perception.bags.low_state import is_low_state, low_state_types
from nvm_perception.bags.records import Damage, Record, inflate
from nvm_perception.errors import InputError
from nvm_perception.files.zstandard import ZSTD_MAGIC, zstd
from nvm_perception.ros.messages import Message

_STORAGE_NAME = re.compile(r"[^.].*\.(mcap|db3|bag)(\.zstd|\.active)?", re.IGNORECASE)
_SAMPLES, _MAX_SAMPLE_BYTES = 32, 4096  # Of each topic.
_MAX_TOPICS, _MAX_FIRST_BYTES = 2000, 300 << 20
_MAX_INFLATION, _ALWAYS_READ_BYTES = 2000, 1 << 30


@cache
def typestore(ros1: bool = False) -> Typestore:
    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)


def trailing_unit(record: Record) -> bytes:
    """The float32 that the RealSense SDK appends to a ROS 1 `Image`, or nothing."""
    if not (record.ros1 and record.type == "sensor_msgs/msg/Image"):
        return b""
    end = 0
    for fixed in (12, 8, 5):  # The bytes before its frame id, its encoding and its pixels.
        end += fixed + 4 + int.from_bytes(record.data[end + fixed : end + fixed + 4], "little")
    return record.data[end:] if len(record.data) == end + 4 else b""


def decode(record: Record) -> Message:
    own = is_low_state(record.type)
    store = low_state_types(record.type, record.definition) if own else typestore(record.ros1)
    read = store.deserialize_ros1 if record.ros1 else store.deserialize_cdr
    try:
        return read(record.data[:-4] if trailing_unit(record) else record.data, record.type)
    except (SerdeError, struct.error, ValueError, LookupError, AssertionError, RecursionError):
        raise InputError(f"a message on {record.topic} is not a valid {record.type}") from None


def stamp_as_written_ns(record: Record) -> int:
    """Of a message with a header, without decoding it."""
    # Four bytes come first: a sequence number in ROS 1, the byte order in ROS 2.
    order = "<" if record.ros1 or record.data[1:2] != b"\0" else ">"
    seconds, nanoseconds = struct.unpack_from(f"{order}II", record.data[:12].ljust(12, b"\0"), 4)
    return seconds * 10**9 + nanoseconds


def header_stamp_ns(record: Record) -> int:
    """A stamp that was never set counts as the time of receipt."""
    return stamp_as_written_ns(record) or record.received_ns


def _in_natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]


def _storage_files(path: Path) -> list[Path]:
    folder = path.parent if path.name == "metadata.yaml" else path
    if not folder.is_dir():
        if not path.exists():
            raise InputError(f"there is no bag at {path}")
        return [path]
    files = [file for file in folder.iterdir() if _STORAGE_NAME.fullmatch(file.name)]
    # A recorder killed while it compressed a file leaves that file in both forms.
    files = [f for f in files if not (f.suffix == ".zstd" and f.with_suffix("") in files)]
    if not files:
        raise InputError(f"{folder} is not a bag: it holds no .mcap, .db3 or .bag file")
    return sorted(files, key=_in_natural_order)


def _read_file(path: Path) -> Iterator[Record]:
    with ExitStack() as stack:
        raw = stack.enter_context(path.open("rb"))
        compressed = raw.peek(4).startswith(ZSTD_MAGIC)
        file: IO[bytes] = stack.enter_context(zstd.open(raw)) if compressed else raw  # type: ignore[arg-type]
        start = b""
        for magic in (mcap.MAGIC, ros1.MAGIC, sqlite.MAGIC):  # Shortest first.
            start += file.read(len(magic) - len(start))
            if start == magic:
                break
        if start == mcap.MAGIC:
            yield from mcap.read_mcap(file)
        elif start == ros1.MAGIC:
            yield from ros1.read_ros1(file)
        elif start == sqlite.MAGIC:
            yield from sqlite.read_sqlite(path, file if compressed else None)
        else:
            raise Damage("it is not MCAP, SQLite or a ROS 1 bag" if start else "it is empty")


@dataclass
class Topic:
    name: str
    type: str
    first: Record
    count: int = 0
    last_ns: int = 0
    samples: list[Record] = field(default_factory=list)  # Small messages from all along the topic.
    stamps_vary: bool = False  # For a type with a header.
    receipts_vary: bool = False
    _stride: int = 1

    def add(self, record: Record) -> None:
        if self.count % self._stride == 0 and len(record.data) <= _MAX_SAMPLE_BYTES:
            self.samples.append(record)
            if len(self.samples) > _SAMPLES:
                # Uneven, so as not to fall in step with a gait, or with a second publisher.
                del self.samples[1::3]
                self._stride += self._stride // 2 + 1
        self.count, self.last_ns = self.count + 1, max(self.last_ns, record.received_ns)
        self.receipts_vary |= record.received_ns != self.first.received_ns
        self.stamps_vary |= record.data[4:12] != self.first.data[4:12]

    def sampled(self) -> list[Message]:
        """Those of the samples that can be decoded."""
        messages = []
        for record in self.samples:
            with suppress(InputError):
                messages.append(decode(record))
        return messages


class Bag:
    """Reads the files once to list `topics`, and again for each call of `records`."""

    def __init__(self, path: Path) -> None:
        self.path, self._files = path, _storage_files(path)
        self.damage: dict[str, tuple[int, str]] = {}  # By file: the last receipt, and the cause.
        self.topics: dict[str, Topic] = {}
        self._list_topics()
        if self.damage and not self.topics:
            name, (_, cause) = next(iter(self.damage.items()))
            raise InputError(f"no message can be read from {name}: {cause}")

    def _list_topics(self) -> None:
        stored = sum(file.stat().st_size for file in self._files)
        held = read = 0
        for record in self.records():
            read += len(record.data) + 100  # An empty message takes time too.
            if read > max(_ALWAYS_READ_BYTES, _MAX_INFLATION * stored):
                raise InputError(f"{self.path} unpacks to over {_MAX_INFLATION} times its size")
            if record.topic not in self.topics:
                held += len(record.data)
                if len(self.topics) == _MAX_TOPICS or held > _MAX_FIRST_BYTES:
                    raise InputError(
                        f"{self.path} has over {_MAX_TOPICS} topics, or over "
                        f"{_MAX_FIRST_BYTES >> 20} MB in one message of each: "
                        "keep the robot's and the camera's with `ros2 bag convert`"
                    )
                self.topics[record.topic] = Topic(record.topic, record.type, record)
            self.topics[record.topic].add(record)

    def records(self) -> Iterator[Record]:
        """In the order of recording, up to the damage in each file."""
        received = 0
        for path in self._files:
            try:
                for record in _read_file(path):
                    if not record.ros1 and record.data.startswith(ZSTD_MAGIC):
                        record = replace(record, data=inflate(record.data, "zstd"))
                    received = record.received_ns
                    yield record
            except Damage as damage:
                self.damage[path.name] = received, str(damage)
            except (EOFError, struct.error, KeyError, zstd.ZstdError):
                self.damage[path.name] = received, "it is cut off or corrupt"
            except InputError as error:
                raise InputError(f"{path}: {error}") from None

    def of_type(self, *types: str) -> list[Topic]:
        return [topic for topic in self.topics.values() if topic.type in types]

    def describe_topics(self) -> str:
        lines = [f"  {t.name} ({t.type}, {t.count} messages)" for t in self.topics.values()]
        return "\n".join(["Its topics are:", *sorted(lines)]) if lines else "It has no messages."
