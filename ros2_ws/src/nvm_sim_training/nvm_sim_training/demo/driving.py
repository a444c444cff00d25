"""`nvm drive` in the simulator."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from nvm_control.guard.verdict import explain
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.geometry import Array
from nvm_sim_training.demo.controls import Controls
from nvm_sim_training.demo.walkers import Walker
from nvm_sim_training.drawing.picture import SCENE, dashboard
from nvm_sim_training.drawing.scene import FROM_BEHIND, Scene
from nvm_sim_training.drawing.screens import STEPS_PER_PICTURE, Window

_MOST_STEPS = 6  # Between two pictures. A slow machine drops pictures, and then slows the robot.
_HELP = "W S or arrows: walk   A D: turn   Q E: side-step   R: start again   Esc: leave"


def described(command: Array) -> str:
    return "{:+.2f} m/s forward   {:+.2f} m/s left   {:+.2f} rad/s".format(*command[[0, 2, 1]] + 0)


def drive(
    start: Callable[[], Walker], scale: Callable[[Array], Array], window: Window
) -> dict[str, Any]:
    """Until the window closes. `scale` turns sticks into a command."""
    controls, walker, falls, restart, shown = Controls(window.handle), start(), 0, False, True
    while shown:
        walker = start() if restart else walker
        physics, fell, restart, driven = walker.physics, False, False, False
        scene = Scene(walker.course.oriented(), physics.robot, SCENE, FROM_BEHIND)
        due = time.monotonic()
        while shown and not restart:
            wish, late = controls.read(), round((time.monotonic() - due) / CONTROL_PERIOD)
            command, steps = scale(wish.sticks), min(max(late, STEPS_PER_PICTURE), _MOST_STEPS)
            restart, driven = "restart" in wish.requests, driven or bool(command.any())
            for _ in range(steps):
                if not fell:
                    walker.advance(command)
                    falls += (fell := bool(physics.fallen()[0]))
            sight = walker.sight()
            notice = "The robot fell: R starts again" if fell else explain(sight.verdict)
            panels = sight.panels(physics.joint_pos, physics.robot)
            caption = f"{walker.course.terrain}   {described(command)}"
            shown = window.show(
                dashboard(physics, caption, panels, notice or _HELP * (not driven), scene)
            )
            due = max(due + steps * CONTROL_PERIOD, time.monotonic() - _MOST_STEPS * CONTROL_PERIOD)
            walker.serve_until(due)
    return {"falls": falls, "position": np.round(physics.pose[0, :3], 3).tolist()}
