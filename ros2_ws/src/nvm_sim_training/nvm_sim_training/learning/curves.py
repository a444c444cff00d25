"""A run's curves, for TensorBoard."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


@contextmanager
def open_curves(
    folder: Path, steps_taken: int
) -> Iterator[Callable[[int, dict[str, float]], None]]:
    """Gives a function to call with a step and its values. Those past `steps_taken` are dropped.

    TensorBoard's own writer works in a thread, where a full disk would end in a traceback.
    """
    with (folder / f"events.out.tfevents.{time.time_ns()}").open("wb") as file:

        def write(**fields: Any) -> None:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
            file.flush()

        def plot(step: int, values: dict[str, float]) -> None:
            points = [Summary.Value(tag=name, simple_value=value) for name, value in values.items()]
            write(step=step, summary=Summary(value=points))

        write(file_version="brain.Event:2")
        write(step=steps_taken + 1, session_log=SessionLog(status=SessionLog.START))
        yield plot
