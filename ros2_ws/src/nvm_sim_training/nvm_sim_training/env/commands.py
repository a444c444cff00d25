"""What the training robots are told: follow the course, halt, back up, turn, or anything."""

import math

import torch
from torch import Tensor

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_sim_training.config.sections import CommandMix
from nvm_sim_training.engine.tensors import put, wrapped
from nvm_sim_training.env.bank import Bank
from nvm_sim_training.env.sensors import Draws

_ONWARD, _HALT, _BACK, _FREE, _TURN = range(5)
_SECONDS = ((1.0, 4.0), (0.8, 3.0), (1.0, 4.5))  # That each of the last three lasts.
# The share of halts that last this many times longer. A stance may sag too slowly to show in a few
# seconds, and the guard holds a robot for as long as it is told to go on.
_LONG_HALTS, _LONGER = 0.15, 6.0
_LOOK_AHEAD, _ARRIVED = 0.6, 0.2  # m
_STRAYED = 0.65  # m from a course's line, where even a course with no route is steered.


class CommandSampler:
    """It knows the true pose and ground, and so also stands in for the guard."""

    def __init__(self, mix: CommandMix, bank: Bank, courses: Tensor, like: Tensor) -> None:
        self._mix, self._bank, self._courses = mix, bank, courses
        self.finished = torch.zeros_like(courses, dtype=torch.bool)
        self._blocked = torch.zeros_like(self.finished)
        self._leg, self._mode = torch.zeros_like(courses), torch.zeros_like(courses)
        self._left = like.new_zeros(len(like))  # s
        self._lower, self._upper = (
            like.new_tensor(mix.limits.lower),
            like.new_tensor(mix.limits.upper),
        )
        self._seconds = like.new_tensor([mix.walk_seconds, mix.halt_seconds, *_SECONDS])
        shares = [mix.halts, mix.backwards, mix.free]
        self._bounds = like.new_tensor([1 - sum(shares) - mix.turns, *shares]).cumsum(0)
        self._draws = Draws(
            like,
            mode=((0, 1), 1),
            duration=((0, 1), 1),
            long=((_LONG_HALTS - 1, _LONG_HALTS), 1),
            usual=((-1, 1), 1),
            speed=(mix.speeds, 1),
            back=((0.1, 0.45), 1),
            free=((-0.1, 1.1), 3),
            used=((-0.7, 1), 3),
            turn=((0.35, 1.1), 1),  # Share of the fastest.
            gain=((1, 3), 1),
            caution=((0.3, 1.2), 1),  # rad off its aim at which the robot only turns.
            # m from a hazard. Some go nearer than the guard would, or a memory learns that what it
            # cannot see from so near must be a staircase.
            stop=((0.2, 0.65), 1),
        )
        self.lasting = [self.finished, self._blocked, self._leg, self._mode, self._left]
        self.lasting += [self._draws.values]

    def restart(self, chosen: Tensor) -> None:
        put(chosen, self._leg, 0)
        put(chosen, self._left, 0.0)

    def command(self, position: Tensor, yaw: Tensor, held_heading: Tensor) -> Tensor:
        """(n, 3) for one control step. `held_heading` is the true one that the robot means."""
        self._next_commands()
        drawn, mode, courses = self._draws, self._mode, self._courses
        off_aim, in_reverse = self._follow_path(position, yaw, held_heading)
        usual = drawn["usual"][:, 0] > 0
        speed = torch.where(usual, self._mix.usual_speed, drawn["speed"][:, 0])
        speed = torch.where(in_reverse ^ (mode == _BACK), -drawn["back"][:, 0], speed)
        speed = speed * (2 - 2 * off_aim.abs() / drawn["caution"][:, 0]).clamp(0, 1)
        steered = torch.stack([speed, drawn["gain"][:, 0] * off_aim, torch.zeros_like(speed)], 1)
        free = self._lower.lerp(self._upper, drawn["free"]) * (drawn["used"] > 0)
        turn = torch.where(usual, self._lower[1], self._upper[1]) * drawn["turn"][:, 0]
        command = torch.where((mode == _FREE)[:, None], free, steered)
        command *= ((mode != _HALT) & (mode != _TURN))[:, None]
        command[:, 1] += turn * (mode == _TURN)
        command = command.clamp(self._lower, self._upper)

        # A course that can be crossed is followed even past the guard's limits.
        trusted = (mode == _ONWARD) & ~self._bank.should_stop[courses]
        travel = command[:, ::2]
        pace = travel.norm(dim=1, keepdim=True)
        end = travel / pace.clamp(min=1e-3) * (drawn["stop"] + 0.55 * (pace - 0.25).clamp(min=0))
        spread = torch.stack([-end[:, 1], end[:, 0]], 1)
        ends = torch.stack([end, 0.8 * end + 0.4 * spread, 0.8 * end - 0.4 * spread], 1)
        met = self._bank.hazards(courses, position, yaw, ends, 10).flatten(1).any(1)
        self._blocked |= met & ~trusted
        travel *= ~self._blocked[:, None]
        return command

    def _next_commands(self) -> None:
        self._left -= CONTROL_PERIOD
        due, drawn = self._left <= 0, self._draws
        drawn.renew(due)
        mode = (drawn["mode"] > self._bounds).sum(1)
        roaming = self._bank.roamed[self._courses] & (mode != _HALT)
        self._mode.copy_(torch.where(roaming, _FREE, mode))
        least, most = self._seconds[self._mode].unbind(1)
        long = (self._mode == _HALT) & (drawn["long"][:, 0] > 0)
        seconds = least.lerp(most, drawn["duration"][:, 0])
        put(due, self._left, seconds * torch.where(long, _LONGER, 1 + roaming))
        self._blocked &= ~due

    def _follow_path(self, position: Tensor, yaw: Tensor, held: Tensor) -> tuple[Tensor, Tensor]:
        """(n,) rad to turn by, and whether this leg of the path is walked backwards."""
        bank, courses, leg = self._bank, self._courses, self._leg
        start, end = bank.waypoints[courses, leg], bank.waypoints[courses, leg + 1]
        run, offset = end - start, position[:, :2] - start
        length = run.norm(dim=1).clamp(min=1e-3)
        along = (run * offset).sum(1) / length
        across = (run[:, 0] * offset[:, 1] - run[:, 1] * offset[:, 0]) / length
        routed, in_reverse = bank.routed[courses], bank.backwards[courses, leg]
        steering = routed | (across.abs() > _STRAYED)
        aim = torch.atan2(run[:, 1], run[:, 0]) - torch.atan(across / _LOOK_AHEAD) * steering
        off_aim = wrapped(aim + math.pi * in_reverse - torch.where(routed, yaw, held))
        arrived, last = along > length - _ARRIVED * routed, leg + 1 == bank.legs[courses]
        self.finished.copy_(arrived & last & ~bank.roamed[courses])
        leg += arrived & ~last
        return off_aim * (routed | (off_aim.abs() > 0.1)), in_reverse
