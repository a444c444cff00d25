"""The work of the `attention_nav` node, without ROS: from images and odometry to a command."""

import math

import numpy as np

from attention_nav.agent.body import BODIES
from attention_nav.agent.reference import Agent
from attention_nav.navigator.barriers import fence
from attention_nav.navigator.mission import EXPLORING, Mission, Orders
from attention_nav.navigator.reflexes import StrikingOut, TurningAway, away_from
from attention_nav.navigator.steering import Limits, Steering
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array, rotate_z

_FENCE_MARGIN = 0.3  # m beyond the radius, as an agent keeps its distance from a wall.
_BRAKING, _HALF_WIDTH = 0.25, 0.25  # m
_LONGEST_STEP = 1.0  # s. A longer wait was a pause, and counts against no time limit.
_FINAL_APPROACH = 1.0  # m. Evolution ends half a cell from the goal, and the bearing does the rest.
_APPROACH_GAIN = 2.0
_TURNING_ONLY = 0.05  # m/s


def check_agents(explorer: Agent, seeker: Agent) -> None:
    if explorer.shape.goal:
        raise InputError("the exploring agent needs a goal: name it as the goal agent instead")
    if not seeker.shape.goal:
        raise InputError("the goal agent takes no goal: evolve one with the preset `goal`")


def _room_along(posts: Array, bearing: float) -> float:
    """Metres from the trunk to the first of (k, 2) posts that a straight walk would meet."""
    along, across = rotate_z(posts, np.array(-bearing)).T
    return float(along[(along > 0) & (np.abs(across) < _HALF_WIDTH)].min(initial=np.inf))


def _freer_side(posts: Array, wish: float) -> int:
    """1 for the left or -1: away from the nearest thing ahead, or else as the agent wishes."""
    ahead = posts[posts[:, 0] > 0]
    aside = ahead[np.linalg.norm(ahead, axis=1).argmin(), 1] if len(ahead) else 0.0
    return 1 if (-aside if abs(aside) > _HALF_WIDTH else wish) > 0 else -1


class Navigator:
    """Set `pose`, `guard`, `walking` and `obstacles` as they arrive; `step` for each image."""

    def __init__(
        self, explorer: Agent, seeker: Agent, mount: Mount, limits: Limits, orders: Orders
    ) -> None:
        self.mission = Mission(orders)
        self.pose: Array | None = None  # (3,) x, y and yaw by odometry
        self.guard = ""  # The walking policy's verdict, such as `stop:drop:ahead`.
        self.walking = True  # Until the robot walks, it has no home and its time does not run.
        self.obstacles = np.zeros((0, 2))  # What the robot cannot cross, around its trunk.
        self._agents, self._mount, self._limits = (explorer, seeker), mount, limits
        self.steering, self._turning = Steering(explorer, mount, limits), TurningAway()
        self._striking_out, self._steering_for, self._last = StrikingOut(), "", math.inf

    def go_to(self, goal: Array) -> None:
        self.mission.go_to(goal)
        self._steering_for = ""

    def step(
        self, now: float, colour: Array | None, depth: Array, lens: Intrinsics
    ) -> tuple[float, float]:
        """m/s forward and rad/s to the left. With no pose, it can only explore."""
        elapsed, self._last = now - self._last, now
        elapsed = elapsed if 0 < elapsed < _LONGEST_STEP else 0.0
        mission, pose = self.mission, self.pose if self.walking else None
        target = None if pose is None else mission.update(pose[:2], elapsed)
        if mission.moving and mission.state != self._steering_for:  # With a clear mind.
            agent, self._steering_for = self._agents[mission.state != EXPLORING], mission.state
            self.steering, self._turning = Steering(agent, self._mount, self._limits), TurningAway()
        goal, posts, leaving = self._seen_from_here(target), self.obstacles, False
        home, radius = self._seen_from_here(mission.home), mission.orders.radius
        if mission.state == EXPLORING and radius and home is not None:
            posts = np.vstack([posts, fence(home, radius + _FENCE_MARGIN, BODIES["a1"].reach)])
            leaving = home[0] < _BRAKING and math.dist(home, (_BRAKING, 0)) > radius
        speed, turn = self.steering.step(colour, depth, lens, goal, posts)
        if not mission.moving or (pose is None and mission.needs_odometry):
            return 0.0, 0.0
        if goal is not None and target is not None and self._within_reach(goal, target):
            speed, turn = self._approach(goal)
        if pose is None:
            return speed, turn
        room = min(self.steering.room, _room_along(posts, 0.0) - self._mount.position[0])
        if self._striking_out.update(pose, room):
            speed, turn = (self._limits.speed, 0.0) if goal is None else self._approach(goal)
        stopped, freer = leaving or self.guard.startswith("stop"), _freer_side(posts, turn)
        side = self._turning.update(elapsed, pose, stopped, self.guard, freer)
        return (0.0, side * self._limits.turn) if side else (speed, turn)

    def whole_command(self, speed: float, turn: float) -> tuple[float, float, float]:
        """From `step`'s answer, with m/s leftward. A turn on the spot also makes room."""
        if speed > _TURNING_ONLY or not turn:
            return speed, turn, 0.0
        most = self._limits.speed
        forward, leftward = away_from(self.obstacles).clip(-most, most).tolist()
        return forward or speed, turn, leftward

    def _seen_from_here(self, place: Array | None) -> Array | None:
        if place is None or self.pose is None:
            return None
        return rotate_z(place - self.pose[:2], -self.pose[2])

    def _within_reach(self, goal: Array, target: Array) -> bool:
        final = target is self.mission.goal or target is self.mission.home
        room = _room_along(self.obstacles, math.atan2(goal[1], goal[0]))
        return final and math.hypot(*goal) < min(room, _FINAL_APPROACH)

    def _approach(self, goal: Array) -> tuple[float, float]:
        bearing = math.atan2(goal[1], goal[0])
        speed = 0.0 if self.steering.blocked else max(math.cos(2 * min(abs(bearing), 1)), 0.0)
        turn = min(max(_APPROACH_GAIN * bearing, -1.0), 1.0)
        return speed * self._limits.speed, turn * self._limits.turn
