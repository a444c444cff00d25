"""ViZDoom's `my_way_home`: eight rooms and a goal worth 10. An episode ends there, or at 60 s."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import vizdoom

from attention_nav.agent.body import MAX_LOOK
from nvm_perception.geometry import Array

_TICS = 2  # Of 35 a second, which is near Lab's 15 steps.
_DEGREES_PER_TIC = 4 * 0.1056 * MAX_LOOK / _TICS
_RUN, _SIDESTEP = 50, 40  # Doom's own top speeds.
_METRES_PER_LEVEL = 7.3 / 41  # A level of depth is about 7.3 units, and the eye is 41 high.
_GOAL = 10.0


class Doom:
    def __init__(self) -> None:
        self._folder, self._game = TemporaryDirectory(), vizdoom.DoomGame()
        game, buttons = self._game, vizdoom.Button
        game.load_config(str(Path(vizdoom.scenarios_path, "my_way_home.cfg")))
        game.set_doom_config_path(f"{self._folder.name}/doom.ini")
        game.set_screen_resolution(vizdoom.ScreenResolution.RES_160X120)
        game.set_screen_format(vizdoom.ScreenFormat.RGB24)
        game.set_depth_buffer_enabled(True)
        game.set_window_visible(False)
        game.set_render_weapon(False)
        game.set_living_reward(0)
        moves = buttons.MOVE_LEFT_RIGHT_DELTA, buttons.MOVE_FORWARD_BACKWARD_DELTA
        game.set_available_buttons([buttons.TURN_LEFT_RIGHT_DELTA, *moves])
        game.init()

    def start(self, seed: int) -> None:
        self._game.set_seed(seed)
        self._game.new_episode()

    def running(self) -> bool:
        return not self._game.is_episode_finished()

    def look(self) -> tuple[Array, Array]:
        state = self._game.get_state()
        assert state is not None and state.depth_buffer is not None
        return state.screen_buffer, _METRES_PER_LEVEL * (state.depth_buffer + np.float32(0.5))

    def step(self, actions: Array) -> float:
        look, (strafe, move) = actions[0], np.rint(actions[1:])
        pressed = [look * _DEGREES_PER_TIC, strafe * _SIDESTEP, move * _RUN]
        return _GOAL * self._game.make_action(pressed, _TICS)

    def close(self) -> None:
        self._game.close()
        self._folder.cleanup()
