from functools import partial

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from programs import result_of
from tiny_runs import TINY, tiny

from nvm_control.policy.observation import OBSERVATION_SIZE, TERMS
from nvm_control.policy.policy import Policy
from nvm_perception.geometry import quat_from_rpy, quat_to_matrix
from nvm_sim_training.commands.reconstruct import Reconstruct
from nvm_sim_training.config.sections import Volume
from nvm_sim_training.config.training import TrainingConfig
from nvm_sim_training.formats.export import export_student
from nvm_sim_training.learning.cloning import cloning_loss
from nvm_sim_training.learning.job import train
from nvm_sim_training.learning.settings import Job
from nvm_sim_training.networks.paper.volume_memory import VolumeMemory
from nvm_sim_training.networks.paper.warp import rigid, warp
from nvm_sim_training.networks.student import Student

small_poses = st.integers(0, 10**6).map(
    lambda seed: torch.tensor(np.random.default_rng(seed).uniform(-0.1, 0.1, (1, 6))).float()
)
AXIS = (2 * torch.arange(12) + 1) / 12 - 1
PLACES = torch.stack(torch.meshgrid(AXIS, AXIS, AXIS, indexing="ij")[::-1])[None]  # x, y and z.
CORE = np.s_[..., 4:8, 4:8, 4:8]


@given(small_poses)
def test_a_pose_is_a_rotation_and_a_shift(pose):
    expected = np.column_stack([quat_to_matrix(quat_from_rpy(20 * pose[0, :3])), 20 * pose[0, 3:]])
    np.testing.assert_allclose(rigid(20 * pose)[0], expected, atol=1e-5)


def test_no_motion_changes_nothing_and_whole_voxels_move_exactly():
    volume = torch.rand(1, 2, 6, 6, 6)
    torch.testing.assert_close(warp(volume, rigid(torch.zeros(1, 6))), volume)
    shifted = warp(volume, rigid(torch.tensor([[0, 0, 0, 1 / 3, 0, 0]])))
    torch.testing.assert_close(shifted, torch.nn.functional.pad(volume[..., :-1], (1, 0)))
    turned = warp(volume, rigid(torch.tensor([[0, 0, np.pi / 2, 0, 0, 0]])))
    torch.testing.assert_close(turned, volume.rot90(1, (4, 3)))


@given(small_poses, small_poses)
def test_warps_compose_as_their_motions_do(first, second):
    """Trilinear sampling is exact on a volume that holds its own coordinates."""
    one, two = rigid(first), rigid(second)
    both = two[..., :3] @ one
    both[..., 3] += two[..., 3]
    torch.testing.assert_close(warp(warp(PLACES, one), two)[CORE], warp(PLACES, both)[CORE])
    undo = one[..., :3].mT @ torch.cat([torch.eye(3)[None], -one[..., 3:]], 2)
    torch.testing.assert_close(warp(warp(PLACES, one), undo)[CORE], PLACES[CORE])


@pytest.mark.parametrize(("depth", "side", "frames"), [(3, 4, 3), (6, 8, 9), (12, 6, 5)])
def test_each_ablation_has_its_volume(depth, side, frames):
    memory, images = (
        VolumeMemory(frames, TrainingConfig(volume=Volume(depth, side))),
        torch.rand(2, frames, 64, 64),
    )
    volumes = memory.encode(images)
    assert volumes.shape == (2, frames, 8, depth, side, side)
    assert memory.predict(images, volumes).shape == images.shape
    assert memory(images, None).shape == (2, memory.latent_size)


def test_the_paper_s_loss_reaches_every_weight():
    student = Student(TrainingConfig(memory="paper"))
    sizes = (3, 5, 64, 64), (3, 5, OBSERVATION_SIZE), (3, 0), (3, 5, 12)
    loss, figures = cloning_loss(student, 0.01, *map(torch.rand, sizes))
    torch.testing.assert_close(loss, figures["action"] + 0.01 * figures["reconstruction"])
    loss.backward()
    assert all(w.grad.any() for w in (*student.memory.parameters(), *student.policy.parameters()))


def test_a_sample_holds_the_steps_that_its_frames_served():
    """Here a frame shows the time at which it was taken, and an observation its own."""
    changes = {"memory": "NaiveCNN", "kept_stacks": 1, "conditions": {"depth_delay": [0.13, 0.13]}}
    _, student = tiny("student", changes)
    env, step, samples = student.env, student.env.step, []
    student._sight._cameras.capture = lambda: torch.full((8, 64, 64), float(student._clock))
    env.step = lambda actions: (step(actions), env.body[:, 0].fill_(student._clock + 1))
    student._cloning.add = lambda *columns: samples.append(columns)
    with torch.no_grad():
        for _ in range(40):
            student._step(0.0)
    assert len(samples) > 4
    for depth, observations, _, _ in samples:
        ages = observations[..., 0] - depth[:, :1, 0, 0]
        assert ages.unique(dim=0).tolist() == [[7, 8, 9, 10, 11]]


def test_a_new_cloned_student_reads_frames_half_a_second_apart_wherever_its_robot_goes():
    _, student = tiny("student", {"memory": "NaiveCNN", "commands": {"halts": 1}})
    sight = student._sight
    for frame in range(30):
        sight._cameras.capture = partial(torch.full, (8, 64, 64), float(frame))
        _, (depth,) = sight.look(8)
    assert depth[:, :, 0, 0].unique(dim=0).tolist() == [[29, 24, 19, 14, 9]]


def test_a_cloned_student_drives_where_the_processor_has_bfloat16(monkeypatch):
    monkeypatch.setattr("nvm_sim_training.env.sight.multiplies_bfloat16", lambda _device: True)
    _, student = tiny("student", {"memory": "NaiveCNN"})
    with torch.no_grad():
        for _ in range(15):
            student._step(1.0)
    latent, _, arrived = student._sight.newest()
    assert arrived.any() and latent[arrived].abs().sum(1).min() > 0


def test_cloning_is_taught_the_robot_s_own_left_and_right():
    """The teacher acts in a mirror for half of each stride, and the student never does."""
    _, student = tiny("student", {"memory": "NaiveCNN", "commands": {"halts": 0}})
    with torch.no_grad():
        for _ in range(22):
            student._step(0.0)
    assert student.env.mirrored.any()
    taught, followed = student._steps[-1].taught, student.env.body[:, TERMS["last_action"]] / 0.5
    swapped = student.env.senses.mirror_actions(taught, student.env.mirrored)
    assert (taught - followed).abs().mean() < (swapped - followed).abs().mean() / 3


@pytest.mark.slow
@pytest.mark.parametrize("memory", ["paper", "NaiveCNN-MS", "NaiveCNN-RNN", "LocoTransformer"])
def test_each_student_trains_and_exports(tmp_path, memory):
    changes = TINY | {"memory": memory, "steps": 320, "handover": [0, 1]}
    checkpoint = train(Job("student", tmp_path, changes=changes), None)
    assert b"loss/cloning" in next(tmp_path.glob("events.*")).read_bytes()
    export_student(checkpoint, tmp_path / "policy")
    student, policy = (
        Student(checkpoint.config).load(checkpoint.result),
        Policy(tmp_path / "policy"),
    )
    depth, observations = 3 * torch.rand(3, 21, 64, 64), torch.randn(3, 5, OBSERVATION_SIZE)
    with torch.no_grad():
        latent = student.memory(depth, None)
        actions = student.policy.unroll(observations, latent, torch.zeros(3, student.carried_size))
    np.testing.assert_allclose(policy.memory(depth, np.zeros((3, 21, 3, 4))), latent, atol=1e-4)
    outputs = np.zeros((3, 12 + student.carried_size))
    for step in range(5):
        context = np.hstack([np.zeros((3, 4)), outputs[:, 12:]])
        outputs = policy.actor(observations[:, step], latent, context)
        np.testing.assert_allclose(outputs[:, :12], actions[:, step], atol=1e-4)

    if student.carried_size:  # The nodes must carry its state too.
        options = ("--headless", "--seconds", 0.7, "--policy", tmp_path / "policy")
        assert result_of("demo", *options)["seconds"] > 0.55  # The policy takes over at 0.5 s.
    if memory == "paper":
        Reconstruct(source=tmp_path, out=tmp_path / "figure.png").run()
        assert cv2.imread(str(tmp_path / "figure.png")).shape == (800, 920, 3)
