"""What befalls a batch of robots in mid-course."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.safety.modes import Mode
from nvm_perception.geometry import Array, wrap_angle, yaw_of
from nvm_sim_training.evaluation.judge import Judge
from nvm_sim_training.evaluation.whole_robots import Request
from nvm_sim_training.stress.failing_robots import FailingRobots, Node

_RESTART_TIME, _BUSY_TIME = 3.0, 4.0  # s
_PATIENCE = 15.0  # s that a person waits for a mode, or for a turn.
_LONGEST_HALT = 5.3  # s, with the time to notice the trouble.
_REFUSAL = 3.0  # s
_TURN_GAIN, _TURN_RATE, _ON_HEADING = 2.0, 0.8, 0.02  # 1/s, rad/s and rad

Script = Iterator[None]  # It yields once for each control step.


@dataclass
class Situation:
    robots: FailingRobots
    judge: Judge
    command: Array  # (n, 3) for the coming step

    def wait(self, seconds: float, done: Callable[[], Array] | None = None) -> Script:
        """Off the episodes' clocks; for less time, if every robot still running is `done`."""
        for _ in range(round(seconds / CONTROL_PERIOD)):
            if done and done()[self.judge.running].all():
                return
            self.judge.stop_clock(self.judge.running)
            yield

    def ask(self, request: Request, mode: Mode) -> Script:
        self.robots.request(request, np.flatnonzero(self.judge.running))
        yield from self.wait(_PATIENCE, lambda: self._has_reached(mode))

    def _has_reached(self, mode: Mode) -> Array:
        """One that balances on stairs or among gaps stands as well as it ever will there."""
        balancing = [mode == Mode.STAND and s.is_balancing for s in self.robots.supervisors]
        return self.robots.in_mode(mode, Mode.DAMPING) | balancing

    def end_halted(self) -> None:
        """A robot that has halted by itself, and stands, has neither crossed nor fallen."""
        for robot in np.flatnonzero(self.judge.running & self.robots.in_mode(Mode.STAND)):
            if cause := self.robots.supervisors[robot].halted:
                self.judge.causes[robot], self.judge.running[robot] = f"halted: {cause}", False


def step_clock(situation: Situation, seconds: float) -> Script:
    situation.robots.clock_offset += seconds
    situation.robots.cameras.shift_stamps(seconds)
    yield


def stall(situation: Situation, seconds: float) -> Script:
    situation.robots.hung = True
    yield from situation.wait(seconds)
    situation.robots.hung = False


def lose_states(situation: Situation, one_in: int) -> Script:
    """For some seconds, as a busy host does."""
    for step in range(round(_BUSY_TIME / CONTROL_PERIOD)):
        situation.robots.loses_state = step % one_in == 0
        yield
    situation.robots.loses_state = False


def delay_targets(situation: Situation, seconds: float) -> Script:
    situation.robots.lag_steps = round(seconds / CONTROL_PERIOD)
    yield from situation.wait(_LONGEST_HALT)


def restart(situation: Situation, node: Node) -> Script:
    """Then a person asks the robot to walk on."""
    situation.robots.kill(node)
    yield from situation.wait(_RESTART_TIME)
    situation.robots.restart(node)
    yield from situation.wait(1.0)
    yield from situation.ask("walk", Mode.WALK)


def lose_memory(situation: Situation) -> Script:
    """Both nodes that hold the frames start again, so soon that the robot is still walking."""
    nodes: tuple[Node, ...] = "nvm_inference", "depth_buffer"
    for act in (situation.robots.kill, situation.robots.restart):
        for node in nodes:
            act(node)
    yield from situation.wait(_LONGEST_HALT)


def halt(situation: Situation, seconds: float) -> Script:
    yield from situation.ask("stand", Mode.STAND)
    yield from situation.wait(seconds)
    yield from situation.ask("walk", Mode.WALK)


def lie_down(situation: Situation, seconds: float) -> Script:
    yield from situation.ask("stand", Mode.STAND)
    situation.judge.resting[:] = True
    yield from situation.ask("lie_down", Mode.LIMP)
    yield from situation.wait(seconds)
    yield from situation.ask("stand", Mode.STAND)
    situation.judge.resting[:] = False
    yield from situation.ask("walk", Mode.WALK)


def turn_and_back(situation: Situation, degrees: float) -> Script:
    """On the spot, steered from the true heading: every other robot to the left.

    A person gives up a turn that the robot has refused for some time.
    """
    physics, guard = situation.robots.world.physics, situation.robots.pilot.controller.guard
    turned = yaw_of(physics.pose[:, 3:])
    for goal in (turned + np.radians(degrees) * (-1) ** np.arange(physics.count), 0):
        arrived, refused = np.zeros(physics.count, bool), np.zeros(physics.count)
        for _ in situation.wait(_PATIENCE, arrived.copy):
            turned += wrap_angle(yaw_of(physics.pose[:, 3:]) - turned)
            refused += [
                CONTROL_PERIOD * guard.verdict(i).startswith("hold") for i in range(physics.count)
            ]
            arrived |= (np.abs(goal - turned) < _ON_HEADING) | (refused > _REFUSAL)
            situation.command[:] = 0
            situation.command[:, 1] = (_TURN_GAIN * (goal - turned)).clip(-_TURN_RATE, _TURN_RATE)
            situation.command[arrived] = 0
            yield
