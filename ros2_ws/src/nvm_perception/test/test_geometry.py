import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nvm_perception import geometry
from nvm_perception.camera import Intrinsics, Mount, resample
from nvm_perception.depth.floor import fit_floor, mount_angles

angles = st.tuples(st.floats(-3, 3), st.floats(-1.4, 1.4), st.floats(-3, 3))
poses = st.builds(lambda xyz, rpy: np.array([*xyz, *geometry.quat_from_rpy(rpy)]), angles, angles)


def homogeneous(pose):
    return np.vstack([geometry.pose_matrix(pose), [0, 0, 0, 1]])


@given(angles)
def test_a_quaternion_s_matrix_is_that_of_its_axis_and_angle(vector):
    angle = np.linalg.norm(vector)
    quat = np.array([np.cos(angle / 2), *np.sinc(angle / (2 * np.pi)) / 2 * np.array(vector)])
    assert_allclose(geometry.quat_to_matrix(quat), cv2.Rodrigues(np.array(vector))[0], atol=1e-9)


@given(poses, poses)
def test_composing_poses_multiplies_their_matrices(a, b):
    assert_allclose(homogeneous(geometry.compose(a, b)), homogeneous(a) @ homogeneous(b), atol=1e-9)


@given(poses, poses, st.floats(-3, 3))
def test_the_level_frame_ignores_where_odometry_began(pose, anchor, yaw):
    origin = np.array([1, 2, 3, *geometry.yaw_quat(np.array(yaw))])
    moved = geometry.in_level_frame(
        geometry.compose(origin, pose), geometry.compose(origin, anchor)
    )
    assert_allclose(
        homogeneous(moved), homogeneous(geometry.in_level_frame(pose, anchor)), atol=1e-8
    )


def test_the_camera_looks_ahead_and_down_with_x_to_the_right():
    right, down, ahead = geometry.quat_to_matrix(Mount().optical_pose()[3:]).T
    assert_allclose(ahead, [np.cos(np.pi / 6), 0, -0.5], atol=1e-9)
    assert_allclose(right, [0, -1, 0], atol=1e-9)
    assert down[2] < 0


def floor_depth(lens, camera_pose):
    sinking = -(lens.rays() @ geometry.quat_to_matrix(camera_pose[3:])[2])
    return np.where(sinking > 1e-3, camera_pose[2] / np.maximum(sinking, 1e-3), 0)


def test_any_resolution_resamples_to_the_same_view():
    target, camera = Intrinsics.from_fov(64, 64), Mount((0, 0, 0.3), (0, 50, 0)).optical_pose()
    for source in (Intrinsics.from_fov(424, 240), Intrinsics.from_fov(1280, 720, 90, 65)):
        seen = resample(floor_depth(source, camera), source, target)
        assert_allclose(seen, floor_depth(target, camera), rtol=0.01)


def test_what_a_narrow_camera_cannot_see_is_lost():
    narrow = Intrinsics.from_fov(640, 480, 60, 62)
    seen = resample(np.ones((480, 640)), narrow, Intrinsics.from_fov(64, 64))
    assert not seen[:, :10].any()
    assert seen[:, 16:48].all()


@given(st.floats(-8, 8), st.floats(15, 50), st.floats(-10, 10), st.floats(-10, 10))
def test_the_floor_gives_the_mount_on_a_tilted_trunk(roll, pitch, trunk_roll, trunk_pitch):
    trunk = np.array(
        [0, 0, 0.3, *geometry.quat_from_rpy(np.radians([trunk_roll, trunk_pitch, 70]))]
    )
    camera = geometry.compose(trunk, Mount(rpy_degrees=(roll, pitch, 0)).optical_pose())
    lens = Intrinsics.from_fov(64, 64)
    floor = fit_floor(floor_depth(lens, camera), lens, Mount())
    assert_allclose(floor.height, camera[2], atol=1e-6)
    up = geometry.quat_to_matrix(trunk[3:])[2]
    assert_allclose(mount_angles(floor, up), [roll, pitch], atol=1e-4)


def test_a_wall_is_no_floor():
    assert fit_floor(np.full((64, 64), 0.5), Intrinsics.from_fov(64, 64), Mount()) is None
