"""DeepMind Lab, through its module `deepmind_lab`."""

import numpy as np

from attention_nav.agent.body import BODIES, MAX_LOOK
from attention_nav.agent.shape import SIDE
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array

FRAMES = 4
# The score panels would show in the depth.
SETTINGS = {"width": str(SIDE), "height": str(SIDE), "fps": "60", "minimalUI": "true"}

_METRES = BODIES["lab"].cell / 100
# A depth byte is about `_INFINITY - 1020 / z`, with z in Lab's units. Its far plane follows the
# view, and raises this by up to six in a dead end. Allowing for that gains next to nothing.
_INFINITY = 256.3


def controls(actions: Array) -> Array:
    """Lab's seven whole numbers, from (3,) actions."""
    look, strafe, move = np.rint(actions * (MAX_LOOK, 1, 1))
    return np.array([look, 0, strafe, move, 0, 0, 0], np.intc)


class Lab:
    def __init__(self, level: str) -> None:
        try:
            import deepmind_lab
        except ImportError:
            raise InputError(
                "--engine lab needs the module deepmind_lab, built from google-deepmind/lab"
            ) from None
        try:
            self._lab = deepmind_lab.Lab(level, ["RGBD_INTERLEAVED"], config=SETTINGS)
        except RuntimeError as error:
            raise InputError(f"Lab cannot open the level {level!r}: {error}") from None

    def start(self, seed: int) -> None:
        self._lab.reset(seed=seed)

    def running(self) -> bool:
        return self._lab.is_running()

    def look(self) -> tuple[Array, Array]:
        image = self._lab.observations()["RGBD_INTERLEAVED"]
        return image[..., :3], _METRES * 1020 / (_INFINITY - image[..., 3].astype(np.float32))

    def step(self, actions: Array) -> float:
        return self._lab.step(controls(actions), num_steps=FRAMES)

    def close(self) -> None:
        self._lab.close()
