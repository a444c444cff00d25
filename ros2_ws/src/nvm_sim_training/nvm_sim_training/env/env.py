"""Endless episodes of n robots, as the environment that PPO steps."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Protocol

import torch
from numpy.random import Generator
from torch import Tensor, nn

from nvm_control.policy.observation import OBSERVATION_SIZE
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_sim_training.config import registry
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.engine import layout as at
from nvm_sim_training.engine.cuda_graph import CudaGraphed
from nvm_sim_training.engine.robots import Robots
from nvm_sim_training.engine.tensors import between, heading_of, put, rotate, rotation_by, turn
from nvm_sim_training.env.bank import Bank
from nvm_sim_training.env.commands import CommandSampler
from nvm_sim_training.env.curriculum import Curriculum
from nvm_sim_training.env.drills import Drills
from nvm_sim_training.env.insight import FOOTING_SIZE, REFLECTION, footing, insight
from nvm_sim_training.env.onboard import TensorObserver
from nvm_sim_training.env.reckoning import Reckoning
from nvm_sim_training.env.rewards import Facts, Referee
from nvm_sim_training.env.sensors import Builds, Draws, TensorSensors
from nvm_sim_training.networks import symmetry
from nvm_sim_training.networks.senses import Privileged
from nvm_sim_training.networks.student import senses_of
from nvm_sim_training.terrain.course import Course
from nvm_sim_training.terrain.survey import CLEARANCE

_START_OFFSET, _START_YAW = 0.1, 0.06  # ± m and rad
_PUSH_INTERVAL, _PUSH_SPEED = 8.0, 0.25  # s on average, and ± m/s
_SLOWEST_PACE, _SPARE_TIME, _STOPPING_TIME = 0.2, 6.0, 12.0  # m/s, s and s
_TIPPED = 0.57  # The cosine of a tilt that is a fall: 5° short of the benchmark's, for a margin.
_STUCK = 1.3  # m of recent shortfall, at which an episode has failed.
_STAND_INTERVAL = 2.0  # s of standing, on average, between fresh starts of the walk.
_MAP_ERROR_MEMORY = 0.98  # The share kept each step.
# Its growth with the sine of the pitch. On a steep flight a memory's edges are off by about 2 cm.
_ERROR_ON_STAIRS = 1.6
# More blur where a top is cracked. The least trace of a slot would spare a teacher from learning
# to pull its foot out of one, and most cameras show none.
_CRACKS_HIDDEN = 0.45
_UNCORRECTED = 0.7  # The share of the odometry's error that depth does not undo.


class Eyes(Protocol):
    """A student's own odometry and memory. Both methods run inside the recorded step."""

    lasting: list[Tensor]  # All that one step leaves to the next, with a row for each robot.

    def move(self, fresh: Tensor) -> Tensor:
        """(n, 3) m/s in the level frame. `fresh` marks the robots that start an episode."""

    def recall(self, points: Tensor, true: Tensor) -> Tensor | None:
        """As `Bank.sample` at (n, p, 2) points, whose values are `true`; if a memory is read."""


class WalkingEnv:
    """Inputs and actions are mirrored where `mirrored` holds. Attributes are live tensors."""

    def __init__(
        self,
        config: TrainingConfig,
        count: int,
        own_courses: Sequence[Course],
        rng: Generator,
        device: str,
        steps_taken: int = 0,
        style: Callable[[Tensor], Tensor] | None = None,
    ) -> None:
        """`style` is the motion prior's reward for (n, 24) joint angles before and after a step."""
        self.config, self.count, self._style, robot = config, count, style, config.spec
        self.senses = senses = senses_of(config).to(device)
        self.curriculum = Curriculum(config, count, own_courses, rng, device, steps_taken)
        self.bank = Bank(self.curriculum.courses, device, senses.sharp)
        self.courses = self.curriculum.course
        self.robots = robots = Robots(count, robot, self.bank.boxes)
        self.sensors = TensorSensors(robots, config.conditions)
        self.observer = TensorObserver(
            config.drive, robot, self.sensors.reading, config.catch_speed
        )
        self._builds, like = Builds(robots, config.conditions, config.drive), robots.state
        self._commands = CommandSampler(config.commands, self.bank, self.courses, like)
        self._referee = Referee(robots, self.observer, robot, self.bank, self.courses)
        self._terms = {
            name: registry.REWARDS.named(name) for name, weight in config.rewards.items() if weight
        }
        self._weights = like.new_tensor([config.rewards[name] for name in self._terms])
        # Since the last reading: the steps, and sums of falls, falls in drills and each reward.
        self._sums = like.new_zeros(3 + len(self._terms))
        self._foot_radius = robot.foot_radius
        self._eyes: Eyes | None = None
        self.legs: Reckoning | None = None
        self._errors = Draws(
            like,
            speed=((0.95, 1.05), 1),
            map=((0.3, 1.5), 1),
            slope=((-0.03, 0.03), 2),
            blur=((0.4, 1.0), 1),
            sureness=((0.75, 1.1), 1),  # A memory in doubt draws the way to a foothold short.
        )
        self._extras_mirror = symmetry.Mirror(REFLECTION).to(device)

        self.seconds, self._shortfall, self._reward = like.new_zeros(3, count)
        self._over, self._fell = like.new_zeros(2, count, dtype=torch.bool)
        self._velocity, self._map_error = like.new_zeros(2, count, 3)
        self._actions, self._carried = (
            like.new_zeros(count, 12),
            like.new_zeros(count, senses.carried_size),
        )
        self._footing = like.new_zeros(count, FOOTING_SIZE)
        self.body = like.new_zeros(count, OBSERVATION_SIZE)  # As the robot observes it.
        self.motion = like.new_zeros(count, 24)  # The joint angles before and after the last step.
        self.mirrored = like.new_zeros(count, 1, dtype=torch.bool)
        self.inputs = like.new_zeros(count, senses.size)  # What the actor reads.
        self.critic_inputs = like.new_zeros(count, senses.size + len(REFLECTION[0]))
        # `truth` is as `inputs`, but of the true ground even where a memory is read.
        self.truth, self._extras = self.critic_inputs.tensor_split([senses.size], 1)
        self._jitters = 0.5 * config.map_error * torch.randn_like(senses.points(self.body))
        self._graphed = CudaGraphed(self._step, device)

    def begin(
        self,
        levels: Mapping[str, float],
        eyes: Eyes | None = None,
        odometry: nn.Module | None = None,
        drill_share: float = 0.0,
    ) -> None:
        """Start every robot. Without `eyes` they get the true ground, blurred; and likewise the
        true velocity, unless they have an `odometry` network.
        """
        self._eyes, everyone = eyes, torch.ones_like(self._over)
        if odometry:
            self.legs = Reckoning(self.robots, self.config.spec, self.sensors.reading, odometry)
        self.curriculum.restore(levels)
        self._restart(everyone)
        self._observe(everyone)
        self._drills = Drills(self._state(), drill_share)

    @property
    def emphasis(self) -> Tensor:
        """(n,) how much each robot's next rollout is to count."""
        return self._drills.emphasis

    def prepare_rollout(self, steps_taken: int) -> None:
        self.curriculum.advance(steps_taken)
        self._drills.advance()

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Apply (n, 12) actions. Returns rewards, who is done, and who is done without a fall."""
        self._actions.copy_(actions)
        self._graphed()
        return self._reward.clone(), self._over.clone(), self._over & ~self._fell

    def statistics(self) -> dict[str, float]:
        """Since the last call, which must be a step or more ago."""
        _, falls, drill_falls, *means = (self._sums / self._sums[0]).tolist()
        self._sums.zero_()
        rewards = {f"reward/{name}": mean for name, mean in zip(self._terms, means, strict=True)}
        counts = {"episodes/falls": falls, "episodes/falls_in_drills": drill_falls}
        overall = {name: count * 60 / CONTROL_PERIOD for name, count in counts.items()}
        return rewards | overall | {"episodes/reward": sum(means)} | self.curriculum.statistics()

    def _state(self) -> list[Tensor]:
        """All that one step leaves to the next, with a row for each robot."""
        parts = self.robots, self.sensors, self.observer, self._builds, self._commands
        own = self.seconds, self._shortfall, self._velocity, self._map_error, self._carried
        shown = self.inputs, self.critic_inputs, self.mirrored, self.courses, self._errors.values
        held = (part.lasting for part in (*parts, self._referee, self.legs, self._eyes) if part)
        return [*own, *shown, *chain.from_iterable(held)]

    def _step(self) -> None:
        robots, observer = self.robots, self.observer
        wanted = self.senses.mirror_actions(self._actions, self.mirrored)
        change = wanted - observer.last_action()
        observer.act(wanted)
        self.motion[:, :12] = robots.joint_pos
        robots.step(observer.targets - self.sensors.zero)
        # A state that has blown up counts as a fall, and must not reach the networks.
        broken = ~(robots.state.abs().amax(1) < 1e3)
        for values in (robots.state, robots.report):
            put(broken, values, 0.0)
        self._fell.copy_((robots.hull_gap <= 0) | (robots.rotation[:, 2, 2] < _TIPPED))
        self.motion[:, 12:] = robots.joint_pos
        style = self._style(self.motion) if self._style else torch.zeros_like(self.seconds)
        self._grade(self._referee.facts(change, style, self.seconds == 0))
        pushed = torch.rand_like(self.seconds) < CONTROL_PERIOD / _PUSH_INTERVAL
        robots.velocity[:, :2] += pushed[:, None] * between(
            robots.velocity[:, :2], -_PUSH_SPEED, _PUSH_SPEED
        )
        self._restart(self._over)
        self._observe(self._over)

    def _grade(self, facts: Facts) -> None:
        bank, courses = self.bank, self.courses
        weighted = self._weights * torch.stack(
            [term(facts).float() for term in self._terms.values()], 1
        )
        self._sums[0] += 1
        drilling = self._drills.drilling
        walkers, drillers = (chosen / chosen.sum().clamp(min=1) for chosen in (~drilling, drilling))
        self._sums[1] += (walkers * self._fell).sum()
        self._sums[2] += (drillers * self._fell).sum()
        self._sums[3:] += walkers @ weighted
        total = weighted.sum(1)
        # Falling must never be a way out of penalties, so below zero they count for little.
        total = torch.maximum(total, 0.1 * total.clamp(min=-50))
        self._reward.copy_(total * CONTROL_PERIOD - self.config.fall_cost * self._fell)

        self.seconds += CONTROL_PERIOD
        self._footing.copy_(footing(facts))
        self._shortfall.mul_(0.997).add_(facts.shortfall.clamp(max=0.4), alpha=CONTROL_PERIOD)
        staying = bank.should_stop[courses] | bank.roamed[courses]
        allowed = torch.where(
            staying, _STOPPING_TIME, bank.lengths[courses] / _SLOWEST_PACE + _SPARE_TIME
        )
        failed = self._fell | (self._shortfall > _STUCK)
        ended = self._commands.finished | bank.has_left(courses, self.robots.position)
        self._over.copy_(failed | ended | (self.seconds > allowed))
        self.curriculum.grade(self._over & ~drilling, ~failed, self._fell & ~drilling)
        self._drills.watch(self._over, failed)

    def _restart(self, chosen: Tensor) -> None:
        robots, stand = self.robots, self.observer.stand_pose
        self.curriculum.draw(chosen)
        robots.spans.copy_(self.bank.spans[self.courses])
        for drawn in (self._builds, self.sensors, self._errors):
            drawn.renew(chosen)
        robots.traits[:, at.FRICTION].clamp_(min=self.bank.least_friction[self.courses])
        self._commands.restart(chosen)
        for values in (robots.state, robots.report, self.seconds, self._shortfall, self._velocity):
            put(chosen, values, 0.0)
        put(chosen, self._footing, 0.0)
        start = self.bank.starts[self.courses]
        legs = (
            -self.observer.legs.feet(stand[None])[0, :, 2].amin() * robots.traits[:, at.LEG_SCALE]
        )
        place = start[:, :2] + between(start[:, :2], -_START_OFFSET, _START_OFFSET)
        height = start[:, 2] + legs + self._foot_radius
        put(chosen, robots.position, torch.cat([place, height[:, None]], 1))
        yaw = start[:, 3:] + between(start[:, 3:], -_START_YAW, _START_YAW)
        put(chosen, robots.rotation, rotation_by(torch.cat([0 * place, yaw], 1)))
        put(chosen, robots.joint_pos, stand)
        put(chosen, robots.targets, stand)
        put(chosen, robots.accel[:, 2], 9.81)

    def _observe(self, fresh: Tensor) -> None:
        robots, observer, yaw = self.robots, self.observer, heading_of(self.robots.rotation)
        self.sensors.read()
        # As after a `stand` request, which hands the legs to the supervisor and back.
        handed = ~observer.stepping & (torch.rand_like(yaw) < CONTROL_PERIOD / _STAND_INTERVAL)
        observer.start_walk(fresh | handed)
        put(fresh | handed, self._carried, 0.0)
        held_heading = yaw + observer.heading - self.sensors.reading.yaw
        command = self._commands.command(robots.position, yaw, held_heading)
        true_velocity = turn(robots.velocity, -yaw)
        velocity = self._felt_velocity(true_velocity, fresh, yaw)
        observation = observer.observe(velocity * self._errors["speed"], command)

        self.body.copy_(observation)

        senses, to_trunk = self.senses, robots.rotation.transpose(1, 2)
        contact = robots.foot_forces[..., 2] > 1
        known = Privileged(
            rotate(to_trunk, robots.velocity), rotate(to_trunk, robots.spin), contact
        )
        points = senses.points(observation)
        ground = self._blurred_ground(points, yaw)
        inputs, carried = senses.observe(observation, self._carried, ground, known)
        self.truth.copy_(inputs)
        if self._eyes and (recalled := self._eyes.recall(points, ground)) is not None:
            inputs = senses.observe(observation, self._carried, recalled, known)[0]
        self.inputs.copy_(inputs)
        self._carried.copy_(carried)
        self.mirrored.copy_(senses.mirrored(observation))
        misled = turn(self._errors["map"] * self._map_error, -yaw)
        extras = insight(robots, true_velocity, self._shortfall, self._footing, misled)
        self._extras.copy_(self._extras_mirror(extras, self.mirrored))

    def _felt_velocity(self, true: Tensor, fresh: Tensor, yaw: Tensor) -> Tensor:
        if self._eyes:
            return self._eyes.move(fresh)
        if not self.legs:
            return self._velocity.lerp_(true, 0.5) + 0.04 * torch.randn_like(true)
        # A foot that slides misleads the odometry, and so moves the remembered ground too.
        estimate = self.legs.step(fresh)
        self._map_error.add_(turn(estimate - self.legs.moved, yaw), alpha=_UNCORRECTED)
        put(fresh, self._map_error, 0.0)
        return self._velocity.lerp_(estimate / CONTROL_PERIOD, 0.5)

    def _blurred_ground(self, points: Tensor, yaw: Tensor) -> Tensor:
        """The truth, wrong as a student's memory will be, so that the teacher keeps a margin."""
        renewal = self.config.map_error * (1 - _MAP_ERROR_MEMORY**2) ** 0.5
        spread = 1 + _ERROR_ON_STAIRS * self.robots.rotation[:, 2, :1].abs()
        self._map_error.mul_(_MAP_ERROR_MEMORY).add_(
            spread * torch.randn_like(self._map_error), alpha=renewal
        )
        place = self.robots.position + self._errors["map"] * self._map_error
        jitter = self._jitters.index_select(0, torch.randint_like(self.courses, self.count))
        blur = self._errors["blur"] + _CRACKS_HIDDEN * self.bank.cracked[self.courses, None]
        ground = self.bank.sample(self.courses, place, yaw, points + jitter, blur.clamp(max=1))
        ground[..., 1:CLEARANCE] *= self._errors["sureness"][..., None]
        ground[..., 0] += (points * self._errors["slope"][:, None]).sum(2) + jitter[..., 0].flip(1)
        return ground
