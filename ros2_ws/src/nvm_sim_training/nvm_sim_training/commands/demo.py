"""`nvm demo`."""

from dataclasses import dataclass
from pathlib import Path

from nvm_perception.errors import InputError
from nvm_perception.files.calibration import Calibration, read_calibration
from nvm_perception.files.command_line import Command, Result, check_range


@dataclass(frozen=True, kw_only=True)
class Simulated(Command):
    seed: int = 0
    robot: str | None = None
    """a1, go2, or a robot's description file. By default the policy's own, or an A1."""
    policy: Path | None = None
    """An exported policy, `paper`, or a run, even as it trains. By default the shipped one."""
    calibration: Path | None = None
    """Your camera's calibration file."""
    seconds: float | None = None
    """Of simulated time, at most. By default what the benchmark allows on the course."""
    headless: bool = False
    """Open no window, and write no video unless --video asks for one."""
    video: Path | None = None
    """Write the walk to this .mp4 file, in place of the window."""

    def sim_parameters(self) -> dict[str, object]:
        check_range("--seed", self.seed, 0, 2**31 - 1)
        check_range("--seconds", self.seconds, 0.1, 3600)
        texts = {"policy": self.policy, "calibration": self.calibration, "robot": self.robot}
        return {"seed": self.seed, **{name: str(text or "") for name, text in texts.items()}}

    def _calibration(self) -> Calibration | None:
        return read_calibration(self.calibration) if self.calibration else None


@dataclass(frozen=True, kw_only=True)
class Demo(Simulated):
    """Walk a simulated robot along a course, through the ROS 2 nodes.

    It shows the walk in a window or, with no display, writes it to demo.mp4.
    """

    terrain: str | None = None
    """A terrain of either suite, a scene or a course file. By default `showcase` or `stairs`.

    `round` teaches it a round, which it then repeats, without the nodes.
    """
    record: Path | None = None
    """Record all that `nvm replay` needs to this new bag."""

    def run(self) -> Result:
        parameters = self.sim_parameters()
        if self.terrain in ("round", "rounds"):
            return self._round(self.terrain)
        from nvm_sim_training.demo.runs import Teacher, default_terrain, open_policy, walker_for
        from nvm_sim_training.demo.walk import follow_course, walk
        from nvm_sim_training.drawing.screens import choose_screen

        with (
            open_policy(self.policy, self.robot, self._calibration()) as policy,
            choose_screen(self.headless, self.video) as screen,
        ):
            terrain = self.terrain or default_terrain(policy)
            if not isinstance(policy, Teacher):
                parameters |= {"terrain": terrain, "policy": str(policy.folder)}
                result = walk(parameters, self.seconds, screen, self.record)
            elif self.record:
                raise InputError("a teacher walks without the nodes, so there is nothing to record")
            else:
                result = follow_course(walker_for(terrain, self.seed, policy), self.seconds, screen)
        return result | {"video": screen and screen.file}

    def _round(self, terrain: str) -> Result:
        if self.record or self.seconds:
            raise InputError(
                "a round is shown whole, without the nodes: drop --record and --seconds"
            )
        from nvm_sim_training.demo.rounds import RoundSimulator, show_round
        from nvm_sim_training.drawing.screens import choose_screen

        simulator = RoundSimulator(terrain, self.seed, self.policy, self.robot, self.calibration)
        with choose_screen(self.headless, self.video) as screen:
            return show_round(simulator, screen) | {"video": screen and screen.file}

    def describe(self, result: Result) -> str:
        from nvm_control.guard.verdict import explain
        from nvm_control.rounds.status import told

        if "places" in result:
            video = [f"The video is {result['video']}."] * bool(result["video"])
            return "\n".join(["It was taught a round, and repeated it:", *told(result), *video])
        end = "fell" if result["fell"] else "finished" if result["finished"] else "stayed up"
        walked = f"The robot walked {result['distance_m']} m in {result['seconds']} s and {end}."
        walked += f" At the end, {explain(result['guard'])}." if result["guard"] else ""
        return walked + (f" The video is {result['video']}." if result["video"] else "")
