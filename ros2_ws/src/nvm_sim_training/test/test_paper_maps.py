"""The paper's network, as a memory that draws maps."""

import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import result_of

from nvm_control.policy.policy import Policy
from nvm_perception.depth.frames import FrameStack, Vision
from nvm_perception.geometry import compose, pose_matrix, quat_from_rpy
from nvm_perception.memory.network import camera_transforms
from nvm_sim_training.formats.checkpoint import load_checkpoint, shipped_run
from nvm_sim_training.formats.onnx_files import convert
from nvm_sim_training.learning.settings import Job, beginning
from nvm_sim_training.mujoco.render import render_depth
from nvm_sim_training.networks.maps import FINE, HEIGHT_UNIT, split_latent
from nvm_sim_training.networks.paper_maps.layers import FEATURES, LAYERS, MAPS, VolumeConvolution
from nvm_sim_training.networks.paper_maps.memories import MEMORIES, PaperMaps
from nvm_sim_training.networks.paper_maps.network import chained, ground_level
from nvm_sim_training.networks.paper_maps.views import STRIDE, Views
from nvm_sim_training.networks.student import Student

VISION, HEIGHT = Vision(frames=PaperMaps.frames, spacing=PaperMaps.spacing), 0.29
GAP = np.array([[-3, -3, -1, 0.1, 3, 0], [0.35, -3, -1, 6, 3, 0.0]])


def walk(seed):
    """(frames, 7) poses of a swaying trunk that has come to the origin, newest first."""
    rng, count = np.random.default_rng(seed), VISION.frames
    places = rng.normal([0, 0, HEIGHT], 0.005, (count, 3))
    places[:, 0] -= 0.04 * np.arange(count)
    return np.hstack([places, quat_from_rpy(rng.normal(0, 0.04, (count, 3)))])


def stack_of(poses):
    eyes, course = compose(poses, VISION.mount.optical_pose()), (GAP[None], np.array([2]))
    depth = render_depth(*course, np.zeros(len(poses), int), eyes, VISION.intrinsics, 3.0)
    return torch.tensor(depth[None]), torch.tensor(camera_transforms(poses[None], VISION.mount))


@pytest.mark.parametrize("side", [1, 3])
def test_the_banded_convolution_is_torch_s_3d_one(side):
    layer, maps = VolumeConvolution(side), torch.randn(2, MAPS, 6, 7)
    plain = torch.nn.Conv3d.forward(layer, maps.unflatten(1, (FEATURES, LAYERS)))
    torch.testing.assert_close(layer(maps), plain.flatten(1, 2))


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_under_the_true_poses_a_point_is_found_in_the_pixel_that_saw_it(seed):
    views, (depth, transforms) = Views(VISION, HEIGHT), stack_of(walk(seed))
    chosen, tilts, mounting, steps = views.choose(depth, transforms)
    row, column = 40, 20
    for view, motion in enumerate(chained(steps, mounting)[0]):
        seen = chosen[0, view, row, column] * views.rays[:, 64 * row + column]
        point = transforms[0, STRIDE * view] @ torch.cat([seen, torch.ones(1)])
        place = views.locate(point[:, None], motion, tilts[0, view])[0]
        height = views.heights(chosen, tilts)[0, view, row, column]
        np.testing.assert_allclose(place, [41 / 64 - 1, 81 / 64 - 1, height], atol=1e-3)


@pytest.mark.parametrize("name", MEMORIES)
def test_the_odometry_s_poses_do_not_reach_the_latent(name):
    memory, (depth, transforms) = MEMORIES[name](VISION, HEIGHT), stack_of(walk(0))
    error = torch.tensor(pose_matrix(np.r_[0.3, -0.2, 0.1, quat_from_rpy([0, 0, 0.5])])).float()
    wrong = transforms.clone()
    wrong[:, 1:] = error[:, :3] @ transforms[:, 1:]
    wrong[:, 1:, :, 3] += error[:, 3]
    latent = memory(depth, transforms)
    torch.testing.assert_close(memory(depth, wrong), latent, atol=1e-4, rtol=0)
    assert (memory(depth.flip(1), transforms) - latent).abs().max() > 1e-3


def test_a_lost_pixel_reads_as_level_ground_and_does_not_move_the_level():
    views, poses = Views(VISION, HEIGHT), walk(0)
    poses[0] = [-1.5, 0, HEIGHT - 0.02, 1, 0, 0, 0]
    depth, tilts, *_ = views.choose(*stack_of(poses))
    depth[..., 40:50, :] = 0
    assert views.images(depth, tilts)[0, 0, :, 45, 9].tolist() == [0, 0, 0, 1]
    level = ground_level(views.heights(depth, tilts)[:, 0], depth[:, 0] > 0)
    assert level.item() == pytest.approx(0.02, abs=1e-3)


def test_views_are_evenly_spaced_in_time_and_outlast_a_halt():
    stack, robot = FrameStack(1, VISION), np.array([0])
    for frame in range(90):
        pose = np.array([[0.03 * min(frame, 40), 0, 0, 1, 0, 0, 0]])
        stack.push(robot, np.zeros((1, 64, 64)), pose, np.array([frame]))
        if frame == 40:
            assert stack.stamps[0, ::STRIDE].tolist() == [40, 35, 30, 25, 20]
    assert stack.stamps[0, ::STRIDE].tolist() == [89, 36, 31, 26, 21]


@pytest.mark.parametrize("name", MEMORIES)
def test_the_losses_reach_every_weight_in_low_precision(name):
    memory = MEMORIES[name](VISION, HEIGHT)
    prepared = [column.half().float() for column in memory.prepare(*stack_of(walk(0)))]
    with torch.autocast("cpu", torch.bfloat16):
        latent, own = memory.learn(*prepared)
    torch.testing.assert_close(latent, memory.refine(*prepared), atol=0.03, rtol=0)
    (latent.square().mean() + (own[0] if own else 0)).backward()
    assert all(weight.grad.any() for weight in memory.parameters())


@pytest.mark.slow
def test_the_exported_memory_computes_what_torch_does():
    memory, stack = PaperMaps(VISION, HEIGHT), stack_of(walk(0))
    inputs = dict(zip(("depth", "transforms"), (part.numpy() for part in stack), strict=True))
    model = convert(memory, {name: part.shape[1:] for name, part in inputs.items()}, ["latent"])
    (latent,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)
    np.testing.assert_allclose(latent, memory(*stack).detach(), atol=1e-5)


@pytest.mark.parametrize("name", MEMORIES)
def test_nothing_is_made_on_the_cpu_when_the_network_is_elsewhere(name):
    memory = MEMORIES[name](VISION, HEIGHT).to("meta")
    latent, _ = memory.learn(*memory.prepare(*(part.to("meta") for part in stack_of(walk(0)))))
    assert latent.is_meta


def test_the_shipped_memory_is_its_checkpoint_s_and_remembers_a_gap_under_the_trunk():
    policy, stack = Policy("paper"), stack_of(walk(0))
    checkpoint = load_checkpoint(shipped_run("student", "a1", "paper-maps"), "student")
    latent = Student(checkpoint.config).load(checkpoint.result).memory(*stack).detach()
    np.testing.assert_allclose(policy.memory(*(part.numpy() for part in stack)), latent, atol=2e-3)
    heights, x = HEIGHT_UNIT * split_latent(latent)[0][0, 0, :, 20:28].mean(1), FINE.centres()
    assert heights[abs(x[:, 0, 0] - 0.225) < 0.05].max() < -0.08
    assert heights[x[:, 0, 0] > 0.5].abs().max() < 0.04
    assert Policy().any_pitch and not policy.any_pitch


def test_the_shipped_student_goes_on_with_its_own_task(tmp_path):
    job = Job("student", tmp_path, start="shipped", changes={"memory": "paper-maps"})
    shares = beginning(job).config.terrains
    assert shares["stages"] > shares["stairwell"] == 0


@pytest.mark.slow
def test_the_figure_is_drawn_from_the_shipped_student(tmp_path):
    result = result_of("reconstruct", "paper", "--out", tmp_path / "figure.png")
    assert result["mean_error"] < 0.03
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
