"""The guard: it trims a command so that the robot stops short of what it cannot cross.

Probes lie on the leading half of an outline around the robot. How far they can travel before they
meet a hazard sets the speed that is allowed.
"""

import numpy as np

from nvm_control.guard.gaps import HeightMap
from nvm_control.guard.hazards import DROP, LIKELY, WALL, HazardMaps
from nvm_control.guard.level_keeper import LevelKeeper
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.spec import RobotSpec
from nvm_perception.camera import Mount
from nvm_perception.geometry import Array

# m from the hips to a drop. Ahead it is short, as a way down shows its steps only from near.
_DROP_MARGINS = (0.32, 0.34)  # Along the trunk and across it.
_WALL_MARGINS = (0.12, 0.04)  # m from the head, and from the thighs.
_ROUNDNESS = np.array([[1.0], [0.5]])  # Of the two outlines: 1 is an ellipse, and 0 a box.
_BLOCKED_MARGIN = 0.1  # m more before a wall that the policy cannot steer round.
_SWING_MARGIN = 0.05  # m around the head and the feet in a turn.
_PITCHES, _DROP_GAINS = (10.0, 20.0), (3.0, 1.0)  # Degrees down, and the gain on a drop's chance.
_IN_VIEW = 0.8  # m ahead of the trunk, where a pitched camera looks.
_OUT_OF_VIEW = 0.2  # m of room, below which a level camera no longer sees the edge.

_FAN = np.radians([-60.0, -30.0, 0.0, 30.0, 60.0])  # The probes' places on an outline.
# m that each probe for walls is set back where there is a way round. The policy dodges late.
_SETBACK = np.array([0.1, 0.1, 0.07, 0.1, 0.1])
_REACH = np.linspace(0.0, 1.0, 11)  # m that a probe looks along its way.
_LANES = np.linspace(-0.6, 0.6, 9)  # m beside the way, where the policy may steer by itself.
_LANE_DEPTH = 0.4  # m that a lane must lead past an obstacle.
_SWING = np.array([0.1, 0.2, 0.35, 0.5])  # rad that a turn is followed.
_MAX_CURVATURE = 1.5  # 1/m

_CREEP = 0.12  # m/s just before a stop.
_BRAKING, _BRAKING_WITH_A_WAY_ROUND = 0.9, 2.0  # m/s for each metre of room.
_RECOVERY = 0.6  # m/s² at which the allowed speed rises again.
_SAME_WAY = 0.5  # The cosine between two directions, above which a stop holds for both.
_LEFT_BEHIND = 0.25  # m from the place of a stop, beyond which it is forgotten.
# A stop ends once this room, by hazard, has lasted so long. A way down clears the map at once.
_RELEASE_ROOM, _RELEASE_STEPS = np.array([0.25, 0.05]), 50
_TURN_RELEASE_STEPS = 30
_STEERING = 0.3  # rad/s. A slower turn ends with the travel that it steers.
_GAP, _STRIDE = 2, 0.1  # The third hazard; and m around the feet in which a turn may meet one.
_SAME_SPOT = 0.15  # m
_STILL = 0.01  # m/s and rad/s

_HAZARDS = {
    "drop": "a drop, or ground that it cannot see,",
    "wall": "a wall or a high step",
    "gap": "a gap to step into",
    "uneven": "a step or a gap, which it is now too hot or too weak for,",
}
_SIDES = {"ahead": "ahead", "left": "on its left", "behind": "behind it", "right": "on its right"}
_ACTIONS = {"slow": "slows the robot", "stop": "stops the robot", "hold": "refuses the turn"}


def explain(verdict: str) -> str:
    """A verdict such as "stop:drop:ahead" as a sentence. Any other text is returned as it is."""
    try:
        action, hazard, side = verdict.split(":")
        return f"the guard {_ACTIONS[action]}: there is {_HAZARDS[hazard]} {_SIDES[side]}"
    except (ValueError, KeyError):
        return verdict


def _room(chances: Array) -> Array:
    """(...) m before the first hazard, from (..., len(_REACH)) chances along a way."""
    # The hazard lies where the running maximum crosses the threshold, between two samples.
    worst = np.maximum.accumulate(chances, -1)
    rise = np.maximum(np.diff(worst), 1e-6)
    free = np.minimum(np.maximum((LIKELY - worst[..., :-1]) / rise, 0), 1)
    return np.where(worst[..., -1] < LIKELY, np.inf, _REACH[1] * free.sum(-1))


class Guard:
    """For n robots. Places are complex numbers, x + iy, in metres in a trunk's level frame."""

    def __init__(self, count: int, maps: HazardMaps | None, robot: RobotSpec) -> None:
        """Without `maps`, every command passes."""
        self.maps, self.enabled = maps, maps is not None
        self.stopped = np.zeros(count, bool)  # Whether the last command's travel was refused.
        self.heights: HeightMap | None = None  # Without it, turns among gaps pass.
        self.level_keeper = LevelKeeper(count, robot)  # It acts with the guard off too.
        self._gains = np.ones((2, 1, 1))  # On each hazard's chance.
        nose, flank = robot.head.centre[0] + robot.head.half_sizes[0], robot.hip_y + robot.thigh_y
        self._outlines = np.array(
            [
                np.add((robot.hip_x, robot.hip_y), _DROP_MARGINS),
                np.add((nose, flank), _WALL_MARGINS),
            ]
        )
        foot = complex(robot.hip_x, flank)
        self._turning_reach = abs(foot) + _STRIDE
        corners = np.array([[foot, -foot], [complex(nose, robot.head.half_sizes[1]), -foot]])
        self._corners = corners * (1 + _SWING_MARGIN / np.abs(corners))  # They lead a left turn.

        self._slowed, self._turn_held = np.zeros((2, count), bool)
        self._hazard, self._turn_hazard = np.zeros((2, count), int)
        self._asked, self._kept = np.zeros((count, 3)), np.ones(count)
        # The last travel that was limited: its direction and place in the odometry frame, the
        # speed allowed, and the steps for which there has been room since a stop.
        self._way, self._place = np.zeros((2, count), complex)
        self._allowed, self._clear_for = np.full(count, np.inf), np.zeros(count, int)
        self._limit, self._limit_way = np.zeros((2, count), complex)  # See `_kept_room`.
        self._turn_wait = np.zeros((count, 2), int)  # Steps, for turns to the right and left.
        self._gap_wait, self._whole_for = np.zeros((2, count), int)
        self._spot = np.zeros(count, complex)  # Where no gap has shown for `_whole_for` steps.

    def allow_for(self, mount: Mount) -> None:
        """A level camera cannot tell a ledge from a way down, so it stops on a smaller chance."""
        self._gains[DROP] = np.interp(mount.rpy_degrees[1], _PITCHES, _DROP_GAINS)

    def reset(self, robots: Array) -> None:
        self._allowed[robots], self._turn_wait[robots] = np.inf, 0
        self._limit_way[robots] = self._gap_wait[robots] = self._whole_for[robots] = 0
        self.stopped[robots] = self._slowed[robots] = self._turn_held[robots] = False

    def verdict(self, robot: int = 0) -> str:
        """What was done to a robot's last command, as "action:hazard:side"; empty if nothing."""
        forward, turn, leftward = self._asked[robot]
        side = list(_SIDES)[round(np.arctan2(leftward, forward) / (np.pi / 2))]
        if self._kept[robot] < 1:
            return f"{'slow' if self._kept[robot] else 'stop'}:uneven:{side}"
        if self._turn_held[robot] and not self.stopped[robot]:
            action, hazard, side = "hold", self._turn_hazard[robot], "left" if turn > 0 else "right"
        elif self._slowed[robot]:
            action, hazard = "stop" if self.stopped[robot] else "slow", self._hazard[robot]
        else:
            return ""
        return f"{action}:{list(_HAZARDS)[hazard]}:{side}"

    def faces_drop(self, latents: Array, moved: Array) -> Array:
        """(n,) whether there is one where the camera looks. `moved` is as for `trim`."""
        if self.maps is None:
            return np.zeros(len(latents), bool)
        ahead = np.full((len(latents), 1, 1, 1), _IN_VIEW + 0j)
        return self.maps.at(latents, np.arange(len(latents)), moved, ahead).ravel() >= LIKELY

    def trim(self, command: Array, latents: Array, moved: Array, pose: Array) -> Array:
        """Call once a control step with (n, 3) commands: forward, turn and leftward.

        `moved` is (n, 3) x, y and yaw of the trunk in its latent's frame, and `pose` the same in
        the odometry frame. No part of the result is larger than asked, or of the other sign.
        """
        self.stopped[:] = self._slowed[:] = self._turn_held[:] = False
        self._asked = command
        trimmed = self._avoid_hazards(command, latents, moved, pose) if self.enabled else command
        if self.heights:
            velocity = trimmed[:, 0] + 1j * trimmed[:, 2]
            self._kept = self.level_keeper.share(velocity, self.heights, latents, moved)
            trimmed = np.where([True, False, True], trimmed * self._kept[:, None], trimmed)
        return trimmed

    def _avoid_hazards(self, command: Array, latents: Array, moved: Array, pose: Array) -> Array:
        trimmed = command.copy()
        velocity, turn = command[:, 0] + 1j * command[:, 2], command[:, 1]
        if len(going := np.flatnonzero(np.abs(velocity) > _STILL)):
            speed = np.abs(velocity[going])
            way = velocity[going] / speed
            curvature = np.clip(turn[going] / speed, -_MAX_CURVATURE, _MAX_CURVATURE)
            room, braking = self._look(going, way, curvature, latents, moved[going])
            if self._gains[DROP] > 1:
                room[:, DROP] = self._kept_room(going, way, room[:, DROP], pose[going])
            allowed = self._settle(going, way, speed, room, braking, pose[going])
            trimmed[going, ::2] *= np.minimum(allowed / speed, 1)[:, None]
            self._slowed[going], self.stopped[going] = allowed < speed, allowed == 0
        # Mere steering would keep it marking time at the edge, where it can creep nearer.
        trimmed[self.stopped & (self._hazard == DROP) & (np.abs(turn) < _STEERING), 1] = 0
        self._turn_wait -= self._turn_wait > 0
        if len(turning := np.flatnonzero(np.abs(turn) > _STILL)):
            trimmed[turning, 1] *= self._turn_share(turning, turn[turning], latents, moved[turning])
        self._limit_turn_among_gaps(trimmed, latents, moved, pose)
        return trimmed

    def _limit_turn_among_gaps(
        self, command: Array, latents: Array, moved: Array, pose: Array
    ) -> None:
        """There it may only steer as it walks: a turn on the spot soon puts a foot into one.

        A spot is judged as the turn begins. Halfway round, a staircase can be drawn with hollows.
        """
        self._gap_wait -= self._gap_wait > 0
        most, place = _MAX_CURVATURE * np.hypot(*command[:, ::2].T), pose[:, 0] + 1j * pose[:, 1]
        self._whole_for[np.abs(place - self._spot) > _SAME_SPOT] = 0
        for robot in np.flatnonzero(np.abs(command[:, 1]) > most + _STILL):
            if self.heights and self._whole_for[robot] < _TURN_RELEASE_STEPS:
                self._whole_for[robot] += 1
                self._spot[robot] = place[robot]
                if self.heights.has_gap(latents[robot], moved[robot, :2], self._turning_reach):
                    self._gap_wait[robot], self._whole_for[robot] = _TURN_RELEASE_STEPS, 0
            if self._gap_wait[robot]:
                command[robot, 1] = np.copysign(most[robot], command[robot, 1])
                self._turn_held[robot], self._turn_hazard[robot] = True, _GAP

    def _look(
        self, robots: Array, way: Array, curvature: Array, latents: Array, moved: Array
    ) -> tuple[Array, Array]:
        """(k, 2) m of room before each kind of hazard, and (k, 2) how hard to brake for it."""
        assert self.maps
        along, across = self._outlines.T[..., None]  # Each (2, 1), by hazard.
        way, curvature = way[:, None, None], curvature[:, None, None]
        angles = np.arctan2(way.imag / across, way.real / along) + _FAN
        x, y = (np.sign(v) * np.abs(v) ** _ROUNDNESS for v in (np.cos(angles), np.sin(angles)))
        probes = along * x + 1j * across * y
        # Probes inside a turn follow its arc. The others go straight, as the robot lags.
        bend = (curvature * (curvature * _FAN > 0))[..., None] * _REACH / 2
        places = probes[..., None] + way[..., None] * _REACH * np.exp(1j * bend)
        places[:, WALL] -= way * _SETBACK[:, None]
        rooms = _room(self._gains * self.maps.at(latents, robots, moved, places))
        dodging = rooms[:, WALL].min(-1)
        rooms[:, WALL] -= _SETBACK
        room = rooms.min(-1)
        braking = np.full(room.shape, _BRAKING)
        if len(near := np.flatnonzero(np.isfinite(room[:, WALL]))):
            starts = probes[near, WALL, len(_FAN) // 2, None, None]
            lanes = starts + way[near] * (_REACH + 1j * _LANES[:, None])
            chances = self.maps.at(latents, robots[near], moved[near], lanes[:, None], WALL)
            depths = _room(chances[:, 0])
            widest = np.minimum(depths[:, 1:], depths[:, :-1]).max(1)
            way_round = widest >= room[near, WALL] + _LANE_DEPTH
            braking[near[way_round], WALL] = _BRAKING_WITH_A_WAY_ROUND
            room[near, WALL] = np.where(
                way_round, dodging[near], room[near, WALL] - _BLOCKED_MARGIN
            )
        return room, braking

    def _kept_room(self, robots: Array, way: Array, room: Array, pose: Array) -> Array:
        """(k,) m to a drop. A near one is out of a level camera's view, so nothing can clear it."""
        way, place = way * np.exp(1j * pose[:, 2]), pose[:, 0] + 1j * pose[:, 1]
        to_limit = self._limit[robots] - place
        same = (way * self._limit_way[robots].conj()).real > _SAME_WAY
        same &= np.abs(to_limit) < _OUT_OF_VIEW + _LEFT_BEHIND
        kept = np.where(same, (to_limit * way.conj()).real.clip(0), np.inf)
        nearer = room < np.minimum(kept, _OUT_OF_VIEW)
        self._limit[robots[nearer]] = place[nearer] + room[nearer] * way[nearer]
        self._limit_way[robots[nearer]] = way[nearer]
        return np.minimum(room, kept)

    def _settle(
        self, robots: Array, way: Array, speed: Array, room: Array, braking: Array, pose: Array
    ) -> Array:
        """(k,) m/s allowed. It falls at once and rises slowly, so a flickering map moves nobody."""
        limits = np.where(room > 0, _CREEP + braking * room, 0)
        limit, earlier = limits.min(1), self._allowed[robots]
        way, place = way * np.exp(1j * pose[:, 2]), pose[:, 0] + 1j * pose[:, 1]
        same = (way * self._way[robots].conj()).real > _SAME_WAY
        same &= np.abs(place - self._place[robots]) < _LEFT_BEHIND
        standing = same & (earlier == 0)
        clear_for = (self._clear_for[robots] + 1) * (standing & (room > _RELEASE_ROOM).all(1))
        recovered = np.maximum(earlier + _RECOVERY * CONTROL_PERIOD, _CREEP)
        recovered[standing & (clear_for < _RELEASE_STEPS)] = 0
        allowed = np.minimum(limit, np.where(same, recovered, np.inf))

        # A free way elsewhere leaves a stop standing.
        noted = (same | (allowed < speed)) & ~(standing & (allowed == 0))
        self._way[robots[noted]], self._place[robots[noted]] = way[noted], place[noted]
        self._allowed[robots[noted]], self._clear_for[robots] = allowed[noted], clear_for
        seen = (limit < speed) & (limit <= allowed)
        self._hazard[robots[seen]] = limits.argmin(1)[seen]
        return allowed

    def _turn_share(self, robots: Array, turn: Array, latents: Array, moved: Array) -> Array:
        """(k,) share of each turn that swings no foot over a drop and nothing into a wall."""
        assert self.maps
        places = self._corners[..., None] * np.exp(1j * _SWING)
        places = np.where((turn > 0)[:, None, None, None], places, places.conj())
        met = (self._gains * self.maps.at(latents, robots, moved, places)).max(2) >= LIKELY
        blocked, side = met[..., :2].any((1, 2)), (turn > 0).astype(int)
        self._turn_wait[robots[blocked], side[blocked]] = _TURN_RELEASE_STEPS
        self._turn_hazard[robots[blocked]] = np.where(met[blocked, DROP].any(-1), DROP, WALL)
        self._turn_held[robots] = held = self._turn_wait[robots, side] > 0
        gentle = np.minimum(0.4 / np.abs(turn), 1)
        return np.where(held, 0, np.where(met.any((1, 2)), gentle, 1))
