"""`nvm course`."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from tyro.conf import Positional

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range
from nvm_sim_training.commands.course_checks import checked, described, make_way_for, picture_named
from nvm_sim_training.commands.course_import import ImportCourse


@dataclass(frozen=True, kw_only=True)
class CheckCourse(Command):
    """Check a course and draw it, or watch a failure from `nvm evaluate --report` again.

    `nvm course import` makes a course of a mesh, a point cloud or a floor map.
    """

    subcommands: ClassVar = {"import": ImportCourse}

    file: Positional[str]
    """A course file, or the name of a generated terrain or a shipped scene."""
    out: Path | None = None
    """The picture (.png), or with --watch the video (.mp4). By default, the course's name."""
    save: Path | None = None
    """Also write the course as a file, to begin one's own from."""
    watch: bool = False
    """Film the last ten seconds of the failure that was kept beside this course file."""
    seed: int = 0
    """For a generated terrain."""

    def run(self) -> Result:
        check_range("--seed", self.seed, 0, 2**31 - 1)
        suffix = ".mp4" if self.watch else ".png"
        own = Path(Path(self.file).stem + suffix)
        out = self.out or (own if self.watch else picture_named(own))
        if out.suffix.lower() != suffix:
            raise InputError(f"--out must end in {suffix}")
        import numpy as np

        from nvm_sim_training.mujoco.single import choose_course
        from nvm_sim_training.terrain.course_file import course_text

        course = choose_course(self.file, np.random.default_rng(self.seed))
        make_way_for(out, self.save)
        if self.watch:
            from nvm_sim_training.evaluation.report import watch_again

            watch_again(course, Path(self.file).with_suffix(".npz"), out)
        result = checked(course, None if self.watch else out)
        if self.save:
            self.save.write_text(course_text(course))
        return result | {"out": str(out)}

    def describe(self, result: Result) -> str:
        return "\n".join([*described(result), f"Wrote {result['out']}"])

    def exit_status(self, result: Result) -> int:
        return int(result["impossible"] and not self.watch)
