"""`nvm reconstruct`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range
from nvm_perception.geometry import Array

_SHIPPED = Path("paper")


def _figure(source: Path, seed: int) -> tuple[Array, float]:
    from nvm_sim_training.demo.reconstruction import prediction_figure, redrawing_figure
    from nvm_sim_training.formats.checkpoint import load_checkpoint, shipped_run
    from nvm_sim_training.networks.paper.volume_memory import VolumeMemory
    from nvm_sim_training.networks.paper_maps.memories import PaperMaps
    from nvm_sim_training.networks.student import Student

    if source == _SHIPPED and not source.exists():
        source = shipped_run("student", "a1", "paper-maps")
    checkpoint = load_checkpoint(source, "student")
    student = Student(checkpoint.config).load(checkpoint.result)
    if isinstance(student.memory, PaperMaps):
        return redrawing_figure(student.memory, seed)
    if isinstance(student.memory, VolumeMemory):
        return prediction_figure(student.memory, student.vision, seed)
    raise InputError(f"{source} has no decoder: train with --memory paper-maps, or paper")


@dataclass(frozen=True, kw_only=True)
class Reconstruct(Command):
    """Draw the paper's reconstruction figure, from a run of its memory."""

    source: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="RUN")]
    """A student's run folder or checkpoint, or `paper` for the shipped one."""
    out: Path = Path("reconstruction.png")
    seed: int = 0

    def run(self) -> Result:
        check_range("--seed", self.seed, 0, 2**31 - 1)
        if self.out.suffix.lower() not in (".png", ".jpg"):
            raise InputError(f"--out {self.out}: the name must end in .png or .jpg")
        import cv2

        picture, error = _figure(self.source, self.seed)
        self.out.write_bytes(cv2.imencode(self.out.suffix, picture)[1].tobytes())
        return {"out": str(self.out), "mean_error": round(error, 4)}

    def describe(self, result: Result) -> str:
        return f"Wrote {result['out']}. The mean error is {result['mean_error']}."
