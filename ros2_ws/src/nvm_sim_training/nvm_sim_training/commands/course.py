"""`nvm course`."""

from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range
from nvm_perception.files.runs import keep_copy


@dataclass(frozen=True, kw_only=True)
class CheckCourse(Command):
    """Check a course and draw it, or watch a failure from `nvm evaluate --report` again."""

    file: Positional[str]
    """A course file, or the name of a generated terrain or a shipped scene."""
    out: Path | None = None
    """The picture (.png), or with --watch the video (.mp4). By default, the course's name."""
    save: Path | None = None
    """Also write the course as a file of format 2, to begin one's own from."""
    watch: bool = False
    """Film the last ten seconds of the failure that was kept beside this course file."""
    seed: int = 0
    """For a generated terrain."""

    def run(self) -> Result:
        check_range("--seed", self.seed, 0, 2**31 - 1)
        suffix = ".mp4" if self.watch else ".png"
        out = self.out or Path(Path(self.file).stem + suffix)
        if out.suffix.lower() != suffix:
            raise InputError(f"--out must end in {suffix}")
        import cv2
        import numpy as np

        from nvm_sim_training.evaluation.judge import time_allowed
        from nvm_sim_training.mujoco.single import choose_course
        from nvm_sim_training.terrain.course_file import course_text
        from nvm_sim_training.terrain.drawing import draw_course
        from nvm_sim_training.terrain.profile import ground_along, worst_along

        course = choose_course(self.file, np.random.default_rng(self.seed))
        heights = ground_along(course)
        for path in filter(None, (out, self.save)):
            if path.is_dir():
                raise InputError(f"{path} is a folder: name a file")
            path.parent.mkdir(parents=True, exist_ok=True)
            keep_copy(path)
        if self.watch:
            from nvm_sim_training.evaluation.report import watch_again

            watch_again(course, Path(self.file).with_suffix(".npz"), out)
        else:
            out.write_bytes(cv2.imencode(".png", draw_course(course, heights))[1].tobytes())
        if self.save:
            self.save.write_text(course_text(course))
        too_low = not course.field_rules and bool((heights < -0.2).any())
        return {
            "terrain": course.terrain,
            "boxes": len(course.boxes),
            "length": round(course.length(), 2),
            "seconds": round(time_allowed(course), 1),
            "should_stop": course.should_stop,
            **worst_along(heights),
            "warnings": [_TOO_LOW] * too_low,
            "out": str(out),
        }

    def describe(self, result: Result) -> str:
        task = "must stop short" if result["should_stop"] else f"has {result['length']:g} m to go"
        drop = "into nothing" if result["drop"] is None else f"of {result['drop']:.2f} m"
        lines = [
            f"{result['terrain']}: {result['boxes']} boxes. "
            f"The robot {task}, in {result['seconds']:g} s.",
            f"The worst on its way: a step of {result['step']:.2f} m, a drop {drop}, "
            f"a gap of {result['gap']:.2f} m. `nvm envelope` says what a policy crosses.",
            *result["warnings"],
        ]
        return "\n".join([*lines, f"Wrote {result['out']}"])


_TOO_LOW = (
    "The ground goes below the start, which is a fall by the paper's rules: "
    'write "format": 2, or score it with --suite field.'
)
