"""Whole robots, from sensors to motor commands: the pilot, and a safety supervisor for each."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.state import RobotState
from nvm_control.safety.checks import Reading
from nvm_control.safety.modes import POLICY_MODES, Mode
from nvm_control.safety.supervisor import Supervisor
from nvm_perception.geometry import Array
from nvm_sim_training.evaluation.drivers import StudentDriver
from nvm_sim_training.mujoco.camera import Frames
from nvm_sim_training.mujoco.world import World

Request = Literal["walk", "stand", "lie_down", "stop"]

POLICY_ID = "scored"


@dataclass(frozen=True)
class PolicyOutput:
    """What the `policy` node would send for each of n robots."""

    read_at: float  # s, of the state that it answers
    driven: Array  # (n,) whether it is sent at all
    targets: Array  # (n, 12) rad
    command: Array  # (n, 3) as followed
    gait: Array  # (n,) steps in the gait's cycle
    lost: list[str]  # The reasons to halt.
    level: list[bool | None]


class WholeRobots:
    """They start standing, and are asked to walk. The supervisors run once a control step."""

    def __init__(self, world: World, driver: StudentDriver) -> None:
        count, self.world = world.count, world
        self.pilot, self.cameras = driver.pilot, driver.cameras
        self.supervisors = [Supervisor(world.drive, POLICY_ID, world.robot) for _ in range(count)]
        for supervisor in self.supervisors:
            supervisor.assume_standing(0.0)
        self.now = 0.0  # s, on the steady clock
        self.clock_offset = 0.0  # s that the states' stamps are ahead of it.
        self.lag_steps = 0  # Control steps that targets spend on their way to the supervisors.
        self.sighted = np.ones(count, bool)  # The other robots' frames are lost.
        self.health: list[dict[str, Any]] = [{} for _ in range(count)]  # Fields of each `Reading`.
        self._requests: dict[int, Request] = dict.fromkeys(range(count), "walk")
        self._frames: list[Frames] = []
        self._answers: deque[PolicyOutput] = deque()
        self._targets = np.tile(world.drive.stand_pose, (count, 1))
        self._gains = np.zeros((2, count, 1))

    def request(self, name: Request, robots: Iterable[int]) -> None:
        """As a person would: it is asked at the next step, and again until it is granted."""
        self._requests.update(dict.fromkeys(map(int, robots), name))

    @property
    def modes(self) -> list[Mode]:
        return [supervisor.mode for supervisor in self.supervisors]

    def in_mode(self, *modes: Mode) -> Array:
        return np.array([mode in modes for mode in self.modes])

    def step(self, step: int, command: Array, running: Array) -> None:
        """One control step of the robots in `running`, under (n, 2) or (n, 3) commands."""
        self.now, state, robots = step * CONTROL_PERIOD, self.world.sense(), running.tolist()
        self._frames += self.cameras.tick(step, running[self.sighted[running]])
        self._supervise(state, robots)
        self._perceive(state)
        self._answer(command)
        self._deliver(robots)
        for robot in robots:
            sent = self.supervisors[robot].command(self.now)
            self._targets[robot], self._gains[:, robot, 0] = sent.targets, (sent.kp, sent.kd)
        self.world.physics.step(self._targets, self._gains[0], self._gains[1], running)

    def remark(self, robot: int) -> str:
        """What the robot itself says is wrong."""
        supervisor = self.supervisors[robot]
        trouble = supervisor.fault or supervisor.halted or supervisor.stays_up
        return trouble or self.pilot.remark(robot)

    def _supervise(self, state: RobotState, robots: list[int]) -> None:
        columns = list(vars(state).values())
        for robot in robots:
            supervisor = self.supervisors[robot]
            own = RobotState(*[column[robot : robot + 1] for column in columns])
            supervisor.on_reading(Reading(own, **self.health[robot]), self.now)
            if robot in self._requests and not getattr(supervisor, self._requests[robot])(self.now):
                del self._requests[robot]

    def _perceive(self, state: RobotState) -> None:
        controller, lens = self.pilot.controller, self.cameras.intrinsics
        controller.set_modes(self.modes)
        controller.sense(self.now + self.clock_offset, state)
        for frames in self._frames:
            used = self.pilot.see(frames.robots, frames.depth, lens, frames.stamps, self.now)
            for robot in used[controller.can_see(self.now)[used]]:
                self.supervisors[robot].on_ready(POLICY_ID, self.now)
        self._frames.clear()

    def _answer(self, command: Array) -> None:
        controller = self.pilot.controller
        if (driven := controller.in_mode(*POLICY_MODES)).any():
            controller.guard.level_keeper.wanted[:] = [s.keeps_level for s in self.supervisors]
            targets = controller.act(command, self.now)
            stride = controller.followed.copy(), controller.observer.gait_step.copy()
            said = list(controller.lost), controller.level
            self._answers.append(PolicyOutput(self.now, driven, targets, *stride, *said))

    def _deliver(self, robots: list[int]) -> None:
        due = self.now - (self.lag_steps - 0.5) * CONTROL_PERIOD
        while self._answers and self._answers[0].read_at <= due:
            self._offer(robots, self._answers.popleft())

    def _offer(self, robots: list[int], answer: PolicyOutput) -> bool:
        """Returns whether any robot obeys."""
        age = self.now - answer.read_at
        obeyed = [
            self.supervisors[robot].on_targets(
                answer.targets[robot],
                POLICY_ID,
                self.now,
                age,
                "",
                answer.lost[robot],
                answer.level[robot],
            )
            for robot in robots
            if answer.driven[robot]
        ]
        return any(obeyed)
