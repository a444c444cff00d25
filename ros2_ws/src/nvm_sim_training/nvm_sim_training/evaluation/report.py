"""`nvm evaluate --report`: the scores, a row for each episode, and each failure to watch again."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from nvm_control.robot.spec import RobotSpec
from nvm_perception.errors import InputError, printable
from nvm_perception.files.runs import keep_copy, replacing, sole_writer
from nvm_perception.geometry import Array
from nvm_sim_training.drawing.clips import write_clip
from nvm_sim_training.evaluation.episodes import Outcomes
from nvm_sim_training.evaluation.records import EpisodeRecord
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.course_file import course_text

FORMAT = 1
CLIPS = 6  # Shared among the terrains, in turn.

_CLIP_STEPS = 200
_MAX_MOTION_BYTES = 1_000_000
_COLUMNS = (
    *("terrain", "episode", "passed", "traversed", "seconds", "x", "y", "z"),
    *("cause", "robot_said", "course", "clip"),
)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """From before the episodes are run, so that none is run in vain and no report is lost."""
    with sole_writer(folder):
        if any((folder / name).exists() for name in ("episodes.csv", "failures")):
            raise InputError(f"{folder} holds a report already: name another folder")
        keep_copy(folder / "scores.json")  # Of a run that was cut short.
        yield


def write_scores(folder: Path, scores: Mapping[str, Any]) -> None:
    with replacing(folder / "scores.json") as file:
        file.write(json.dumps(scores).encode())


def as_text(label: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return re.sub(r"^(?=\s*[=+@-])", "'", printable(label))


def _clip(path: Path, course: Course, motion: Array, caption: str, robot: RobotSpec) -> None:
    held = np.vstack([motion, motion[[-1] * 25]]).astype(float)  # Half a second on the ending.
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        write_clip(
            partial := Path(folder, path.name), course, held[:, :7], held[:, 7:], caption, robot
        )
        partial.replace(path)


def _write_episodes(folder: Path, rows: list[dict[str, object]]) -> None:
    table = csv.DictWriter(text := io.StringIO(), _COLUMNS)
    table.writeheader()
    table.writerows(rows)
    with replacing(folder / "episodes.csv") as file:
        file.write(text.getvalue().encode(errors="backslashreplace"))


def _row(terrain: str, number: int, record: EpisodeRecord, traversed: float) -> dict[str, object]:
    """The course and the clip are added once their files are whole."""
    outcome = int(not record.cause), round(traversed, 3), record.seconds, *record.place
    cells = as_text(terrain), number, *outcome, record.cause, record.remark, "", ""
    return dict(zip(_COLUMNS, cells, strict=True))


def _write_failure(path: Path, course: Course, motion: Array, record: EpisodeRecord) -> None:
    about = {"format": FORMAT, "cause": record.cause, "robot": record.robot.to_values()}
    with replacing(path.with_suffix(".npz")) as file:
        np.savez_compressed(file, motion=motion, about=json.dumps(about))
    with replacing(path) as file:
        file.write(course_text(course).encode())


def write_report(
    folder: Path, outcomes: Mapping[str, Sequence[Outcomes]], on_progress: Callable[[float], None]
) -> None:
    """The table, the failures and then the clips, so that a signal or a full disk costs least."""
    rows, failures, stems = list[dict[str, object]](), list[tuple[Any, ...]](), set[str]()
    for terrain, batches in outcomes.items():
        stem = re.sub(r"[^a-z0-9]+", "_", terrain.lower()).strip("_")[:40] or "course"
        stems.add(stem := f"{stem}_{len(rows)}" if stem in stems else stem)
        ends = [end for b in batches for end in zip(b.records, b.traversed, strict=True)]
        before = len(failures)
        for number, (record, traversed) in enumerate(ends):
            rows.append(_row(terrain, number, record, float(traversed)))
            if record.motion is not None:
                turn = len(failures) - before
                failures.append((turn, rows[-1], f"failures/{stem}-{number}", record))
    _write_episodes(folder, rows)
    (folder / "failures").mkdir()
    try:
        for _, row, name, record in failures:
            _write_failure(folder / f"{name}.json", record.course, record.motion, record)
            row["course"] = f"{name}.json"
        filmed = sorted(failures, key=lambda failure: failure[0])[:CLIPS]
        for count, (_, row, name, record) in enumerate(filmed, 1):
            motion = record.motion[-_CLIP_STEPS:]
            _clip(folder / f"{name}.mp4", record.course, motion, record.cause, record.robot)
            row["clip"] = f"{name}.mp4"
            on_progress(count / len(filmed))
    finally:
        _write_episodes(folder, rows)


def watch_again(course: Course, motion_file: Path, video: Path) -> None:
    if not motion_file.is_file():
        raise InputError(f"{motion_file} is missing: only a report's failures can be watched")
    try:
        with np.load(motion_file) as stored:
            if sum(entry.file_size for entry in stored.zip.infolist()) > _MAX_MOTION_BYTES:
                raise ValueError("it is too large")
            motion, about = stored["motion"].astype(float), json.loads(str(stored["about"]))
        if about["format"] != FORMAT:
            raise ValueError(f"its format is {about['format']}, and this release reads {FORMAT}")
        if motion.shape[1:] != (19,) or not len(motion) or not np.isfinite(motion).all():
            raise ValueError("it holds no poses and joint angles")
        cause, robot = str(about["cause"]), RobotSpec.from_values(about["robot"])
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{motion_file} is not a failure's motion: {error}") from None
    _clip(video, course, motion, cause, robot)
