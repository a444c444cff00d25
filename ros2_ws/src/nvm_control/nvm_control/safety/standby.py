"""A second copy of the policy beside the motors, which halts the robot if the first one fails.

A trotting robot cannot just be frozen: its lifted feet come down wherever they are, and among gaps
it falls. So this copy takes each step that the motors take, and can finish the stride. It also
walks on through a short stall, until the first copy answers again or is given up.
"""

import numpy as np

from nvm_control.policy.controller import Controller
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.state import RobotState
from nvm_control.safety.supervisor import HALT_TIME
from nvm_perception.geometry import Array
from nvm_perception.pose.track import PoseTrack

_PATIENCE = 2  # States left unanswered, which is `target_watch.LATE`.
_PATH_STRIDE = 3  # States between two poses of the path, which then outlasts the longest halt.
_USUAL_HALT = round(HALT_TIME / CONTROL_PERIOD)  # States
_REMINDER = 6  # States between two sendings of the path, in a longer halt.


class Standby:
    """n robots. Give `controller` the states and latents that the first copy gets."""

    def __init__(self, controller: Controller) -> None:
        self.controller = controller
        self._unanswered: int | None = None  # States. Nothing is due before a walk's first answer.
        self.path = PoseTrack(controller.track.count)  # The kept frames are carried over it.
        self._states = self._halted_for = 0

    def sense(self, stamp: float, state: RobotState, in_charge: bool) -> bool:
        """Call with every state. Returns whether the frame keeper should get `path` now.

        The first copy may start again while a robot is still catching itself.
        """
        self.controller.sense(stamp, state)
        if self._states % _PATH_STRIDE == 0:
            self.path.add(stamp, self.controller.odometry.pose)
        has_ended = self._halted_for > 0 and not in_charge
        self._states, self._halted_for = self._states + 1, (self._halted_for + 1) * in_charge
        return has_ended or (self._halted_for > _USUAL_HALT and self._halted_for % _REMINDER == 0)

    def step(self, in_charge: Array, command: Array, gait: Array, targets: Array) -> Array:
        """(n, 12) targets, which bring the robots that it is `in_charge` of to a halt.

        For the others it keeps up with what the motors last got from the first copy: its (n, 3)
        followed commands, its (n,) steps in the gait, and its (n, 12) targets.
        """
        observer, following, self._unanswered = self.controller.observer, ~in_charge, 0
        own = self.controller.follow(np.where(in_charge[:, None], 0.0, command))
        observer.gait_step[following] = gait[following]
        observer.stepping[following] |= ~observer.planted[following]
        observer.targets[following] = targets[following]
        return own

    def halt(self) -> Array:
        """`step`, in charge of every robot."""
        return self.controller.follow(np.zeros_like(self.controller.followed))

    def cover(self, walking: bool) -> Array | None:
        """Call with each new state. Returns (n, 12) targets if the first copy has stalled."""
        if not walking or self._unanswered is None:
            self._unanswered = None
            return None
        self._unanswered += 1
        if self._unanswered <= _PATIENCE:
            return None
        if self._unanswered == _PATIENCE + 1:  # The gait keeps time, as the first copy's will.
            self.controller.observer.skip(_PATIENCE)
        return self.controller.follow(self.controller.followed)
