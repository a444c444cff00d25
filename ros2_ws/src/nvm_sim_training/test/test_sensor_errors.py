"""Each of the field's sensor errors alone, and the stereo model against real block matching."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from nvm_control.robot.drive import Drive
from nvm_control.robot.legs import leg_points
from nvm_control.robot.spec import A1
from nvm_perception.camera import Intrinsics, Mount, resample
from nvm_perception.depth.own_legs import erase_legs
from nvm_perception.geometry import IDENTITY_POSE, quat_from_rpy, quat_to_matrix, yaw_of
from nvm_sim_training.config.conditions import FIELD_CONDITIONS, Conditions
from nvm_sim_training.evaluation.episodes import start_world
from nvm_sim_training.mujoco import stereo
from nvm_sim_training.mujoco.attitude import AttitudeFilter
from nvm_sim_training.mujoco.camera import Cameras
from nvm_sim_training.mujoco.render import render_depth
from nvm_sim_training.terrain.generators import generate

FULL, SMALL = Intrinsics(424, 240, 214, 214, 211.5, 119.5), Intrinsics.from_fov(64, 64)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def wall(lens, metres, count=1):
    return np.full((count, lens.height, lens.width), metres, np.float32)


def post(lens, count=1):
    """At 0.5 m before a wall at 1 m, over the middle quarter of the image."""
    depth = wall(lens, 1.0, count)
    depth[..., lens.width * 3 // 8 : lens.width * 5 // 8] = 0.5
    return depth


@pytest.mark.parametrize("lens", [FULL, SMALL])
def test_the_shadow_lies_left_of_an_edge_and_is_as_wide_as_the_disparities_differ(lens):
    depth = post(lens)
    stereo.cast_shadows(depth, lens)
    edge, width = lens.width * 3 // 8, round(lens.fx * 0.05)
    assert list(np.flatnonzero(depth[0, 0] == 0)) == list(range(edge - width, edge))


@pytest.mark.parametrize(("metres", "pixels"), [(0.25, 43), (0.5, 21), (1, 11), (2, 5)])
def test_the_left_band_is_a_d435_s(metres, pixels):
    depth = wall(FULL, metres)
    stereo.lose_left_band(depth, FULL)
    assert list(np.flatnonzero(depth[0, 0] == 0)) == list(range(pixels))


@pytest.mark.parametrize(("metres", "millimetres"), [(0.5, 1.9), (1, 7.5), (2, 30)])
@pytest.mark.parametrize("lens", [FULL, SMALL])
def test_noise_grows_with_the_square_of_the_range(rng, lens, metres, millimetres):
    depth = wall(lens, metres, 4)
    stereo.add_disparity_noise(depth, lens, np.full(4, 0.08), rng)
    assert 1000 * depth.std() == pytest.approx(millimetres, rel=0.08)
    if lens is FULL:
        assert np.corrcoef(depth[..., 2:].ravel(), depth[..., :-2].ravel())[0, 1] > 0.7


@pytest.mark.parametrize("lens", [FULL, SMALL])
def test_edges_fatten_by_the_same_angle_at_any_size_and_slopes_stay(rng, lens):
    count = 2 if lens is FULL else 100
    depth = post(lens, count)
    stereo.fatten_edges(depth, lens, np.full(count, 2.0), rng)
    gained = (depth < 0.75).sum(2).mean() - lens.width / 4
    assert gained / 2 * 214 / lens.fx == pytest.approx(2, rel=0.15)

    floor = wall(lens, 0.3) / np.float32(0.5 + 0.866 * lens.slopes()[1][:, None]).clip(0.1)
    before = floor.copy()
    stereo.fatten_edges(floor, lens, np.array([3.0]), rng)
    np.testing.assert_array_equal(floor, before)


@pytest.mark.parametrize("lens", [FULL, SMALL])
def test_false_points_cover_their_share(rng, lens):
    depth = wall(lens, 1.0, 20)
    stereo.add_false_points(depth, lens, np.full(20, 0.005), rng)
    assert (depth != 1).mean() == pytest.approx(0.005, rel=0.15)


def matched_and_modelled(terrain, rng):
    """A view's true depth; what block matching makes of a dotted pair; and the fast model's."""
    boxes, left = generate(terrain, rng).boxes, Mount((1.5, 0.0, 0.4)).optical_pose()
    left[2] += boxes[(boxes[:, 0] < 1.6) & (boxes[:, 5] < 0.9), 5].max()
    turn = quat_to_matrix(left[3:])
    eyes = np.array([left, [*(left[:3] + stereo.BASELINE * turn[:, 0]), *left[3:]]])
    both = render_depth(boxes[None], np.array([len(boxes)]), np.zeros(2, int), eyes, FULL, 4.0)
    dots = cv2.GaussianBlur(rng.normal(size=(240, 480)).astype("f4"), (0, 0), 0.8)
    images, (columns, rows) = [], np.meshgrid(np.arange(424.0), np.arange(240.0))
    for side, depth in zip((-0.5, 0.5), both, strict=True):  # The projector is between the eyes.
        lit = columns + 28 + side * 10.7 / np.where(depth > 0, depth, np.inf)
        pattern = cv2.remap(dots, lit.astype("f4"), rows.astype("f4"), cv2.INTER_CUBIC)
        image = 128 + 120 * pattern * (depth > 0) + rng.normal(0, 4, depth.shape)
        images.append(np.pad(image.clip(0, 255).astype("u1"), ((0, 0), (48, 0))))
    matcher = cv2.StereoBM.create(48, 7)
    matcher.setDisp12MaxDiff(1)
    matcher.setSpeckleWindowSize(20)
    matcher.setSpeckleRange(16)
    disparity = matcher.compute(*images)[:, 48:] / 16
    modelled = both[:1].copy()
    stereo.apply_all(modelled, FULL, np.array([2.0]), np.array([0.12]), np.array([0.002]), rng)
    return both[0], np.where(disparity > 1, 10.7 / disparity.clip(1), 0), modelled[0]


def figures(true, depth):
    """Noise on planes in px; and of the pixels behind an edge, the share lost or drawn near."""
    inverse, found = (10.7 / np.where(d > 0, d, np.inf) for d in (true, depth))
    inner = np.zeros(true.shape, bool)
    inner[4:-4, 50:-4] = True
    nearer = cv2.dilate(inverse, np.ones((7, 7))) - inverse
    plane = inner & (inverse > 5) & (np.abs(cv2.blur(inverse, (9, 9)) - inverse) < 0.02)
    behind, valid = inner & (nearer > 2) & (true > 0), depth > 0
    return {
        "noise": 1.48 * np.median(np.abs(found - inverse)[plane & valid]),
        "spoilt behind edges": (~valid | (found > inverse + 1))[behind].mean(),
        "lost in the band": (~valid)[:, :8][inverse[:, :8] > 10].mean(),
    }


@pytest.mark.parametrize("terrain", ["stones", "stages", "obstacles"])
def test_the_fast_model_errs_like_block_matching(rng, terrain):
    true, matched, modelled = matched_and_modelled(terrain, rng)
    real, ours = figures(true, matched), figures(true, modelled)
    assert ours["noise"] == pytest.approx(real["noise"], abs=0.03)
    # The matcher loses an edge's pixels where the model fattens it, and spoils fewer of them.
    assert 1 < ours["spoilt behind edges"] / real["spoilt behind edges"] < 3
    assert ours["lost in the band"] == pytest.approx(real["lost in the band"], abs=0.1)


def test_a_small_image_errs_like_a_resampled_large_one(rng):
    boxes, eye = generate("stones", rng).boxes[None], Mount((1.5, 0.0, 0.33)).optical_pose()
    large, shares = Intrinsics.from_fov(424, 240), []
    for lens, count in ((large, 4), (SMALL, 40)):
        view = np.zeros(count, int), np.tile(eye, (count, 1)), lens, 4.0
        true = render_depth(boxes, np.array([boxes.shape[1]]), *view)
        depth = true.copy()
        stereo.apply_all(depth, lens, *np.outer([2.0, 0.1, 0], np.ones(count)), rng)
        true, depth = (resample(image, lens, SMALL) for image in (true, depth))
        drawn_near = (depth > 0) & ((true == 0) | (depth < 0.93 * true))
        shares.append([((depth == 0) & (true > 0)).mean(), drawn_near.mean()])
    np.testing.assert_allclose(*shares, rtol=0.35)


def test_legs_are_drawn_and_then_erased_whole(rng):
    conditions = replace(Conditions(), own_legs=True, depth_holes=(0, 0), leg_length_error=0.04)
    world = start_world([generate("flat", rng)] * 16, Drive(), conditions, rng, A1)
    robots, physics = np.arange(16), world.physics
    cameras = Cameras(world, SMALL, Mount())
    cameras.reset(robots)
    physics.pose[:, 2] = 0.6
    physics.joint_pos[:, :6] = np.tile(rng.uniform([-0.2, -1, -1.5], [0.2, 0, -1], (16, 3)), 2)
    depth = cameras.capture(robots)
    is_leg = (depth > 0) & (depth < 0.5)
    assert is_leg.any((1, 2)).sum() > 8
    ground = (depth > 0.5).sum()
    erase_legs(depth, SMALL, leg_points(physics.joint_pos, A1), Mount().optical_pose()[None])
    assert not depth[is_leg].any()
    assert (depth > 0.5).sum() == ground


def test_the_field_s_cameras_span_its_ranges(rng):
    world = start_world([generate("flat", rng)] * 64, Drive(), FIELD_CONDITIONS, rng, A1)
    cameras, robots = Cameras(world, SMALL, Mount()), np.arange(64)
    cameras.reset(robots)
    arrivals = [(s, f) for s in range(9, 14) for f in cameras.tick(s, robots)]
    arrivals += [(s, f) for s in range(14, 22) for f in cameras.tick(s, robots[:0])]
    late = np.hstack([0.02 * step - f.stamps for step, f in arrivals])
    assert len(late) == 64 and 0.04 <= late.min() < 0.06 and 0.16 < late.max() <= 0.18
    middle = np.vstack([np.median(f.depth[:, 31:33, 16:], 2) for _, f in arrivals])
    assert np.ptp(middle) / middle.mean() > 2 * np.radians(3) / np.tan(np.radians(30))


def test_the_filter_leans_under_acceleration_recovers_and_drifts_in_yaw():
    attitude, level, zero = AttitudeFilter(1), IDENTITY_POSE[None, 3:], np.zeros((1, 3))
    bias, leans = np.array([[0, 0, 0.005]]), []
    attitude.reset(np.array([0]), bias, zero)
    for step in range(400):
        velocity = np.array([[min(step * 0.02, 0.4), 0, 0]])
        estimate = attitude.update(level, velocity, bias, zero, 0.02)
        leans.append(np.degrees(quat_to_matrix(estimate)[0, 2, 0]))
    assert 1.5 < max(leans) < 2.4
    assert abs(leans[-1]) < 0.01
    assert yaw_of(estimate)[0] == pytest.approx(0.005 * 8, rel=0.02)


def test_the_filter_starts_where_its_biases_would_settle_it():
    attitude, true = AttitudeFilter(1), quat_from_rpy([[0, 0, 1.0]])
    gyro, accel = np.array([[0.004, -0.003, 0]]), np.array([[0.1, 0.05, 0]])
    attitude.reset(np.array([0]), gyro, accel)
    estimates = [attitude.update(true, np.zeros((1, 3)), gyro, accel, 0.02) for _ in range(300)]
    np.testing.assert_allclose(estimates[0], estimates[-1], atol=2e-4)
    assert np.abs(estimates[0] - true).max() > 3e-3
