"""`nvm emulate`."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from nvm_perception.files.command_line import Command, Result, check_range


@dataclass(frozen=True, kw_only=True)
class Emulate(Command):
    """Be a robot on this computer, with its wire protocol and its camera's topics, until Ctrl-C.

    Run against it: ros2 launch nvm_control a1_real.launch.py robot_address:=127.0.0.1 camera:=false
    """

    terrain: str = "three_steps"
    """A terrain, a scene or a course file."""
    seed: int = 0
    robot: str = "a1"
    """a1, go2, or a robot's description file. All but a go2 speak the A1's protocol."""
    port: int = 8007
    """An A1's UDP port, on 127.0.0.1."""
    namespace: str = ""
    calibration: Path | None = None
    """Put the camera where this file says."""
    faults: tuple[str, ...] = ()
    """Such as camera_pitch=7 or no_depth. A String on emulator/faults replaces them."""

    def run(self) -> Result:
        check_range("--seed", self.seed, 0, 2**31 - 1)
        check_range("--port", self.port, 1, 65535)
        from nvm_control.robot.spec import robot_named
        from nvm_perception.nodes.base import own_node, yield_to_control

        if robot_named(self.robot).name == "go2":
            from nvm_sim_training.nodes.go2_emulator import Go2Emulator as Emulator
        else:
            from nvm_sim_training.nodes.a1_emulator import A1Emulator as Emulator  # type: ignore[assignment]

        parameters = {
            "terrain": self.terrain,
            "seed": self.seed,
            "port": self.port,
            "robot": self.robot,
        }
        parameters |= {"calibration": str(self.calibration or ""), "faults": " ".join(self.faults)}
        yield_to_control()
        with own_node(Emulator, self.namespace, parameters) as emulator:
            with contextlib.suppress(KeyboardInterrupt):
                emulator.run()
            return {"x_m": round(float(emulator.robot.physics.pose[0, 0]), 3)}

    def describe(self, result: Result) -> str:
        return f"The robot ended at x = {result['x_m']} m."
