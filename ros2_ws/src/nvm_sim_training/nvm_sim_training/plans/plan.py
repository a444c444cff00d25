"""A plan's file: several runs to train and score. `docs/formats.md` describes it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from nvm_perception.errors import InputError
from nvm_perception.files.configs import read_changes, strict, with_changes
from nvm_perception.files.user_files import home_path
from nvm_sim_training.config.sections import Steps
from nvm_sim_training.formats.checkpoint import SHIPPED, Checkpoint, Effort
from nvm_sim_training.formats.migration import plan_values
from nvm_sim_training.learning.clips import read_clips
from nvm_sim_training.learning.setting import own_courses
from nvm_sim_training.learning.settings import Job, job_config, named_start, named_teacher
from nvm_sim_training.terrain.generators import BENCHMARK_TERRAINS, kinds

PLANS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}
Name = Annotated[str, Field(pattern=r"^\w[\w=+-]*$", max_length=100)]

_MAX_RUNS, _MAX_SEEDS = 200, 100


@dataclass(frozen=True)
class Run:
    """A student if it has a `memory`, and else a teacher."""

    memory: str | None = None
    preset: Literal["default", "paper", "field"] = "default"
    teacher: str | None = None  # An earlier run. By default the shipped teacher.
    config: dict[str, Any] = field(default_factory=dict)
    start: str | None = None  # An earlier run of the same kind, or "shipped", to fine-tune.
    more_steps: Steps | None = None  # Beyond those of `start`, in place of `config.steps`.

    @property
    def kind(self) -> str:
        return "student" if self.memory else "teacher"

    @property
    def network(self) -> tuple[str | None, bool]:
        """What a run has in common with any that it can go on from."""
        return self.memory, self.preset == "paper"


@strict
@dataclass(frozen=True)
class Plan:
    episodes: Annotated[int, Field(ge=1, le=100_000)] = 128
    runs: Annotated[dict[Name, Run], Field(max_length=_MAX_RUNS)] = field(default_factory=dict)
    seeds: Any = None  # A list, or how many. Each run is trained once for each.
    terrains: tuple[str, ...] = BENCHMARK_TERRAINS  # To score on.

    def __post_init__(self) -> None:
        seeds = self.seeds
        if type(seeds) is int and 0 < seeds <= _MAX_SEEDS:
            return
        if seeds is not None and not (
            isinstance(seeds, list | tuple)
            and all(type(seed) is int and 0 <= seed < 2**32 for seed in seeds)
            and 0 < len(set(seeds)) == len(seeds) <= _MAX_SEEDS
        ):
            raise InputError(
                f"`seeds` must be a count up to {_MAX_SEEDS}, or different seeds such as [0, 1]"
            )

    def each_seed(self) -> list[int | None]:
        """None stands for the seed of each run's own config."""
        return list(range(self.seeds) if isinstance(self.seeds, int) else self.seeds or [None])

    def needs(self, name: str) -> dict[str, str]:
        """The runs of this plan that one builds on, by their roles."""
        named = {"teacher": self.runs[name].teacher, "start": self.runs[name].start}
        return {role: other for role, other in named.items() if other and other in self.runs}


def run_folder(out: Path, name: str, seed: int | None) -> Path:
    return out / (f"{name}.seed-{seed}" if seed else name)


def planned(plan: Plan, name: str, out: Path, seed: int | None = None) -> tuple[Job, Checkpoint]:
    """The job that begins a run, and what its last checkpoint will hold beside the weights.

    It reads no file of any of the plan's runs.
    """
    run, needs = plan.runs[name], plan.needs(name)
    folders = {role: str(run_folder(out, other, seed)) for role, other in needs.items()}
    foreseen = {role: planned(plan, other, out, seed)[1] for role, other in needs.items()}
    named = {"memory": run.memory, "seed": seed}
    job = Job(
        run.kind,
        run_folder(out, name, seed),
        start=folders.get("start", run.start),
        teacher=folders.get("teacher"),
        preset=None if run.memory else run.preset,
        changes=run.config | {key: value for key, value in named.items() if value is not None},
        origin="its config",
    )
    start = foreseen.get("start") or named_start(job)
    taken = start.effort.steps if start else 0
    if run.more_steps:
        job.changes["steps"] = taken + run.more_steps
    if start and not _is_above(job.changes.get("steps"), taken):
        raise InputError(f"give it `more_steps`, or more `steps` than {run.start!r} has")
    config = job_config(job, start, foreseen.get("teacher") or named_teacher(job))
    return job, Checkpoint(run.kind, config, Effort(config.steps), began_at=taken)


def _is_above(steps: Any, taken: int) -> bool:
    """What is no number is left for the config's own check."""
    return steps is not None and (not isinstance(steps, int | float) or steps > taken)


def _check_run(plan: Plan, name: str) -> None:
    """`plan` holds this run and those before it."""
    run, earlier = plan.runs[name], {k: run for k, run in plan.runs.items() if k != name}
    if run.teacher and not run.memory:
        raise InputError("it has a `teacher`, so it needs a `memory`")
    teachers = [other for other in earlier if not earlier[other].memory]
    if run.teacher and run.teacher not in teachers:
        raise InputError(f"no teacher named {run.teacher!r} comes before it")
    if run.start and (run.start in plan.runs or run.start != SHIPPED):
        first = earlier.get(run.start)
        if not first or first.network != run.network:
            raise InputError(f"no run {run.start!r} of its kind comes before it")
    if run.more_steps and (not run.start or "steps" in run.config):
        raise InputError("`more_steps` goes with a `start`, and in place of `steps`")
    if plan.seeds and "seed" in run.config:
        raise InputError("it has a `seed`, and the plan has `seeds`: drop one of them")
    config = planned(plan, name, Path())[1].config
    own_courses(config)
    if config.clips:
        read_clips(home_path(config.clips), config.spec)


def read_plan(source: str) -> Plan:
    """A shipped plan by name, or a file. Every run is checked before any of them trains."""
    path = PLANS.get(source, home_path(source))
    if not path.is_file():
        raise InputError(f"{source!r} is neither a file nor one of {', '.join(PLANS)}")
    plan, so_far = with_changes(Plan(), plan_values(read_changes(path), path), path), {}
    if not plan.runs:
        raise InputError(f"{path} has no `runs`")
    if not plan.terrains or not set(plan.terrains) <= set(kinds()):
        raise InputError(f"{path}: `terrains` must list some of {', '.join(kinds())}")
    for name, run in plan.runs.items():
        so_far[name] = run
        try:
            _check_run(replace(plan, runs=so_far), name)
        except InputError as error:
            raise InputError(f"{path}: run {name}: {error}") from None
        except OSError as error:
            raise InputError(f"{path}: run {name}: {error.filename}: {error.strerror}") from None
    return plan
