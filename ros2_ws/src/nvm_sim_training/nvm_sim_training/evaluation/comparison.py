"""Training and scoring several runs in turn. `docs/formats.md` describes a plan's file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from nvm_perception.configs import Count, read_config, strict, with_changes
from nvm_perception.errors import InputError
from nvm_perception.runs import replacing
from nvm_sim_training.evaluation.benchmark import Trial, evaluate
from nvm_sim_training.student.config import StudentConfig
from nvm_sim_training.student.export import export_policy
from nvm_sim_training.student.kinds import MemoryKind
from nvm_sim_training.teacher.config import PRESETS
from nvm_sim_training.training.checkpoint import FILE_NAME, load_checkpoint
from nvm_sim_training.training.job import Job, train
from nvm_sim_training.training.ranks import default_workers

PLANS = {
    path.stem: path for path in sorted((Path(__file__).parents[1] / "comparisons").glob("*.yaml"))
}
Name = Annotated[str, Field(pattern=r"^\w[\w=+-]*$", max_length=100)]


@dataclass(frozen=True)
class Run:
    """A student if it has a `memory`, and else a teacher."""

    memory: MemoryKind | None = None
    preset: Literal["default", "paper"] = "default"
    teacher: str | None = None  # An earlier run. By default the shipped teacher.
    config: dict[str, Any] = field(default_factory=dict)
    start: str | None = None  # An earlier run of the same kind, to fine-tune.


@strict
@dataclass(frozen=True)
class Plan:
    format: Literal[1] = 1
    episodes: Count = 128
    runs: dict[Name, Run] = field(default_factory=dict)


def _steps(name: str, run: Run) -> int:
    defaults = StudentConfig.for_memory(run.memory) if run.memory else PRESETS[run.preset]
    return with_changes(defaults, run.config, f"run {name}").steps


def read_plan(source: str) -> Plan:
    """A shipped plan by name, or a file. Every run is checked before any of them trains."""
    path = PLANS.get(source, Path(source))
    if not path.is_file():
        raise InputError(f"{source!r} is neither a file nor one of {', '.join(PLANS)}")
    plan, earlier = read_config(Plan(), path), dict[str, Run]()
    if not plan.runs:
        raise InputError(f"{path} has no `runs`")
    for name, run in plan.runs.items():
        _steps(name, run)
        if run.teacher and (run.teacher not in earlier or earlier[run.teacher].memory):
            raise InputError(f"run {name}: no teacher named {run.teacher!r} comes before it")
        if run.start:
            first = earlier.get(run.start)
            if not first or (first.memory, first.preset) != (run.memory, run.preset):
                raise InputError(f"run {name}: no run {run.start!r} of its kind comes before it")
            if "steps" not in run.config or _steps(name, run) <= _steps(run.start, first):
                raise InputError(f"run {name}: give it more `steps` than {run.start!r} has")
        earlier[name] = run
    return plan


def complete(
    plan: Plan, name: str, out: Path, device: str, changes: dict[str, Any]
) -> dict[str, Any]:
    """Do what is left of one run's training, export and scoring. Returns its figures."""
    run, folder = plan.runs[name], out / name
    kind, started = "student" if run.memory else "teacher", (folder / FILE_NAME).exists()
    if not started or load_checkpoint(folder, kind)["effort"]["steps"] < _steps(name, run):
        teacher, preset = out / run.teacher if run.teacher else None, run.memory or run.preset
        job = Job(
            kind,
            folder,
            resume=started,
            start=str(out / run.start) if run.start else None,
            teacher=teacher,
            preset=preset,
            changes=run.config | changes,
        )
        if train(job, None, device, default_workers(device)).steps < _steps(name, run):
            raise KeyboardInterrupt
    checkpoint, file = load_checkpoint(folder, kind), folder / "scores.json"
    figures = {**checkpoint["effort"], "episodes": plan.episodes}
    if file.exists() and figures.items() <= (known := json.loads(file.read_bytes())).items():
        return known
    if run.memory:
        export_policy(checkpoint, folder / "policy")
    trial = Trial(policy=folder / "policy") if run.memory else Trial(teacher=str(folder))
    figures["terrains"] = {k: asdict(score) for k, score in evaluate(trial, plan.episodes).items()}
    with replacing(file) as written:
        written.write(json.dumps(figures).encode())
    return figures
