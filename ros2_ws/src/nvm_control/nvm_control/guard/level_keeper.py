"""Keeping a weakened robot on level ground, and telling where it may lie down.

A robot on stairs or among gaps is left to its driver, since a stop there is the greater risk. Once
it is on level ground with room to stop, it is held there.
"""

import numpy as np

from nvm_control.guard.gaps import HeightMap
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array

_LEVEL = 0.08  # m between the highest and the lowest ground under a robot that can lie down.
_STRAY_CELLS = 2  # Of the highest and of the lowest, which a map may draw on a bare floor.
_MARGIN = 0.08  # m of such ground before and behind its hips.
_EDGE = 0.06  # m of rise or fall over two samples of `_REACH`, which no gentle ramp has.
_REACH = np.arange(0.0, 0.8, 0.05)  # m beyond the leading feet.
_LANES = np.array([-0.15, 0.0, 0.15])  # m beside the way.
_STOP_ROOM = 0.3  # m between the leading feet and an edge.
_CREEP, _BRAKING = 0.12, 0.9  # m/s just before a stop, and m/s more for each metre of room.
_HALTING_ROOM, _HALTING_TIME = 0.15, 0.5  # m, and s at its speed, that a moving robot needs.
_RECOVERY = 0.2  # m/s² at which the allowed speed rises again, so a flickering map moves nobody.


class LevelKeeper:
    """For n robots. `moved` is (n, 3) x, y and yaw of each trunk in the frame of its latent."""

    def __init__(self, count: int, robot: RobotSpec) -> None:
        self.wanted = np.zeros(count, bool)  # Set from `Supervisor.keeps_level`.
        self.holds = np.zeros(count, bool)
        self._speed, self._allowed = np.zeros(count), np.full(count, np.inf)  # m/s
        self._way = np.zeros(count, complex)  # In which `_allowed` was found.
        self._feet = complex(robot.hip_x, robot.hip_y + robot.thigh_y)
        along, across = np.linspace(-1, 1, 11)[:, None], np.linspace(-1, 1, 5)
        self._stance = self._feet.real * along + 1j * self._feet.imag * across
        self._bed = self._stance + _MARGIN * along

    def reset(self, robots: Array) -> None:
        self.holds[robots], self._speed[robots], self._allowed[robots] = False, 0, np.inf

    def may_rest(self, halting: Array, heights: HeightMap, latents: Array, moved: Array) -> Array:
        """(n,) whether a `halting` robot is on level ground, and whether another is held on it."""
        if not halting.any():
            return self.holds
        return np.where(halting, _is_level(heights.at(latents, moved, self._stance)), self.holds)

    def share(self, velocity: Array, heights: HeightMap, latents: Array, moved: Array) -> Array:
        """(n,) share that is allowed of each velocity, forward + i leftward in m/s."""
        speed, way = np.abs(velocity), np.exp(1j * np.angle(velocity))
        if not self.wanted.any():
            self.holds[:], self._speed = False, speed
            return np.ones(len(speed))
        room = self._room(way, heights, latents, moved)
        can_stop = (self._speed == 0) | (room > _HALTING_ROOM + _HALTING_TIME * self._speed)
        self.holds |= can_stop & _is_level(heights.at(latents, moved, self._bed))
        self.holds &= self.wanted & _is_level(heights.at(latents, moved, self._stance))

        limit = np.where(room > _STOP_ROOM, _CREEP + _BRAKING * (room - _STOP_ROOM), -_CREEP)
        same_way = (way * self._way.conj()).real > 0.5
        recovered = np.where(same_way, self._allowed + _RECOVERY * CONTROL_PERIOD, np.inf)
        self._allowed, self._way = np.where(self.holds, np.minimum(limit, recovered), np.inf), way
        self._speed = np.minimum(speed, self._allowed * (self._allowed >= _CREEP))
        return np.divide(self._speed, speed, out=np.ones(len(speed)), where=speed > 0)

    def _room(self, way: Array, heights: HeightMap, latents: Array, moved: Array) -> Array:
        """(n,) m from the leading feet to the first edge, along each (n,) unit direction."""
        lead = np.abs(way.real) * self._feet.real + np.abs(way.imag) * self._feet.imag
        lanes = way[:, None, None] * (lead[:, None, None] + _REACH + 1j * _LANES[:, None])
        ground = heights.at(latents, moved, lanes)
        edges = (np.abs(ground[..., 2:] - ground[..., :-2]) > _EDGE).any(1)
        return np.where(edges.any(1), _REACH[1 + edges.argmax(1)], np.inf)


def _is_level(ground: Array) -> Array:
    ordered = np.sort(ground.reshape(len(ground), -1))
    return ordered[:, -1 - _STRAY_CELLS] - ordered[:, _STRAY_CELLS] <= _LEVEL
