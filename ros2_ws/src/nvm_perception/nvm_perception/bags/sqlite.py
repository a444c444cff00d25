"""rosbag2's SQLite files, read without leaving a lock or a journal beside them."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from nvm_perception.bags.records import (
    MAX_RECORD_BYTES,
    Damage,
    Record,
    check_size,
    wanted_definition,
)

MAGIC = b"SQLite format 3\0"

_MESSAGES = f"""SELECT topic_id, timestamp, length(data),
    CASE WHEN length(data) <= {MAX_RECORD_BYTES} THEN data END FROM messages ORDER BY id"""


def _definitions(database: sqlite3.Connection) -> dict[str, str]:
    """By type. The table came with ROS 2 Iron."""
    if not database.execute("PRAGMA table_info(message_definitions)").fetchall():
        return {}
    query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
    rows = database.execute(f"{query} WHERE encoding = 'ros2msg'")
    return {kind: wanted_definition(str(kind), str(text)) for kind, text in rows}


def _rows(uri: str) -> Iterator[Record]:
    try:
        with closing(sqlite3.connect(uri, uri=True)) as database:
            # Otherwise SQLite refuses the whole of a file that is shorter than its header says.
            database.execute("PRAGMA writable_schema = ON")
            listed = database.execute("SELECT id, name, type FROM topics")
            topics = {number: (name, kind) for number, name, kind in listed}
            definitions = _definitions(database)
            for topic, received, size, data in database.execute(_MESSAGES):
                check_size(size)
                name, kind = topics[topic]
                yield Record(name, kind, received, data, False, definitions.get(kind, ""))
    except (sqlite3.DatabaseError, TypeError) as error:
        raise Damage(f"SQLite reports: {error}") from None


def read_sqlite(path: Path, inflating: IO[bytes] | None) -> Iterator[Record]:
    """`inflating` gives the content of a compressed file, after its magic."""
    log = path.with_name(f"{path.name}-wal")
    if inflating is None and not (log.is_file() and log.stat().st_size):
        yield from _rows(f"{path.resolve().as_uri()}?immutable=1")
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "bag.db3")
        if inflating is None:  # The last messages are in the log, and reading it writes.
            shutil.copyfile(path, copy)
            shutil.copyfile(log, f"{copy}-wal")
        else:
            with copy.open("wb") as file, suppress(EOFError):  # SQLite then finds the damage.
                file.write(MAGIC)
                shutil.copyfileobj(inflating, file)
        yield from _rows(copy.as_uri())
