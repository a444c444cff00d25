"""`nvm bench`."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import tyro

from nvm_perception.files.command_line import Command, Result, check_range


def _trainers(robots: int) -> tuple[Result, float]:
    """Each trainer's steps a CPU-second, and the field's `env_vs_bare_physics`."""
    from nvm_sim_training.field.teacher import FieldTeacher
    from nvm_sim_training.speed import training

    speeds = {}
    for classic, kind in product((False, True), ("student", "teacher")):
        trainer, steps = (training.classic_trainer if classic else training.field_trainer)(
            kind, robots
        )
        speeds["classic_" * classic + kind] = round(
            training.steps_per_cpu_second(trainer, steps, 2)
        )
        if type(trainer) is FieldTeacher:
            ratio = training.field_env_vs_bare_physics(trainer, steps, 3)
    return speeds, ratio


def _training(robots: int) -> Result:
    from nvm_sim_training.speed import ratios
    from nvm_sim_training.speed.cores import two_cores_vs_one
    from nvm_sim_training.terrain.generators import BENCHMARK_TERRAINS

    depth = {terrain: ratios.depth_vs_multiray(terrain, 7) for terrain in BENCHMARK_TERRAINS}
    speeds, in_the_field = _trainers(robots)
    measured = {
        "depth_vs_multiray": min(depth.values()),
        "env_vs_bare_physics": ratios.env_vs_bare_physics(robots, 30),
        "field_env_vs_bare_physics": in_the_field,
        "env_with_depth_vs_without": ratios.env_with_depth_vs_without(robots, 10),
        "student_vs_plain_torch": ratios.student_vs_plain_torch(40),
        "two_cores_vs_one": two_cores_vs_one(robots, 11),
    }
    return {
        group: {name: round(value, 2) for name, value in values.items()}
        for group, values in (("ratios", measured), ("depth_vs_multiray", depth))
    } | {"steps_per_cpu_second": speeds}


@dataclass(frozen=True, kw_only=True)
class Bench(Command):
    """Measure the speed of training, of the robot's nodes, or of a replay."""

    what: tyro.conf.Positional[Literal["training", "damping", "soak", "replay"]] = "training"
    """The last three run the nodes against the emulator in real time."""
    robots: int = 512
    """For training."""
    minutes: float | None = None
    """Of the soak, by default 10; or of the replay's longer bag, by default 2."""
    policy: str = ""
    """For the last three: a shipped A1 policy's name. By default the default one."""

    def run(self) -> Result:
        check_range("--robots", self.robots, 2, 16384)
        check_range("--minutes", self.minutes, 0.1, 600)
        if self.what == "training":
            return _training(self.robots)
        from nvm_control.policy.policy import Policy
        from nvm_sim_training.speed import replay, robot

        Policy(self.policy, robot="a1")  # A wrong name is refused before any node starts.
        if self.what == "damping":
            return {"damping_ms": robot.damping_ms(4, self.policy)}
        if self.what == "soak":
            return {"soak": robot.soak(self.minutes or 10, self.policy)}
        return {"replay": replay.replay_figures(60 * (self.minutes or 2), self.policy)}

    def describe(self, result: Result) -> str:
        return "\n".join(
            line
            for group, values in result.items()
            for line in [group, *(f"  {name:<30}{value}" for name, value in values.items())]
        )
