"""A second copy of the policy beside the motors, which halts the robot if the first one fails.

A trotting robot cannot just be frozen: its lifted feet come down wherever they are, and among gaps
it falls. So this copy takes each step that the motors take, and can finish the stride, and then
balance on stairs. It also walks on through a short stall, until the first copy answers again.
"""

from collections.abc import Sequence

import numpy as np

from nvm_control.policy.controller import Controller
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.state import RobotState
from nvm_control.safety.halt import HALT_TIME, LONGEST
from nvm_control.safety.modes import POLICY_MODES
from nvm_perception.geometry import Array
from nvm_perception.pose.track import PoseTrack

_PATIENCE = 2  # States left unanswered, which is `target_watch.LATE`.
_PATH_STRIDE = 3  # States between two poses of the path, which then outlasts the longest halt.
_USUAL_HALT, _LONGEST_HALT = (round(s / CONTROL_PERIOD) for s in (HALT_TIME, LONGEST))  # States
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
        # However long it then balances, the path must still begin before the first copy failed.
        if self._halted_for > _LONGEST_HALT:
            self.path.replace_newest(self.controller.estimator.reckoned)
        elif self._states % _PATH_STRIDE == 0:
            self.path.add(stamp, self.controller.estimator.reckoned)
        has_ended = self._halted_for > 0 and not in_charge
        self._states, self._halted_for = self._states + 1, (self._halted_for + 1) * in_charge
        is_due = self._halted_for > _USUAL_HALT and self._halted_for % _REMINDER == 0
        is_news = self._halted_for <= _LONGEST_HALT or self.controller.observer.stepping.any()
        return has_ended or (is_due and bool(is_news))

    def keep_up(self, command: Array, gait: Array, targets: Array, lost: Sequence[str]) -> None:
        """Take the step that the motors took, after `controller.set_modes`.

        From the first copy come its (n, 3) followed commands, its (n,) steps in the gait, its
        (n, 12) targets, and its reasons to halt.
        """
        observer, self._unanswered = self.controller.observer, 0
        self.controller.copy_losses(lost)
        self.controller.follow(command)
        observer.gait_step[:] = gait
        observer.note_sent(targets)
        observer.stepping |= ~observer.planted

    def answer(self, in_charge: bool) -> Array | None:
        """(n, 12) targets that halt the robots while it is `in_charge`, or that cover a stall.

        Call it with each new state, after `controller.set_modes`.
        """
        controller = self.controller
        if in_charge:
            return controller.follow(np.zeros_like(controller.followed))
        if self._unanswered is None or not controller.in_mode(*POLICY_MODES).any():
            self._unanswered = None
            return None
        self._unanswered += 1
        if self._unanswered <= _PATIENCE:
            return None
        if self._unanswered == _PATIENCE + 1:  # The gait keeps time, as the first copy's will.
            controller.observer.skip(_PATIENCE)
        return controller.follow(controller.followed)
