"""The guard: it trims each part of a command to a speed from which the robot can stop in its room.

With a reaction time T and a deceleration a, that speed v solves  v T + v² / 2a = room.
"""

import numpy as np
from numpy.typing import ArrayLike

from nvm_control.guard.clearance import BACKWARD, FORWARD, TURN_RADIUS, Clearance, walking_height
from nvm_control.guard.envelope import Envelope
from nvm_control.guard.gaps import HeightMap
from nvm_control.guard.level_keeper import LevelKeeper
from nvm_control.guard.surroundings import Surroundings
from nvm_control.guard.verdict import Action, Hazard, Side, Verdict
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array

_REACTION, _DECELERATION = 0.35, 1.2  # s and m/s²
_CREEP = 0.12  # m/s, the slowest that a policy walks.
# The one hysteresis: the allowed speed falls at once, and rises at this rate. A stop takes it so
# far below zero that there must be `_RELEASE` of room for `_HOLD`.
_RECOVERY, _HOLD, _RELEASE = 1.0, 0.5, 0.06  # m/s², s and m
_STOPPED = _CREEP - _HOLD * _RECOVERY
_TURNS = np.array([False, True, False] * 2)
_TO_SPEED = np.where(_TURNS, TURN_RADIUS, 1)

_SIDESTEP, _SIDESTEP_ON_STEPS = 0.25, 0.15  # m/s
_DODGING, _DODGING_TIME = 0.35, 0.5  # m from the hips, and s, within which it goes round.
STEERING = 0.3  # rad/s. A slower turn ends with the travel that it steers.
_TIGHTEST = 1.5  # 1/m of a turn among gaps
_AMONG, _GAP_CELLS = 0.08, 4  # m around the feet, and how many of its cells a gap takes there.
_IN_VIEW = np.linspace(0.3, 1.7, 36)[None, None] + 0j  # m ahead of the trunk
_EDGES = (Hazard.DROP, Hazard.UNEVEN)
_SIDES = (Side.AHEAD, Side.LEFT, Side.LEFT, Side.BEHIND, Side.RIGHT, Side.RIGHT)


def _stoppable(room: Array) -> Array:
    """m/s from which the robot stops within `room` metres."""
    lag = _REACTION * _DECELERATION
    speed = np.sqrt(lag**2 + 2 * _DECELERATION * np.maximum(room, 0)) - lag
    return np.where(room > 0, np.maximum(speed, _CREEP), _STOPPED)


class Guard:
    """For n robots. Give each new patch of a near map to `surroundings`."""

    def __init__(
        self,
        count: int,
        robot: RobotSpec,
        envelope: Envelope,
        stand_pose: ArrayLike,
        sideways: float = 0.0,
    ) -> None:
        """`sideways` is the m/s at which the policy can be told to go to either side."""
        self.enabled, self._sideways = True, sideways
        self._ways_round = np.zeros(count)  # As the last step found them.
        self.surroundings = Surroundings(count, envelope, walking_height(robot, stand_pose))
        self.clearance = Clearance(robot, self.surroundings, sidesteps=sideways > 0)
        self.heights: HeightMap | None = None  # Where the latent has one, for the level keeper.
        self.level_keeper = LevelKeeper(count, robot)  # It acts with the guard off too.
        # For each of the six motions, in m/s: asked, allowed by the room, and given.
        self._asked, self._given = np.zeros((2, count, 6))
        self._allowed = np.full((count, 6), np.inf)
        self._hazards = np.zeros((count, 6), np.uint8)  # That last limited each.
        reach = np.hypot(robot.hip_x, robot.hip_y + robot.thigh_y) + _AMONG
        x, y = np.mgrid[-reach:reach:0.04, -reach:reach:0.04]
        self._underfoot = (x + 1j * y)[np.hypot(x, y) < reach][None, None]

    def reset(self, robots: Array) -> None:
        self.surroundings.reset(robots)
        self.clearance.reset(robots)
        self._ways_round[robots] = 0
        self._allowed[robots], self._asked[robots], self._given[robots] = np.inf, 0, 0

    def ruling(self, robot: int = 0) -> Verdict | None:
        """The worst that was done to a robot's last command, if anything was."""
        asked, given = self._asked[robot], self._given[robot]
        if not (cut := given < asked).any():
            return None
        # A refused turn counts for less than refused travel, and a small part less than a large.
        motion = int(
            np.argmax((asked - given) + 10 * (cut & (given == 0)) * np.where(_TURNS, 1, 2))
        )
        action = Action.SLOW if given[motion] else Action.HOLD if _TURNS[motion] else Action.STOP
        if action == Action.STOP and given[~_TURNS].max() >= _CREEP:
            action = Action.SLOW
        return Verdict(action, Hazard(self._hazards[robot, motion]), _SIDES[motion])

    def verdict(self, robot: int = 0) -> str:
        """The `ruling` as text, such as "stop:drop:ahead"; empty if there is none."""
        return str(self.ruling(robot) or "")

    def faces_drop(self, poses: Array) -> Array:
        """(n,) whether each is on level ground with one in view, from (n, 3) poses."""
        met = self.surroundings.at(np.arange(len(poses)), poses, _IN_VIEW)
        return (met == Hazard.DROP).any((1, 2)) & self.surroundings.is_level

    def trim(self, command: Array, poses: Array, latents: Array, moved: Array) -> Array:
        """Call once a control step with (n, 3) commands: forward, turn and leftward.

        `poses` is (n, 3) x, y and yaw of each trunk in `odom`, and `moved` the same in its
        latent's frame. No part of the result is larger than asked, or of the other sign, but for
        the sidestep by which a robot that is sent forward gets round a hazard.
        """
        wanted = self._with_sidesteps(command)
        self._asked = np.maximum(np.hstack([wanted, -wanted]), 0) * _TO_SPEED
        self._given = self._asked.copy()
        self._allowed += _RECOVERY * CONTROL_PERIOD
        if self.enabled and self._asked.any():
            self._keep_room(command, poses)
        if self.heights:
            self._keep_level(self.heights, latents, moved)
        if (self._given < self._asked).any():
            self._rest_at_edges()
        self.clearance.travel(CONTROL_PERIOD * (self._given[:, FORWARD] - self._given[:, BACKWARD]))
        shares = np.divide(self._given, self._asked, out=self._asked * 0, where=self._asked > 0)
        return wanted * (shares[:, :3] + shares[:, 3:])

    def _with_sidesteps(self, command: Array) -> Array:
        """A policy stopped by a door's frame, or by an edge alongside, would never get past."""
        ways, self._ways_round = self._ways_round, np.zeros(len(command))
        if not (going := (ways != 0) & (command[:, 0] > 0)).any():
            return command
        most = np.where(self.surroundings.is_level, _SIDESTEP, _SIDESTEP_ON_STEPS)
        most, wanted = np.minimum(command[:, 0], most.clip(max=self._sideways)), command.copy()
        # A slower sideways command only steers. Set against it, both would be too slow to walk.
        going &= np.abs(command[:, 2]) <= most
        wanted[going, 2] = (ways * most)[going]
        return wanted

    def _keep_room(self, command: Array, poses: Array) -> None:
        moving = robots, motions = np.nonzero(self._asked)
        bent = self._as_allowed(command)
        room = self.clearance.room(robots, poses[robots], motions, bent[robots])
        near = (motions == FORWARD) & (
            room.hindrance < _DODGING + _DODGING_TIME * command[robots, 0]
        )
        near &= room.hazard != Hazard.MOVER  # It waits for them, also where they just stood.
        if self._sideways and len(held := robots[near]):
            where = held, poses[held], bent[held]
            ways = self.clearance.way_round(*where, room.hindrance[near])
            # A turn already leads that way, and a sidestep too would cut the corner that it rounds.
            self._ways_round[held] = ways * (ways * bent[held, 1] < STEERING)
        stopped = self._allowed[moving] < _CREEP
        limit = _stoppable(room.metres - _RELEASE * stopped * ~_TURNS[motions])
        hazards = room.hazard
        steering = self._steering_among_gaps(command, poses)[robots]
        tight = _TURNS[motions] & (steering < limit)
        limit[tight], hazards[tight] = steering[tight], Hazard.GAP

        lower = limit <= self._allowed[moving]
        self._hazards[robots[lower], motions[lower]] = hazards[lower]
        self._allowed[moving] = allowed = np.minimum(limit, self._allowed[moving])
        self._given[moving] = np.minimum(self._asked[moving], allowed * (allowed >= _CREEP))

    def _rest_at_edges(self) -> None:
        """Mere steering would keep it marking time at one, where it can creep nearer."""
        is_steering = self._asked < np.where(_TURNS, STEERING * TURN_RADIUS, _CREEP)
        refused = (self._given == 0) & (self._asked > 0) & np.isin(self._hazards, _EDGES)
        at_edge = (refused & ~_TURNS).any(1) & ~(self._given * ~is_steering)[:, ~_TURNS].any(1)
        self._given[at_edge[:, None] & is_steering] = 0

    def _as_allowed(self, command: Array) -> Array:
        """With its turn and its sideways part as last allowed: a refused one bends no lane."""
        most = self._allowed * (self._allowed >= _CREEP) / _TO_SPEED
        return np.hstack([command[:, :1], command.clip(-most[:, 3:], most[:, :3])[:, 1:]])

    def _steering_among_gaps(self, command: Array, poses: Array) -> Array:
        """(n,) limits on turns. There it may only steer as it walks, or a foot would be in one."""
        widest, limits = _TIGHTEST * np.abs(command[:, 0]), np.full(len(command), np.inf)
        if len(robots := np.flatnonzero(np.abs(command[:, 1]) > np.maximum(widest, STEERING))):
            met = self.surroundings.at(robots, poses[robots], self._underfoot)
            robots = robots[(met == Hazard.GAP).sum((1, 2)) >= _GAP_CELLS]
            limits[robots] = TURN_RADIUS * widest[robots]
        return np.where(limits < _CREEP, _STOPPED, limits)

    def _keep_level(self, heights: HeightMap, latents: Array, moved: Array) -> None:
        forward, _, leftward = (self._given[:, :3] - self._given[:, 3:]).T
        share = self.level_keeper.share(forward + 1j * leftward, heights, latents, moved)
        cut = (share < 1)[:, None] & ~_TURNS
        self._given = np.where(cut, self._given * share[:, None], self._given)
        self._hazards[cut] = Hazard.UNEVEN
