"""Where the parts of the page wait until it asks: the newest of each, or all of a bag's."""

import json
import math
import os
import time
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from typing import IO, Any, NamedTuple, Protocol

from nvm_perception.errors import InputError

ALWAYS = -math.inf  # The time of a part that holds for a whole bag.

Make = Callable[[], dict[str, Any]]


class Part(NamedTuple):
    serial: int  # It changes with the content.
    age: float  # s
    text: Callable[[], str]  # The content, as JSON.


class Store(Protocol):
    def put(self, name: str, now: float, make: Make) -> None: ...

    def parts(self, at: float) -> dict[str, Part]: ...


def _text(make: Make) -> str:
    try:
        return json.dumps(make(), allow_nan=False)
    except (InputError, ValueError) as error:
        return json.dumps({"error": f"{error!s:.300}"})


class Newest:
    """A part is made only if a page asks for it, in that page's thread. So none can hold us up."""

    def __init__(self) -> None:
        self._parts: dict[str, tuple[int, float, Callable[[], str]]] = {}
        self._serial = 0

    def put(self, name: str, now: float, make: Make) -> None:
        """`now` is the steady clock's."""
        self._serial += 1
        self._parts[name] = self._serial, now, cache(lambda: _text(make))

    def parts(self, at: float) -> dict[str, Part]:
        """As they are now, whatever time is asked for."""
        held, now = self._parts.copy(), time.monotonic()
        return {name: Part(serial, now - put, text) for name, (serial, put, text) in held.items()}


class Archive:
    """Parts go to a file, so that memory holds only their times and places."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._end = file.fileno(), 0
        self._index: dict[str, tuple[array, array, array]] = {}  # Times, offsets and sizes.
        self._last: dict[str, str] = {}

    def put(self, name: str, now: float, make: Make) -> None:
        times, offsets, sizes = self._index.setdefault(name, (array("d"), array("q"), array("q")))
        if (text := _text(make)) == self._last.get(name):
            offsets.append(offsets[-1])
            sizes.append(sizes[-1])
        else:
            packed, self._last[name] = zlib.compress(text.encode(), 1), text
            if os.pwrite(self._file, packed, self._end) < len(packed):
                raise InputError("the temporary folder is full: set TMPDIR to one with more room")
            offsets.append(self._end)
            sizes.append(len(packed))
            self._end += len(packed)
        times.append(max([now, *times[-1:]]))

    def parts(self, at: float) -> dict[str, Part]:
        return {
            name: Part(offsets[last], at - times[last], self._reader(offsets[last], sizes[last]))
            for name, (times, offsets, sizes) in self._index.items()
            if (last := bisect_right(times, at) - 1) >= 0
        }

    def _reader(self, offset: int, size: int) -> Callable[[], str]:
        return lambda: zlib.decompress(os.pread(self._file, size, offset)).decode()
