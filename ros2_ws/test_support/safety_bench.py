"""The safety state machine alone, on a clock of its own."""

from dataclasses import replace

import numpy as np

from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import A1
from nvm_control.robot.state import RobotState
from nvm_control.safety.checks import Reading
from nvm_control.safety.supervisor import Supervisor

DRIVE, STEP = Drive(), 0.02
STAND = np.array(DRIVE.stand_pose)
FOLDED = np.tile([0.0, 1.2, -2.78], 4)  # The calves of a resting robot lie past their range.
LEVEL = (np.array([[1.0, 0, 0, 0]]), np.zeros((1, 3)), np.array([[0, 0, 9.81]]))


def changed(reading, **values):
    return replace(reading, state=replace(reading.state, **values))


class Bench:
    """A supervisor whose joints go where they are told."""

    def __init__(self, dry_run=False, pose=FOLDED):
        self.supervisor, self.now, self.pose = Supervisor(DRIVE, "own", A1, dry_run), 0.0, pose
        self.about = {}  # What comes with the targets.
        self.targets, self.policy, self.blocked, self.sent = STAND, "own", False, []
        self.run(STEP)

    def run(self, seconds, distort=lambda reading: reading):
        for _ in range(round(seconds / STEP)):
            self.now += STEP
            reading = Reading(RobotState(self.pose[None], *np.zeros((2, 1, 12)), *LEVEL))
            if reading := distort(reading):
                self.supervisor.on_reading(reading, self.now)
            if self.policy:
                self.supervisor.on_ready(self.policy, self.now)
                self.supervisor.on_targets(self.targets, self.policy, self.now, **self.about)
            self.sent.append(command := self.supervisor.command(self.now))
            if command.kp and not self.blocked:
                self.pose = command.targets

    def ask(self, request):
        return getattr(self.supervisor, request)(self.now)

    def walking(self):
        assert not self.ask("stand")
        self.run(3.1)
        assert not self.ask("walk")
        self.run(0.6)
        return self
