"""One simulated robot with a full-size camera, as `a1_sim` and the emulator present it."""

from pathlib import Path

import numpy as np

from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import RobotSpec
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.mujoco.camera import Cameras
from nvm_sim_training.mujoco.world import World
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.course_file import read_course
from nvm_sim_training.terrain.generators import generate, kinds

ROBOT = np.array([0])
D435 = Intrinsics.from_fov(424, 240)
SCENES = {path.stem: path for path in sorted((Path(__file__).parents[1] / "scenes").glob("*.json"))}


def choose_course(terrain: str, rng: np.random.Generator) -> Course:
    """A generated terrain or a shipped scene by name, or a course file."""
    if terrain in kinds():
        return generate(terrain, rng)
    path = SCENES.get(terrain, Path(terrain).expanduser())
    if not path.is_file():
        names = ", ".join([*kinds(), *SCENES])
        raise InputError(f"{terrain!r} is neither a course file nor one of {names}")
    return read_course(path)


class SingleRobot:
    def __init__(
        self,
        terrain: str,
        seed: int,
        drive: Drive,
        mount: Mount,
        robot: RobotSpec,
        lens: Intrinsics | None = None,
        conditions: Conditions | None = None,
    ) -> None:
        rng = np.random.default_rng(seed)
        self.course = choose_course(terrain, rng)
        self.world = World(1, drive, conditions or Conditions(), rng, threads=1, robot=robot)
        self.physics = self.world.physics
        self.physics.set_course(0, self.course)
        self.world.restart(ROBOT)
        self.camera = Cameras(self.world, lens or D435, mount)
        self.camera.reset(ROBOT)


def millimetres(depth: Array) -> Array:
    """Metres as a RealSense driver publishes them."""
    return np.round(depth * 1000).astype(np.uint16)
