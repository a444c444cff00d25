import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from programs import result_of

from nvm_control.policy.policy import Policy
from nvm_perception.geometry import quat_from_rpy, quat_to_matrix
from nvm_sim_training.commands.reconstruct import Reconstruct
from nvm_sim_training.student.config import StudentConfig, Volume
from nvm_sim_training.student.export import export_policy
from nvm_sim_training.student.paper.lessons import cloning_loss
from nvm_sim_training.student.paper.volume_memory import VolumeMemory
from nvm_sim_training.student.paper.warp import rigid, warp
from nvm_sim_training.student.student import Student, load_student
from nvm_sim_training.teacher.config import TeacherConfig
from nvm_sim_training.training.checkpoint import load_checkpoint
from nvm_sim_training.training.job import Job, train

small_poses = st.integers(0, 10**6).map(
    lambda seed: torch.tensor(np.random.default_rng(seed).uniform(-0.1, 0.1, (1, 6))).float()
)
AXIS = (2 * torch.arange(12) + 1) / 12 - 1
PLACES = torch.stack(torch.meshgrid(AXIS, AXIS, AXIS, indexing="ij")[::-1])[None]  # x, y and z.
CORE = np.s_[..., 4:8, 4:8, 4:8]
TINY = {"robots": 8, "steps": 320, "cloning_updates": {"count": 2, "batch": 4, "replay": 50}}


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
    memory, images = VolumeMemory(Volume(depth, side), 1), torch.rand(2, frames, 64, 64)
    volumes = memory.encode(images)
    assert volumes.shape == (2, frames, 8, depth, side, side)
    assert memory.predict(images, volumes).shape == images.shape
    assert memory(images).shape == (2, memory.latent_size)


def test_the_paper_s_loss_reaches_every_weight():
    student = Student(StudentConfig.for_memory("paper"), TeacherConfig())
    sizes = (3, 5, 64, 64), (3, 5, student.policy.body[0][0].in_features), (3, 0), (3, 5, 12)
    loss, figures = cloning_loss(student, 0.01, *map(torch.rand, sizes))
    torch.testing.assert_close(loss, figures["action"] + 0.01 * figures["reconstruction"])
    loss.backward()
    assert all(w.grad.any() for w in (*student.memory.parameters(), *student.policy.parameters()))


@pytest.mark.parametrize("memory", ["NaiveCNN", "NaiveCNN-MS"])
def test_a_plain_baseline_trains(tmp_path, memory):
    train(Job("student", tmp_path, preset=memory, changes=TINY), None)
    assert load_checkpoint(tmp_path, "student")["optimisers"]["cloning"]["state"][0]["step"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("memory", ["paper", "NaiveCNN-RNN", "LocoTransformer"])
def test_each_student_trains_and_exports(tmp_path, memory):
    train(Job("student", tmp_path, preset=memory, changes=TINY), None)
    checkpoint = load_checkpoint(tmp_path, "student")
    assert checkpoint["optimisers"]["cloning"]["state"][0]["step"] == 2
    export_policy(checkpoint, tmp_path / "policy")
    student, policy = load_student(checkpoint), Policy(tmp_path / "policy")
    depth, observations = 3 * torch.rand(3, 5, 64, 64), torch.randn(3, 5, 62)
    with torch.no_grad():
        latent = student.memory(depth)
        actions = student.policy.unroll(observations, latent, torch.zeros(3, student.carried_size))
    np.testing.assert_allclose(policy.memory(depth, np.zeros((3, 5, 3, 4))), latent, atol=1e-4)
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
