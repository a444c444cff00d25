"""Whole robots whose nodes can stall, die and start again, all at once."""

import copy
from typing import Literal

import numpy as np

from nvm_control.policy.policy import Policy
from nvm_control.policy.standby import Standby
from nvm_control.robot.state import RobotState
from nvm_control.safety.modes import POLICY_MODES
from nvm_perception.camera import resample
from nvm_perception.geometry import Array
from nvm_perception.mapping.mapper import Mapper
from nvm_perception.memory.keeper import RESTARTED, FrameKeeper
from nvm_perception.pose.track import PoseTrack
from nvm_perception.ros.topics import UPRIGHT_MODES
from nvm_sim_training.evaluation.drivers import StudentDriver
from nvm_sim_training.evaluation.whole_robots import POLICY_ID, PolicyOutput, WholeRobots
from nvm_sim_training.mujoco.world import World

Node = Literal["depth_buffer", "nvm_inference", "policy"]


class FailingRobots(WholeRobots):
    """As on a robot, the keeper follows the odometry by itself, and the bridge has a standby."""

    def __init__(self, world: World, driver: StudentDriver, policy: Policy) -> None:
        super().__init__(world, driver)
        self._policy, self._everyone = policy, np.arange(world.count)
        self._standby = Standby(policy.controller(world.count))
        self._down: set[Node] = set()
        self._backlog: list[tuple[float, RobotState]] = []
        self._is_held = True  # Whether `nvm_inference` has the last stack.
        self._halts: PoseTrack | None = None  # The standby's path, as it was last sent.
        self._in_charge = False
        self.hung = False  # The policy neither reads nor answers. States and frames queue up.
        self.loses_state = False  # Neither the policy nor the standby gets it.
        self._start_depth_buffer()

    def kill(self, node: Node) -> None:
        self._down.add(node)
        self._is_held &= node != "nvm_inference"

    def restart(self, node: Node) -> None:
        self._down.remove(node)
        controller, old = self.pilot.controller, self.pilot.keeper
        if node == "policy":
            controller.reset(self._everyone)
            controller.estimator.track = PoseTrack(self.world.count)
        elif node == "depth_buffer":
            self._start_depth_buffer()
            if not self._is_held:
                controller.lose(self._everyone, RESTARTED)
                return
            for robot in range(self.world.count):
                held = old.stack.depth[robot], old.stack.poses[robot], old.stack.stamps[robot]
                self.pilot.keeper.restore(robot, *held, old.correction(np.array([robot])))

    def _start_depth_buffer(self) -> None:
        memory = self._policy.memory
        keeper = FrameKeeper(PoseTrack(self.world.count), memory.vision, memory.corrects_poses)
        self.pilot.keeper, self.pilot.mapper = keeper, Mapper(keeper)

    def _perceive(self, state: RobotState) -> None:
        if self.loses_state:
            return
        controller, keeper = self.pilot.controller, self.pilot.keeper
        if self._standby.sense(self.now + self.clock_offset, state, self._in_charge):
            self._halts = copy.deepcopy(self._standby.path)
        if "policy" not in self._down:
            self._backlog.append((self.now + self.clock_offset, state))
        if self.hung:
            return
        controller.set_modes(self.modes)
        for number, (stamp, waiting) in enumerate(self._backlog):
            if (
                number and controller.in_mode(*POLICY_MODES).any()
            ):  # Too late to be obeyed, but the gait goes on.
                controller.follow(controller.followed)
            controller.sense(stamp, waiting)
            estimator, legs = controller.estimator, controller.odometry.legs
            keeper.follow(stamp, estimator.pose, legs, self._halts, estimator.reckoned)
        self._backlog.clear()
        for frames in [] if self._down & {"depth_buffer", "policy"} else self._frames:
            robots, depth, stamps = frames.robots, frames.depth, frames.stamps
            if "nvm_inference" in self._down:
                small = resample(depth, self.cameras.intrinsics, self.pilot.vision.intrinsics)
                keeper.see(robots, small, stamps, controller.in_mode(*UPRIGHT_MODES)[robots])
                continue
            used = self.pilot.see(robots, depth, self.cameras.intrinsics, stamps, self.now)
            news = controller.latents[used], stamps[np.isin(robots, used)], self.now
            self._standby.controller.remember(used, *news, keeper.correction(used))
            self._is_held = True
            for robot in used[controller.can_see(self.now)[used]]:
                self.supervisors[robot].on_ready(POLICY_ID, self.now)
        self._frames.clear()

    def _answer(self, command: Array) -> None:
        if not (self.hung or self.loses_state or "policy" in self._down):
            super()._answer(command)

    def _deliver(self, robots: list[int]) -> None:
        """A node fails for all the robots at once, so one standby serves them all."""
        if self.loses_state:
            return
        self._standby.controller.set_modes(self.modes)
        self._in_charge = any(self.supervisors[robot].needs_standby for robot in robots)
        if (own := self._standby.answer(self._in_charge)) is not None:
            for robot in robots:
                level = self._standby.controller.level[robot]
                self.supervisors[robot].on_standby_targets(own[robot], self.now, level)
        super()._deliver(robots)

    def _offer(self, robots: list[int], answer: PolicyOutput) -> bool:
        if obeyed := super()._offer(robots, answer):
            self._standby.keep_up(answer.command, answer.gait, answer.targets, answer.lost)
        return obeyed
