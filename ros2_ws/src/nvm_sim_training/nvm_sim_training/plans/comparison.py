"""Training and scoring a plan's runs, and knowing which of them the plan has outdated."""

import hashlib
import json
import sys
from dataclasses import asdict, replace
from itertools import count, product
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from nvm_perception.errors import InputError, printable
from nvm_perception.files.configs import config_values
from nvm_perception.files.runs import replacing, sole_writer
from nvm_sim_training.config.recipes import task_of
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.evaluation.benchmark import Trial, evaluate
from nvm_sim_training.formats.checkpoint import FILE_NAME, SHIPPED, load_checkpoint
from nvm_sim_training.formats.export import export_student
from nvm_sim_training.learning.cost import core_seconds
from nvm_sim_training.learning.job import train
from nvm_sim_training.learning.setting import own_courses
from nvm_sim_training.plans.plan import Plan, planned, run_folder

Figures = dict[str, Any]

_SOURCES, _SCORES = "sources.json", "scores.json"
_FREE_KEYS = ("steps", "anneal_from")  # They follow from how long a run has taken.


def _stored(path: Path) -> dict[str, Any] | None:
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return content if isinstance(content, dict) else None


def _store(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as file:
        file.write(json.dumps(content).encode())


def _sources(plan: Plan, name: str, out: Path, seed: int | None, config: TrainingConfig) -> Figures:
    """Digests of what a run learns from beside its settings."""
    contents = {"teacher": b"", "start": str(plan.runs[name].start == SHIPPED).encode()}
    for role, other in plan.needs(name).items():
        contents[role] = (run_folder(out, other, seed) / FILE_NAME).read_bytes()
    contents["courses"] = b"".join(course.oriented().tobytes() for course in own_courses(config))
    return {"format": 1} | {k: hashlib.sha256(v).hexdigest()[:16] for k, v in contents.items()}


def _what_changed(plan: Plan, name: str, out: Path, seed: int | None) -> str | None:
    """Why the run in its folder is not the one that the plan now describes."""
    job, foreseen = planned(plan, name, out, seed)
    checkpoint, config = load_checkpoint(job.folder, None), foreseen.config
    if checkpoint.kind != job.kind:
        return "kind"
    wanted, stored = (config_values(c) | task_of(c) for c in (config, checkpoint.config))
    free = [key for key in _FREE_KEYS if key == "steps" or key not in job.changes]
    changed = [key for key in wanted if key not in free and wanted[key] != stored[key]]
    if stored["steps"] > config.steps <= checkpoint.effort.steps:
        changed.append("steps")
    sources = _sources(plan, name, out, seed, config)
    known = _stored(job.folder / _SOURCES) or sources
    changed += [key for key in sources if sources[key] != known.get(key)]
    return changed[0] if changed else None


def _steps_taken(plan: Plan, name: str, out: Path, seed: int | None) -> int | None:
    """By the run in its folder, if the plan can go on with that."""
    folder = run_folder(out, name, seed)
    if (
        (folder / FILE_NAME).exists()
        and all(_is_trained(plan, other, out, seed) for other in plan.needs(name).values())
        and not _what_changed(plan, name, out, seed)
    ):
        return load_checkpoint(folder, None).effort.steps
    return None


def _is_trained(plan: Plan, name: str, out: Path, seed: int | None) -> bool:
    wanted = planned(plan, name, out, seed)[1].config.steps
    return (_steps_taken(plan, name, out, seed) or 0) >= wanted


def work_left(plan: Plan, name: str, out: Path, seed: int | None) -> tuple[int, float]:
    """A run's steps that are still to be taken, and about how many core-seconds they need."""
    foreseen = planned(plan, name, out, seed)[1]
    taken = _steps_taken(plan, name, out, seed) or foreseen.began_at
    return max(foreseen.config.steps - taken, 0), core_seconds(
        foreseen.kind, foreseen.config, taken
    )


def check_needs(plan: Plan, names: list[str], out: Path) -> None:
    """Refuse to train only some runs, if they build on others that are not done."""
    for name, seed in product(names, plan.each_seed()):
        for other in plan.needs(name).values():
            if other not in names and not _is_trained(plan, other, out, seed):
                raise InputError(
                    f"run {name} needs {other}, which is not trained: add it to --only"
                )


def current_figures(plan: Plan, name: str, out: Path, seed: int | None = None) -> Figures | None:
    """A run's stored figures, if they are those of the plan as it now stands."""
    folder = run_folder(out, name, seed)
    known = _stored(folder / _SCORES)
    if not known or not _is_trained(plan, name, out, seed):
        return None
    expected = {**asdict(load_checkpoint(folder, None).effort), "episodes": plan.episodes}
    same = expected.items() <= known.items() and tuple(known.get("terrains", ())) == plan.terrains
    return known if same else None


def _set_aside(folder: Path, changed: str) -> None:
    names = (folder.with_name(f"{folder.name}.old-{n}") for n in count(1))
    with sole_writer(folder):
        kept = folder.rename(next(name for name in names if not name.exists()))
    news = (
        f"The plan has changed `{changed}` of {folder}, so it begins again. The old run is {kept}."
    )
    print(printable(news), file=sys.stderr)


def complete(
    plan: Plan,
    name: str,
    out: Path,
    seed: int | None = None,
    device: str = "cpu",
    workers: int | None = None,
    minutes: float | None = None,
) -> bool:
    """Do what is left of one run's training, export and scoring. Returns whether it got so far."""
    job, foreseen = planned(plan, name, out, seed)
    config = foreseen.config
    folder = job.folder
    if (folder / FILE_NAME).exists() and (changed := _what_changed(plan, name, out, seed)):
        _set_aside(folder, changed)
    if not _is_trained(plan, name, out, seed):
        folder.mkdir(parents=True, exist_ok=True)
        _store(folder / _SOURCES, _sources(plan, name, out, seed, config))
        changes = job.changes | {"steps": config.steps}
        job = replace(job, resume=(folder / FILE_NAME).exists(), changes=changes)
        if train(job, minutes, device, workers).effort.steps < config.steps:
            return False
    if current_figures(plan, name, out, seed):
        return True
    checkpoint, trial = load_checkpoint(folder, job.kind), Trial(teacher=str(folder))
    if job.kind == "student":
        export_student(checkpoint, folder / "policy")
        trial = Trial(policy=folder / "policy")
    scores = evaluate(trial, plan.episodes, terrains=plan.terrains)
    figures = {"format": 1, **asdict(checkpoint.effort), "episodes": plan.episodes}
    figures["terrains"] = {terrain: asdict(scores[terrain]) for terrain in plan.terrains}
    _store(folder / _SCORES, figures)
    return True


def over_seeds(by_seed: dict[int, Figures]) -> Figures:
    """Means, with each rate's standard deviation as its `_spread`, and each seed's own figures."""
    runs = list(by_seed.values())

    terrains: dict[str, Figures] = {terrain: {} for terrain in runs[0]["terrains"]}
    for terrain, merged in terrains.items():
        for key in ("traversing", "success"):
            rates = [run["terrains"][terrain][key] for run in runs]
            merged[key] = round(mean(rates), 1)
            merged[f"{key}_spread"] = round(stdev(rates), 1) if len(rates) > 1 else None
    effort = {key: mean(run[key] for run in runs) for key in ("steps", "cpu_seconds")}
    seeds = {str(seed): figures for seed, figures in by_seed.items()}
    return effort | {"episodes": runs[0]["episodes"], "terrains": terrains, "seeds": seeds}
