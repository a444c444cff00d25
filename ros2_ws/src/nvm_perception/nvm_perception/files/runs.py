"""What any long run needs to survive a kill: one writer, whole files and a clean stop."""

import ctypes
import fcntl
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from nvm_perception.errors import InputError, printable

SAVE_INTERVAL = 30.0  # s

_PR_SET_PDEATHSIG = 1


def end_with_parent() -> None:
    """For a child process, which would otherwise outlive a parent that is killed."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def leave_stopping_to_parent() -> None:
    """For a worker. Ctrl-C and a closed terminal reach it too, while its parent has yet to save."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)


def on_stop_signals(stop: Callable[[], None]) -> dict[signal.Signals, Any]:
    """Ctrl-C, a kill or a closed terminal calls `stop`. Returns the handlers that were replaced."""
    terminals = [descriptor for descriptor in (1, 2) if os.isatty(descriptor)]

    def handle(number: int, _: object) -> None:
        if number == signal.SIGHUP:
            for descriptor in terminals:  # Printing would now fail, in the middle of a save.
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        stop()

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Under nohup, it goes on.
        numbers.append(signal.SIGHUP)
    return {number: signal.signal(number, handle) for number in numbers}


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    stop = threading.Event()
    previous = on_stop_signals(stop.set)
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """The lock dies with its process, so a killed run leaves none behind."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another process is writing in {folder}") from None
        yield


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole, and not before."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # A full disk's error names no file.
        raise
    finally:
        partial.unlink(missing_ok=True)


def keep_copy(path: Path, pattern: str = "*") -> Path | None:
    """Before a file, or a folder's files that match `pattern`, are replaced: copy them, and say so.

    `agent.json` goes to `agent.old-1.json`, and a folder's files to `old-1` within it, under the
    first free number. Returns the copy, or None if there is nothing to lose.
    """
    in_folder = path.is_dir()
    files = [file for file in (path.glob(pattern) if in_folder else [path]) if file.is_file()]
    if not files:
        return None
    copies = (
        path / f"old-{n}" if in_folder else path.with_stem(f"{path.stem}.old-{n}") for n in count(1)
    )
    copy = next(copy for copy in copies if not os.path.lexists(copy))
    with TemporaryDirectory(
        prefix=".partial-", dir=copy.parent
    ) as scratch:  # Whole, or not at all.
        partial = Path(scratch, copy.name)
        if in_folder:
            partial.mkdir()
        for file in files:
            shutil.copy2(file, partial)
        partial.rename(copy)
    print(printable(f"What was in {path} is kept in {copy}."), file=sys.stderr)
    return copy
