"""`nvm export`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from nvm_perception.files.command_line import Command, Result


@dataclass(frozen=True, kw_only=True)
class Export(Command):
    """Write a student as the three ONNX files that the nodes run."""

    source: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="RUN")]
    """A student's run folder or checkpoint."""
    out: Path
    """The policy's folder. A policy that is already there is kept, in old-N inside it."""
    envelope: Annotated[
        tuple[float, float, float, float, float] | None,
        tyro.conf.arg(metavar="STEP GAP RISE TREAD SLOPE"),
    ] = None
    """What the guard lets it cross, in metres and degrees: see `nvm envelope --no-guard`."""

    def run(self) -> Result:
        from nvm_control.guard.envelope import Envelope
        from nvm_sim_training.formats.checkpoint import load_checkpoint
        from nvm_sim_training.formats.export import export_student

        envelope = Envelope(*self.envelope) if self.envelope else None
        policy_id = export_student(load_checkpoint(self.source, "student"), self.out, envelope)
        return {"policy": str(self.out), "id": policy_id}

    def describe(self, result: Result) -> str:
        return f"Policy {result['id']} is in {self.out}. Try `nvm demo --policy {self.out}`."
