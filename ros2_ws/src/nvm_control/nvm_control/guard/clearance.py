"""The guard's one question: how far can this body go on as it is moving, and still stop short?

Each motion sweeps lanes out from the leading side of the body. A lane's room is the distance to
its first hazard, less what the body needs there; the motion's room is its worst lane's.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from nvm_control.guard.surroundings import Surroundings
from nvm_control.guard.verdict import Hazard
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array

# A command's part and its sign, in the order of `np.maximum([command, -command], 0)`.
FORWARD, TURN_LEFT, LEFT, BACKWARD, TURN_RIGHT, RIGHT = range(6)
TURN_RADIUS = 0.35  # m. A turn's room and speed are those of a point this far from the centre.

_LANES = 22
_ALONG = np.arange(0, 1.0, 0.028)  # m. So close that they meet every cell.
_ACROSS = np.linspace(0, 1, _LANES)[:, None]
_KNEE, _STRIDE = 0.16, 0.07  # m that the rear knees and the front feet reach past their hips.
# m that is kept from each hazard: ahead of a motion, and to its sides.
_FROM_UNKNOWN, _FROM_DROPS, _FROM_WALLS = (0.17, 0), (0.3, 0.1), (0.2, 0.045)
_FROM_MOVERS = (0.45, 0.75)
# A policy that cannot be told to sidestep goes round a pillar by itself, late and closely, and only
# while it is told to go on. So its shoulders keep this little from one.
_FROM_SHOULDERS = (0.0, -0.055)
# A drop behind was seen some metres of odometry ago, and backing is blind. So it may be nearer than
# mapped: by these m after these m of backing. With more, the lanes would no longer reach it.
_BACKED, _DRIFT = (0.0, 2.9), (0.2, 0.55)
_SPLAY = 0.13  # m beside the flanks that a foot may land, and that is kept clear where it can be.
_TROT = 0.035  # m. With a wall's margin, that is as wide as nine strides in ten.
_SHIFTS = np.arange(-20, 21)  # Lanes to the left, by which it may go round.
_WAY_ROUND, _HIDDEN = 0.55, 0.1  # m past a hindrance that must be clear, and that must be known.
_CRAMPED = 2  # Lanes of shift that it is worth to have one more clear beside the flanks.
_BOUNCE = 0.05  # m by which a trot carries the trunk higher than it stands.
_SWING = 0.04  # m in a turn
_MAX_CURVATURE = 1.5  # 1/m


def walking_height(robot: RobotSpec, stand_pose: ArrayLike) -> float:
    """m from the ground to the top of the trunk or the head."""
    legs = robot.foot_radius - foot_positions(np.array([stand_pose]), robot)[..., 2].min()
    top = max(robot.trunk.size[2] / 2, robot.head.centre[2] + robot.head.half_sizes[2])
    return float(legs + _BOUNCE + top)


def _needs(
    lanes: Array, feet: tuple[float, float], body: tuple[float, float], lead: Array
) -> Array:
    """(hazards, lanes) m from each lane's start; minus infinity where that hazard passes by.

    The `feet` and the `body` span these lanes, and the body juts `lead` into each.
    """
    needs = np.full((len(Hazard), len(lanes)), -np.inf)
    for hazard, (low, high), (ahead, beside), jutting in (
        (Hazard.UNKNOWN, feet, _FROM_UNKNOWN, 0 * lead),
        (Hazard.DROP, feet, _FROM_DROPS, 0 * lead),
        (Hazard.WALL, body, _FROM_WALLS, lead),
        (Hazard.MOVER, body, _FROM_WALLS, lead),
    ):
        within = (lanes >= low - beside - 1e-6) & (lanes <= high + beside + 1e-6)
        needs[hazard, within] = ahead + jutting[within]
    return needs


def _centred(count: int) -> Array:
    return np.arange(count) - (count - 1) / 2


class Room(NamedTuple):
    """Each is (k,)."""

    metres: Array
    hazard: Array  # That ends it.
    hindrance: Array  # m from the leading hips to what it would do well to go round, or infinity.


class Clearance:
    def __init__(self, robot: RobotSpec, surroundings: Surroundings, sidesteps: bool) -> None:
        self._surroundings, hip = surroundings, robot.hip_x
        self._backed = np.zeros(len(surroundings.corners))  # m, less what it then walked forward.
        flank = robot.hip_y + robot.thigh_y + robot.foot_radius
        nose, cheek = robot.head.centre[0] + robot.head.half_sizes[0], robot.head.half_sizes[1]
        tail = hip + _KNEE
        self._ends = {FORWARD: nose, LEFT: flank, BACKWARD: tail, RIGHT: flank}

        y, sides = np.linspace(-1, 1, _LANES) * (flank + _SPLAY), (-flank, flank)
        front = np.where(np.abs(y) < cheek + _FROM_WALLS[1], nose - hip, _STRIDE)
        reach = flank + _TROT * sidesteps
        forward = hip + _ALONG + 1j * y[:, None], _needs(y, sides, (-reach, reach), front)
        self._lane = y[1] - y[0]
        self._wide = hip + _ALONG + 1j * self._lane * _centred(_LANES + len(_SHIFTS) - 1)[:, None]
        if not sidesteps:
            outward = np.interp(
                np.abs(y), (cheek, flank + _FROM_SHOULDERS[1]), (0, 1), right=np.inf
            )
            forward[1][Hazard.WALL] -= outward * (_FROM_WALLS[0] - _FROM_SHOULDERS[0])
        backward = -forward[0].conj(), _needs(y, sides, sides, np.full(_LANES, _KNEE))
        x = np.linspace(-tail, nose, _LANES)
        left = x[:, None] + 1j * (flank + _ALONG), _needs(x, (-hip, hip), (-tail, nose), 0 * x)
        has_feet = x >= -hip - _SWING  # Behind them are only knees, which do not splay.
        left[1][Hazard.WALL] = np.where(has_feet, _SPLAY - _SWING / 2, _FROM_WALLS[1])

        # In a left turn the front's left side leads, and the rear's right.
        outline = np.r_[
            np.linspace(hip + _STRIDE, nose + _SWING / 2, 5) + 1j * cheek,
            np.linspace(hip / 2, hip + _STRIDE, 8) + 1j * flank,
            -np.linspace(hip / 2, tail, 9) - 1j * flank,
        ]
        swing = np.full((len(Hazard), _LANES), -np.inf)
        swing[[Hazard.WALL, Hazard.MOVER]] = _SWING
        swing[Hazard.DROP, np.abs(np.abs(outline.real) - hip) < _STRIDE + 1e-6] = _FROM_DROPS[1]
        turn = outline[:, None] * np.exp(1j * _ALONG / TURN_RADIUS), swing

        mirrored = [(places.conj(), needs) for places, needs in (turn, left)]
        places, needs = zip(forward, turn, left, backward, *mirrored, strict=True)
        self._places, self._needs = np.array(places, "c8"), np.array(needs)

    def reset(self, robots: Array) -> None:
        self._backed[robots] = 0

    def travel(self, forward: Array) -> None:
        """Each robot is sent these (n,) metres forward."""
        np.clip(self._backed - forward, *_BACKED, out=self._backed)

    def room(self, robots: Array, poses: Array, motions: Array, commands: Array) -> Room:
        """The room of k robots, each for one of its (k,) motions.

        `poses` are (k, 3) in `odom`. The (k, 3) `commands` bend the lanes forward and backward.
        """
        places = self._places[motions]
        if (bent := (motions % 3 == 0) & commands[:, 1:].any(1)).any():
            places[bent] += 1j * _bend(commands[bent])
        met = self._surroundings.at(robots, poses, places)
        blocked = met > Hazard.GAP
        first = blocked.argmax(2)
        hazards = np.take_along_axis(met, first[..., None], 2)[..., 0]
        rooms = _ALONG[first] - self._needs[motions[:, None], hazards, np.arange(_LANES)]
        drift = np.interp(self._backed[robots], _BACKED, _DRIFT) * (motions == BACKWARD)
        rooms -= drift[:, None] * (hazards == Hazard.DROP)
        worst = np.arange(len(robots)), rooms.argmin(1)
        room, hazard = rooms[worst], hazards[worst]
        for k in np.flatnonzero(motions % 3 != 1) if self._surroundings.movers else ():
            if (berth := self._berth(robots[k], poses[k], motions[k])) < room[k]:
                room[k], hazard[k] = berth, Hazard.MOVER
        hinders = (hazards == Hazard.WALL) | (np.isfinite(rooms) & (hazards != Hazard.MOVER))
        return Room(room, hazard, np.where(hinders, _ALONG[first], np.inf).min(1))

    def way_round(self, robots: Array, poses: Array, commands: Array, hindrance: Array) -> Array:
        """(k,) 1 if a shift to the left best takes a robot past its `Room.hindrance` ahead, -1 if
        one to the right does, and else 0.
        """
        places = self._wide + 1j * _bend(commands).mean(1, keepdims=True)
        met = self._surroundings.at(robots, poses, places)
        past = _ALONG - hindrance[:, None, None]
        # What a thing hides is judged when it comes into view.
        hides = ((met == Hazard.WALL) & (past < _HIDDEN)).any((1, 2), keepdims=True)
        depths = np.where(hides & (met == Hazard.UNKNOWN), _HIDDEN, _WAY_ROUND)
        met *= (met > Hazard.GAP) & (past < depths)
        worst = sliding_window_view(met.max(2), _LANES, axis=1)  # (k, shifts, lanes)
        blocked = np.isfinite(self._needs[FORWARD][worst, np.arange(_LANES)]).any(2)
        left, right = (
            self.room(robots, poses, np.full(len(robots), side), commands).metres[:, None]
            for side in (LEFT, RIGHT)
        )
        shifts = self._lane * _SHIFTS
        blocked |= (shifts > np.maximum(left, 0) + _SPLAY) | (-shifts > right.clip(0) + _SPLAY)
        costs = np.abs(_SHIFTS) + _CRAMPED * (worst > Hazard.UNKNOWN).sum(2)
        best = np.where(blocked, np.inf, costs).argmin(1)
        return np.sign(_SHIFTS[best]) * ~blocked.all(1)

    def _berth(self, robot: int, pose: Array, motion: int) -> float:
        """What moves may be in the way by the time that the robot is there."""
        if (movers := self._surroundings.movers.get(robot)) is None:
            return np.inf
        way = {FORWARD: 1, LEFT: 1j, BACKWARD: -1, RIGHT: -1j}[motion] * np.exp(1j * pose[2])
        places = (movers - complex(*pose[:2])) / way
        # It may step aside from somebody who faces it, although one of their legs is on that side.
        least = self._ends[motion] * (motion in (LEFT, RIGHT))
        ahead = places.real[(places.real > least) & (np.abs(places.imag) < _FROM_MOVERS[1])]
        return float(ahead.min(initial=np.inf)) - self._ends[motion] - _FROM_MOVERS[0]


def _bend(commands: Array) -> Array:
    """(k, lanes, along) m leftward. The outside of a turn goes straight, since the robot lags."""
    forward, turn, leftward = commands.T[..., None, None]
    curvature = np.clip(turn / forward, -_MAX_CURVATURE, _MAX_CURVATURE)
    inside = np.where(curvature > 0, _ACROSS, 1 - _ACROSS)
    return np.clip(leftward / np.abs(forward), -1, 1) * _ALONG + inside * curvature * _ALONG**2 / 2
