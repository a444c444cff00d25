"""Our fast paths against plain ones: in alternation, on the same work, with equal results."""

import copy
import time
from collections.abc import Callable
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import torch
from mujoco.batch import Batch

from nvm_perception.depth.frames import FrameStack, Vision
from nvm_perception.geometry import Array, compose, quat_from_rpy
from nvm_perception.memory.network import camera_transforms
from nvm_sim_training.mujoco.camera import STEPS_PER_FRAME, Cameras, Frames
from nvm_sim_training.mujoco.reference import MultiRayCamera
from nvm_sim_training.mujoco.render import render_depth
from nvm_sim_training.student.config import StudentConfig
from nvm_sim_training.student.lessons import STACKS_AT_ONCE
from nvm_sim_training.student.metric.lessons import as_kept, map_loss, memory_loss
from nvm_sim_training.student.metric.memory import LATENT_SIZE, Doubling, MetricMemory
from nvm_sim_training.student.student import load_student
from nvm_sim_training.teacher.actor import Actor, load_teacher
from nvm_sim_training.teacher.env import TeacherEnv
from nvm_sim_training.terrain.generators import generate
from nvm_sim_training.training.checkpoint import load_checkpoint
from nvm_sim_training.training.learner import Learner
from nvm_sim_training.training.setting import training_episodes

_VISION, _FAR = Vision(), 4.0
_WARM_UP = 100  # Control steps, which take the robots off their start platforms.
_FRAMES_ON_THE_WAY = 2

Work = Callable[[], object]


def check(equal: object, what: str) -> None:
    if not equal:
        raise AssertionError(f"the two sides differ in {what}")


def _speed_up(ours: Work, other: Work, rounds: int) -> float:
    """The median of the rounds' ratios of time. A first round, which compiles, is left out."""
    ratios = []
    for _ in range(rounds + 1):
        started = time.perf_counter()
        ours()
        between = time.perf_counter()
        other()
        ratios.append((time.perf_counter() - between) / (between - started))
    return float(np.median(ratios[1:]))


def _trunk_poses(boxes: Array, xs: Array, rng: np.random.Generator) -> Array:
    """(k, 7), walking along the course."""
    below = (boxes[:, 0] <= xs[:, None]) & (xs[:, None] <= boxes[:, 3]) & (boxes[:, 5] < 0.99)
    tops = np.where(below, boxes[:, 5], 0).max(1)
    place = np.column_stack([xs, rng.uniform(-0.3, 0.3, len(xs)), tops + 0.29])
    return np.hstack([place, quat_from_rpy(rng.uniform(-0.1, 0.1, (len(xs), 3)))])


def _rendered(boxes: Array, cameras: Array) -> Array:
    course = boxes[None], np.array([len(boxes)]), np.zeros(len(cameras), int)
    return render_depth(*course, cameras, _VISION.intrinsics, _FAR)


def depth_vs_multiray(terrain: str, rounds: int) -> float:
    rng = np.random.default_rng(0)
    boxes = generate(terrain, rng).boxes
    cameras = compose(
        _trunk_poses(boxes, np.linspace(0, 8, 128), rng), _VISION.mount.optical_pose()
    )
    inside = (cameras[:, None, :3] > boxes[:, :3]) & (cameras[:, None, :3] < boxes[:, 3:])
    cameras, reference = (
        cameras[~np.any(inside.all(2), 1)],
        MultiRayCamera(boxes, _VISION.intrinsics, _FAR),
    )

    def by_rays() -> Array:
        return np.array([reference.render(camera) for camera in cameras])

    check((np.abs(_rendered(boxes, cameras) - by_rays()) < 1e-4).mean() > 0.999, "depth")
    return _speed_up(lambda: _rendered(boxes, cameras), by_rays, rounds)


class Rollout:
    """The shipped teacher in its training environment. Two of these stay equal, step for step."""

    def __init__(self, robots: int) -> None:
        checkpoint = load_checkpoint("shipped", "teacher")
        config, actor = load_teacher(checkpoint)
        assert isinstance(actor, Actor)
        torch.set_num_threads(1)
        episodes = training_episodes(replace(config, robots=robots), config.drive, (), None)
        episodes.curriculum.restore(checkpoint["levels"])
        self.env, self.physics = TeacherEnv(episodes, config), episodes.world.physics
        self._network, self.seconds = actor.mlp, 0.0
        self.collect(_WARM_UP)

    def collect(self, steps: int) -> Array:
        """Returns the poses at the end."""
        for _ in range(steps):
            self.step()
        return self.physics.pose.copy()

    def step(self) -> None:
        """Adds the environment's own time to `seconds`."""
        actions = self._network(self.env.observation["inputs"])
        started = time.perf_counter()
        self.env.step(actions)
        self.seconds += time.perf_counter() - started


def env_vs_bare_physics(robots: int, rounds: int) -> float:
    """Before each step, MuJoCo's batch alone takes the same step, from the same state."""
    rollout, bare = Rollout(robots), [0.0, 0.0]
    step_batch = Batch.rollout

    def twice(batch: Batch, steps: int, control: Array, **options: object) -> object:
        entered, before = time.perf_counter(), batch.state.copy()
        started = time.perf_counter()
        step_batch(batch, steps, control, record=())
        bare[0] += time.perf_counter() - started
        reached, batch.state[:] = batch.state.copy(), before
        bare[1] += time.perf_counter() - entered
        records = step_batch(batch, steps, control, **options)
        check(np.array_equal(batch.state, reached), "their states")
        return records

    rollout.seconds = 0.0
    with patch.object(Batch, "rollout", twice):  # On the class, since a growing batch is replaced.
        for _ in range(STEPS_PER_FRAME * rounds):
            rollout.step()
    return bare[0] / (rollout.seconds - bare[1])


def env_with_depth_vs_without(robots: int, rounds: int) -> float:
    """Depth is taken at 10 Hz, with its noise, holes and delay, and the metric memory reads it."""
    seeing, blind, everyone = Rollout(robots), Rollout(robots), np.arange(robots)
    lookalike = copy.copy(seeing.env.episodes.world)
    lookalike.rng = np.random.default_rng(0)  # So that the camera leaves the episodes as they are.
    cameras, stack = (
        Cameras(lookalike, _VISION.intrinsics, _VISION.mount),
        FrameStack(robots, _VISION),
    )
    memory = load_student(load_checkpoint("shipped", "student")).memory
    cameras.reset(everyone)
    cameras.capture(everyone)

    @torch.no_grad()
    def remember(frames: Frames) -> None:
        stack.push(frames.robots, frames.depth, seeing.physics.pose[frames.robots], frames.stamps)
        for some in np.array_split(frames.robots, -(-len(frames.robots) // STACKS_AT_ONCE)):
            transforms = camera_transforms(stack.poses[some], _VISION.mount)
            memory(torch.from_numpy(stack.depth[some]), torch.from_numpy(transforms))

    for step in range(STEPS_PER_FRAME * (_FRAMES_ON_THE_WAY + rounds)):
        if step == STEPS_PER_FRAME * _FRAMES_ON_THE_WAY:  # As many now arrive as are taken.
            seeing.seconds = blind.seconds = 0.0
        started = time.perf_counter()
        for frames in cameras.tick(step, everyone):
            remember(frames)
        seeing.seconds += time.perf_counter() - started
        seeing.step()
        blind.step()
    check(np.array_equal(seeing.physics.pose, blind.physics.pose), "their poses")
    return blind.seconds / seeing.seconds


def student_vs_plain_torch(rounds: int) -> float:
    """Updates of the metric memory, on both sides from frames. Plain torch has stock layers."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng, updates = (
        np.random.default_rng(0),
        replace(StudentConfig().memory_updates, count=1, batch=24, replay=24),
    )
    boxes = generate("stones", rng).boxes
    xs = np.linspace(1, 7, updates.batch)[:, None] - _VISION.spacing * np.arange(_VISION.frames)
    poses = _trunk_poses(boxes, xs.ravel(), rng)
    frames = _rendered(boxes, compose(poses, _VISION.mount.optical_pose()))
    depth = torch.from_numpy(frames).unflatten(0, xs.shape)
    transforms = torch.from_numpy(camera_transforms(poses.reshape(*xs.shape, 7), _VISION.mount))
    truth = torch.randn(updates.batch, LATENT_SIZE).half().float()

    ours = MetricMemory(_VISION.intrinsics)
    plain = copy.deepcopy(ours)
    for layer in plain.modules():
        if isinstance(layer, Doubling):
            layer.__class__ = torch.nn.ConvTranspose2d  # type: ignore[assignment]
    learner = Learner(ours, lambda *columns: memory_loss(ours, *columns), updates, "cpu")
    optimiser = torch.optim.Adam(plain.parameters(), updates.rate)
    ours_draws, plain_draws = torch.Generator().manual_seed(0), torch.Generator().manual_seed(0)

    def update() -> None:
        for some in zip(
            *(c.split(STACKS_AT_ONCE) for c in (depth, transforms, truth)), strict=True
        ):
            learner.add(*as_kept(*ours.fuse(*some[:2]), some[2]))
        learner.learn(1.0, ours_draws)

    def update_plainly() -> None:
        rows = torch.randint(updates.batch, (updates.batch,), generator=plain_draws)
        optimiser.zero_grad()
        map_loss(plain(depth[rows], transforms[rows]), truth[rows])[0].backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 1.0)
        optimiser.step()

    ratio = _speed_up(update, update_plainly, rounds)
    with torch.no_grad():
        losses = [map_loss(network(depth, transforms), truth)[0] for network in (ours, plain)]
    check(torch.isclose(losses[0], losses[1], rtol=1e-3), "their losses")
    return ratio
