"""The environment and the trainers from end to end, at their smallest."""

import numpy as np
import pytest
import torch
from tiny_runs import checkpoint_of, tiny
from torch.utils._python_dispatch import TorchDispatchMode

from nvm_control.policy.observation import SCALES, TERMS
from nvm_control.policy.policy import Policy
from nvm_control.robot.spec import A1
from nvm_perception.camera import Mount
from nvm_perception.depth.frames import Vision
from nvm_perception.geometry import compose
from nvm_perception.memory.network import camera_transforms
from nvm_sim_training.config.sections import CommandMix
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.env.bank import Bank
from nvm_sim_training.env.commands import CommandSampler
from nvm_sim_training.env.curriculum import Curriculum
from nvm_sim_training.formats.export import export_student
from nvm_sim_training.mujoco.physics import Physics
from nvm_sim_training.networks.maps import FINE, LATENT_SIZE
from nvm_sim_training.networks.student import Student
from nvm_sim_training.networks.voxel_memory import VoxelMemory
from nvm_sim_training.terrain.approach import floor
from nvm_sim_training.terrain.builders import course_of
from nvm_sim_training.terrain.places import level_change


def test_some_halts_are_long_enough_to_show_a_sagging_stance():
    torch.manual_seed(0)
    place, still = torch.zeros(400, 3), torch.zeros(400)
    mix = CommandMix(halts=0.1, backwards=0, free=0, turns=0)
    sampler = CommandSampler(mix, Bank([course_of("floor", [floor()])], "cpu"), still.long(), place)
    halted = longest = still
    for _ in range(1000):
        halted = (halted + 0.02) * ~sampler.command(place, still, still).any(1)
        longest = longest.maximum(halted)
    assert 0 < (longest > 10).sum() < (longest > 0).sum() / 4


def test_the_curriculum_follows_success_and_later_drops_the_easiest_courses():
    config = TrainingConfig().changed({"terrains": {"others": 0, "ramp": 1}, "variants": 1}, "")
    curriculum = Curriculum(config, 2, (), np.random.default_rng(0), "cpu", 0)
    both, first = torch.tensor([True, True]), torch.tensor([True, False])
    for _ in range(2):
        curriculum.grade(both, first, ~first)
    assert curriculum.level.tolist() == [2, 0]
    curriculum.advance(config.easiest_from)
    curriculum.grade(both, ~both, both)
    assert curriculum.levels() == {"ramp": config.easiest}


@pytest.mark.parametrize("robot", ["a1", "go2"])
def test_the_head_start_s_script_walks_as_it_is_told(robot):
    commands = {"halts": 0, "backwards": 0, "free": 0, "turns": 0, "speeds": [0.4, 0.4]}
    changes = {"terrains": {"others": 0, "furniture": 1}, "commands": commands, "robots": 64}
    _, teacher = tiny("teacher", changes | {"robot": robot, "hidden": [4]})
    env = teacher.env
    with torch.no_grad():
        for _ in range(100):
            env.step(teacher._head_start._scripted())
    walked = env.robots.position[:, 0] - env.bank.starts[env.courses, 0]
    assert 0.55 < walked.quantile(0.75) < 1.3  # With no feedback, up to four in ten fall.


def test_the_memory_puts_a_step_where_it_is():
    physics, vision = Physics(1, A1, 1), Vision(frames=2)
    physics.set_course(0, course_of("step", level_change(0.75, 0.2)))
    poses = np.array([[[0, 0, 0.29, 1, 0, 0, 0], [-0.5, 0, 0.29, 1, 0, 0, 0]]], float)
    eyes = compose(poses[0], Mount().optical_pose())
    depth = torch.from_numpy(physics.render(np.array([0, 0]), eyes, vision.intrinsics, 3.0))
    transforms = torch.from_numpy(camera_transforms(poses, vision.mount))
    top, _, seen = VoxelMemory(vision, 0.29).prepare(depth[None], transforms)[0][0, :, 24, 20:23].T
    x = FINE.centres()[:, 0, 0]
    assert not seen[x < -0.1].any()
    for cells, height in (((x > 0) & (x < 0.7), 0), ((x > 0.8) & (seen.numpy() > 0), 0.2)):
        assert cells.sum() > 2
        np.testing.assert_allclose(top[cells] / 4, height, atol=0.003)


@pytest.fixture(scope="module")
def student():
    changes = {"terrains": {"others": 0, "building": 1, "room": 1}, "handover": [0, 1]}
    start, trainer = tiny("student", changes)
    trainer.iterate(1)
    return start, trainer


def test_a_student_keeps_its_teacher_s_gait_until_the_handover():
    start, student = tiny("student", {"handover": [100, 101]})
    gait = student.networks.get_parameter("actor.mlp.0.weight")
    assert "memory/height_m" in student.iterate(0)
    assert gait.equal(start.weights["actor.mlp.0.weight"])
    assert student.env.inputs.equal(student.env.truth)
    for _ in range(2):
        student.iterate(101)
    assert not gait.equal(start.weights["actor.mlp.0.weight"])
    assert not student.env.inputs.equal(student.env.truth)


@pytest.mark.parametrize(("terrain", "pitch"), [("stairs_down", 15), ("ledge", 0)])
def test_a_level_camera_is_never_walked_down_stairs(terrain, pitch):
    changes = {"terrains": {"others": 0, terrain: 1}, "pitches": [0, 0], "pitched_share": 1}
    _, student = tiny("student", changes | {"easiest": 1})
    assert student._sight._cameras.pitch().tolist() == [pitch] * 8


def tensors_of(value, found, path=""):
    """Where every tensor of these objects lies in memory."""
    if isinstance(value, torch.Tensor):
        found[path] = value.data_ptr()
    elif type(value).__module__.startswith("nvm_sim_training.en") and id(value) not in found:
        found[id(value)] = None
        for name, part in vars(value).items():
            tensors_of(part, found, f"{path}.{name}")
    return found


@pytest.mark.slow
def test_a_step_can_be_recorded_for_a_gpu(student):
    """It may not read a tensor on the host, make one from the host's numbers, or replace one."""
    called, (_, paper) = set(), tiny("teacher", {"hidden": [4]}, preset="paper")
    envs = student[1].env, paper.env

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            called.add(operation.overloadpacket.__name__)
            return operation(*args, **(kwargs or {}))

    before = [tensors_of(env, {}) for env in envs]
    with torch.no_grad(), Watch():
        for env in envs:
            env.bank.compiled = False  # As on a GPU.
            env.step(torch.zeros(8, 12))
    assert "grid_sampler_2d" in called
    assert not called & {"_local_scalar_dense", "nonzero", "lift_fresh", "masked_select"}
    assert [tensors_of(env, {}) for env in envs] == before


@pytest.mark.slow
def test_the_export_computes_what_training_does(student, tmp_path):
    checkpoint = checkpoint_of(*student)
    export_student(checkpoint, tmp_path)
    policy, networks = Policy(tmp_path), Student(checkpoint.config).load(checkpoint.result)
    torch.manual_seed(0)
    poses = np.tile([0, 0, 0, 1.0, 0, 0, 0], (3, 10, 1))
    poses[..., 0] = -0.17 * np.arange(10)
    stack = 2 * torch.rand(3, 10, 64, 64), torch.tensor(camera_transforms(poses, Mount()))
    step = [0.3 * torch.randn(3, shape[1]) for shape in policy.actor.inputs.values()]
    assert policy.memory.latent_size == LATENT_SIZE
    for exported, trained, inputs in (
        (policy.memory, networks.memory, stack),
        (policy.actor, networks.policy, step),
    ):
        errors = np.abs(exported(*(x.numpy() for x in inputs)) - trained(*inputs).detach().numpy())
        assert np.quantile(errors, 0.99) < 1e-3  # A point on a voxel's face may fall either way.


@pytest.mark.parametrize(("leg_odometry", "felt"), [(False, 1.0), (True, 0.0)])
def test_leg_odometry_hides_from_a_teacher_that_it_slides(leg_odometry, felt):
    changes = {"leg_odometry": leg_odometry, "conditions": {"friction": [0.01, 0.01]}}
    env = tiny("teacher", changes | {"hidden": [4]})[1].env
    with torch.no_grad():
        for step in range(40):
            if step == 25:
                env.robots.velocity[:, :2] = env.robots.rotation[:, :2, 0]  # 1 m/s ahead
            env.step(torch.zeros(env.count, 12))
    speeds = env.inputs[:, TERMS["velocity"].start] / SCALES["velocity"]
    assert speeds.median() == pytest.approx(felt, abs=0.25)
