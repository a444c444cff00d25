"""How each kind of run departs from the defaults of `TrainingConfig`."""

from dataclasses import fields
from typing import Any

from nvm_perception.files.configs import config_values
from nvm_sim_training.config.training import Task, TrainingConfig

Changes = dict[str, Any]

# Keys that the weights depend on.
TEACHERS_SHAPE = ("inputs", "hidden")
STUDENTS_SHAPE = ("memory", "frames", "width", "volume")

_PAPER = {
    "inputs": "paper",
    "hidden": [256, 128, 128, 64],
    "terrains": {
        "others": 0,
        "stages": 25,
        "stairs": 25,
        "stones": 25,
        "obstacles": 25,
        "own": 100,
    },
    "commands": {"halts": 0, "backwards": 0, "free": 0, "turns": 0, "speeds": [0.4, 0.4]},
    "rewards": {"others": 0, "forward": 2.0, "energy": -0.003, "body_height": -5.0, "style": 1.0},
    **{"fall_cost": 1, "catch_speed": None, "leg_odometry": False, "easiest": 0},
    "map_error": 0.007,
    **{"steps": 500_000_000, "head_start": 0},  # It has no gait clock to trot by.
    "ppo": {"first_noise": 0.6, "last_noise": 0.22, "discount": 0.985},
}
PRESETS: dict[str, Changes] = {"default": {}, "field": {}, "paper": _PAPER}

# For a policy that walks well. On a CPU's small batches, larger steps cost it its precision.
TRAINED_POLICY: Changes = {
    "ppo": {"first_noise": 0.17, "target_kl": 0.003, "minibatches": 4},
    "easiest_from": 0,
    "head_start": 0,
}
STUDENT: Changes = {
    **TRAINED_POLICY,
    "robots": 256,
    "steps": 6_000_000,
    "variants": 4,
    "averaged_steps": 500_000,
    "hazard_share": 0.22,
    "odometry_updates": {"count": 3},
}
TRAINED_MEMORY: Changes = {"steps": 2_000_000, "memory_updates": {"rate": 3e-4}}
FINE_TUNING_STEPS = {"teacher": 10_000_000, "student": 2_000_000}


def task_of(config: TrainingConfig) -> Changes:
    """The changes that give any config this one's task."""
    values = config_values(config)
    task = {key.name: values[key.name] for key in fields(Task)}
    for key in ("terrains", "rewards"):
        task[key] = {"others": 0} | {name: value for name, value in task[key].items() if value}
    return task
