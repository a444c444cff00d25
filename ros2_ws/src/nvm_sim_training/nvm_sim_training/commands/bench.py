"""`nvm bench`."""

from dataclasses import dataclass
from typing import Literal

import tyro

from nvm_perception.files.command_line import Command, Result, check_range


def _training(robots: int | None) -> Result:
    from nvm_sim_training.speed.cores import two_cores_vs_one
    from nvm_sim_training.speed.depth import depth_vs_multiray
    from nvm_sim_training.speed.training import figures
    from nvm_sim_training.terrain.generators import BENCHMARK_TERRAINS

    depth = {terrain: depth_vs_multiray(terrain, 7) for terrain in BENCHMARK_TERRAINS}
    teacher, student = figures("teacher", robots, 6), figures("student", robots, 3)
    ratios = {
        "depth_vs_multiray": min(depth.values()),
        "teacher_vs_mujoco_physics": teacher["whole"] / teacher["mujoco"],
        "student_vs_mujoco_physics": student["whole"] / student["mujoco"],
        "env_vs_bare_physics": teacher["env"] / teacher["mujoco"],
        "field_env_vs_bare_physics": teacher["env"] / teacher["physics"],
        "two_cores_vs_one": two_cores_vs_one(robots, 6),
    }
    speeds = {"teacher": teacher["whole"], "student": student["whole"], "mujoco": teacher["mujoco"]}
    return {
        "ratios": {name: round(value, 2) for name, value in ratios.items()},
        "depth_vs_multiray": {name: round(value, 2) for name, value in depth.items()},
        "steps_per_cpu_second": {name: round(value) for name, value in speeds.items()},
    }


@dataclass(frozen=True, kw_only=True)
class Bench(Command):
    """Measure the speed of training, of the robot's nodes, or of a replay."""

    what: tyro.conf.Positional[Literal["training", "damping", "soak", "replay"]] = "training"
    """The last three run the nodes against the emulator in real time."""
    robots: int | None = None
    """For training. By default as many as `nvm train` has."""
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
