"""The Go2's bridge and emulator in lockstep, joined by lists in place of DDS."""

import threading

import numpy as np

from nvm_control.hardware.go2.bus import Answer
from nvm_control.hardware.go2.link import Go2Link
from nvm_control.hardware.go2.supervisor import Go2Supervisor
from nvm_control.hardware.motor_loop import MotorLoop
from nvm_control.hardware.remote import Remote
from nvm_control.policy.observation import COMMAND_LIMITS
from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import robot_named
from nvm_sim_training.emulator.board import Board
from nvm_sim_training.emulator.faults import parse_faults
from nvm_sim_training.emulator.go2_computer import Go2Computer
from nvm_sim_training.mujoco.model import PHYSICS_STEP
from nvm_sim_training.mujoco.single import SingleRobot

GO2 = robot_named("go2")


class Bench:
    """It is also the link's `Bus`."""

    def __init__(self, faults="", dry_run=False):
        self.robot = SingleRobot("flat", 0, Drive(), GO2.mount, robot=GO2)
        self.board, self.computer = Board(self.robot, parse_faults(faults)), Go2Computer(GO2)
        self.now, self.calls, self.publishers, self._rng = 0.0, [], 1, np.random.default_rng(0)
        self._states, self._commands, self._answers = [], [], []
        self.start_bridge(dry_run)

    def start_bridge(self, dry_run=False):
        self.link = Go2Link(self, GO2, lambda: self.now)
        self.supervisor = Go2Supervisor(Drive(), "own", GO2, dry_run, self.link)
        parts = self.link, self.supervisor, Remote(COMMAND_LIMITS), threading.Lock()
        self._loop = MotorLoop(*parts, lambda *_: None)

    @property
    def warning(self):
        return self.supervisor.warning(self.now)

    @property
    def height(self):
        return self.robot.physics.pose[0, 2]

    @property
    def mode(self):
        return self.supervisor.mode.value

    def ask(self, request):
        return getattr(self.supervisor, request)(self.now)

    def plant(self, faults):
        self.board.faults = parse_faults(faults)

    def wait(self, seconds):
        deadline = self.now + seconds
        self.until(lambda: self.now >= deadline)

    def until(self, reached, patience=15):
        deadline = self.now + patience
        while not reached():
            assert self.now < deadline, (
                self.mode,
                self.supervisor.fault,
                self.warning,
            )
            self.board.step()
            self._cycle()
            self._cycle()

    def end(self):
        self.supervisor.end(self.now)
        self.until(lambda: not self.supervisor.handover.busy)

    def _cycle(self):
        self.now += PHYSICS_STEP / 2
        self._commands += filter(None, [self.computer.next_command(self.board)])
        self._states += filter(None, [self.computer.next_state(self.board, self._rng)])
        self._loop.cycle(lambda: self.now)

    def states(self):
        states, self._states = self._states, []
        return states

    def commands(self):
        commands, self._commands = self._commands, []
        return commands

    def answers(self):
        answers, self._answers = self._answers, []
        return answers

    def robots(self):
        return self.publishers

    def publish(self, command):
        self._commands.append(command)
        self.computer.on_command(command, self.board)

    def request(self, identity, call, parameter):
        self.calls.append(call.name)
        if answer := self.computer.on_request(*call.value, parameter, self.board):
            self._answers.append(Answer(identity, *answer))
