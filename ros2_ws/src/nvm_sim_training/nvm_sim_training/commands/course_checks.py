"""What `nvm course` and `nvm course import` say of a course."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Result
from nvm_perception.files.runs import keep_copy

if TYPE_CHECKING:
    from nvm_sim_training.terrain.course import Course

_WITH_IMAGES = (".yaml", ".yml", ".obj", ".dae", ".gltf")
_MOST_LINES = 30
_TOO_LOW = (
    "The ground goes below the start, which is a fall by the paper's rules: "
    'write "format": 2, or score it with --suite field.'
)


def picture_named(path: Path) -> Path:
    """As `path`, but never in the place of a floor map's image or a model's texture."""
    taken = any(path.with_suffix(suffix).exists() for suffix in _WITH_IMAGES)
    return path.with_suffix(".course.png" if taken else ".png")


def make_way_for(*files: Path | None) -> None:
    for path in filter(None, files):
        if path.is_dir():
            raise InputError(f"{path} is a folder: name a file")
        path.parent.mkdir(parents=True, exist_ok=True)
        keep_copy(path)


def checked(course: "Course", picture_file: Path | None) -> Result:
    import cv2

    from nvm_sim_training.evaluation.judge import time_allowed
    from nvm_sim_training.terrain.drawing import draw_course
    from nvm_sim_training.terrain.problems import IMPOSSIBLE, problems_along, worst_along
    from nvm_sim_training.terrain.profile import profile_of

    profile = profile_of(course)
    problems = problems_along(course, profile)
    picture, storeys = draw_course(course, profile, problems)
    if picture_file:
        picture_file.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
    too_low = not course.field_rules and bool((profile.heights < -0.2).any())
    return {
        "terrain": course.terrain,
        "boxes": len(course.boxes),
        "storeys": storeys,
        "length": round(course.length(), 2),
        "seconds": round(time_allowed(course), 1),
        "should_stop": course.should_stop,
        **worst_along(profile.heights),
        "problems": [asdict(problem) for problem in problems],
        "impossible": any(problem.kind == IMPOSSIBLE for problem in problems),
        "warnings": [_TOO_LOW] * too_low,
    }


def described(result: Result) -> list[str]:
    task = "must stop short" if result["should_stop"] else f"has {result['length']:g} m to go"
    drop = "into nothing" if result["drop"] is None else f"of {result['drop']:.2f} m"
    heights, problems = ", ".join(f"{z:g}" for z in result["storeys"]), result["problems"]
    storeys = f", with storeys at z = {heights}" * (len(result["storeys"]) > 1)
    return [
        f"{result['terrain']}: {result['boxes']:,} boxes{storeys}. "
        f"The robot {task}, in {result['seconds']:g} s.",
        f"The worst of its ground: a step of {result['step']:.2f} m, a drop {drop}, "
        f"a gap of {result['gap']:.2f} m. `nvm envelope` says what a policy crosses.",
        *(
            f"{number}. After {one['along']:.1f} m, at {list(one['at'])}: {one['text']}."
            for number, one in enumerate(problems[:_MOST_LINES], 1)
        ),
        *["And more, which --json lists."] * (len(problems) > _MOST_LINES),
        *["No robot can pass this course."] * result["impossible"],
        *result["warnings"],
    ]
