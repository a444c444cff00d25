"""`nvm evaluate --report`: a row for each episode, and each failure kept to be watched again."""

import csv
import json
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nvm_control.robot.spec import RobotSpec
from nvm_perception.errors import InputError, printable
from nvm_perception.geometry import Array
from nvm_sim_training.drawing.clips import write_clip
from nvm_sim_training.evaluation.episodes import Outcomes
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


def claim_folder(folder: Path) -> None:
    """Before the episodes are run, so that none is run in vain and no report is lost."""
    folder.mkdir(parents=True, exist_ok=True)
    if any((folder / name).exists() for name in ("episodes.csv", "failures")):
        raise InputError(f"{folder} holds a report already: name another folder")


def _as_text(label: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return re.sub(r"^(?=\s*[=+@-])", "'", printable(label))


def _clip(path: Path, course: Course, motion: Array, caption: str, robot: RobotSpec) -> None:
    held = np.vstack([motion, motion[[-1] * 25]]).astype(float)  # Half a second on the ending.
    write_clip(path, course, held[:, :7], held[:, 7:], caption, robot)


def write_report(folder: Path, outcomes: Mapping[str, Sequence[Outcomes]]) -> None:
    (folder / "failures").mkdir()
    rows, failures, stems = list[list[object]](), list[tuple[Any, ...]](), set[str]()
    for terrain, batches in outcomes.items():
        stem = re.sub(r"[^a-z0-9]+", "_", terrain.lower()).strip("_")[:40] or "course"
        stems.add(stem := f"{stem}_{len(rows)}" if stem in stems else stem)
        ends = [end for b in batches for end in zip(b.records, b.traversed, strict=True)]
        before = len(failures)
        for number, (record, traversed) in enumerate(ends):
            row = [_as_text(terrain), number, int(not record.cause), round(float(traversed), 3)]
            rows.append([*row, record.seconds, *record.place, record.cause, record.remark, "", ""])
            if record.course is None or record.motion is None:
                continue
            rows[-1][-2] = name = f"failures/{stem}-{number}.json"
            (folder / name).write_text(course_text(record.course))
            about = {"format": FORMAT, "cause": record.cause, "robot": record.robot.to_values()}
            motion_file = (folder / name).with_suffix(".npz")
            np.savez_compressed(motion_file, motion=record.motion, about=json.dumps(about))
            turn = len(failures) - before
            failures.append((turn, rows[-1], name, record.course, record.motion, record))
    for _, row, name, course, motion, record in sorted(failures, key=lambda one: one[0])[:CLIPS]:
        row[-1] = clip = name.removesuffix(".json") + ".mp4"
        _clip(folder / clip, course, motion[-_CLIP_STEPS:], record.cause, record.robot)
    with (folder / "episodes.csv").open("w", newline="", errors="backslashreplace") as file:
        csv.writer(file).writerows([_COLUMNS, *rows])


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
