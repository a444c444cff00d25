import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nvm_perception.depth.frames import FrameStack, Vision
from nvm_perception.geometry import IDENTITY_POSE
from nvm_perception.pose.track import PoseTrack
from nvm_perception.ros.pacer import Pacer

ROBOT = np.array([0])


def at(x):
    return np.array([[x, *IDENTITY_POSE[1:]]])


def push(stack, x, stamp):
    stack.push(ROBOT, np.full((1, 64, 64), 1 + stamp), at(x), np.array([stamp]))


@given(st.floats(0.1, 0.6), st.integers(0, 100))
def test_the_stack_spans_the_body_at_any_speed_and_holds_while_standing(speed, standing):
    stack, steps = FrameStack(1, Vision()), round(2 / speed * 10)
    for step in range(steps + standing):
        push(stack, speed * min(step, steps) / 10, step / 10)
    behind = stack.poses[0, 0, 0] - stack.poses[0, :, 0]
    assert stack.stamps[0, 0] == (steps + standing - 1) / 10
    assert 0.7 < behind[-1] < 1.3
    assert (np.diff(behind) >= 0).all()
    np.testing.assert_allclose(stack.depth[0, :, 0, 0], 1 + stack.stamps[0], rtol=1e-6)


def test_a_cleared_stack_holds_its_next_frame_alone():
    stack = FrameStack(1, Vision())
    for step in range(20):
        push(stack, step / 10, step)
    stack.clear(ROBOT)
    push(stack, 5, 50)
    assert (stack.stamps == 50).all()


@given(st.sampled_from([10, 15, 30, 60, 90]), st.integers(0, 1000))
def test_any_camera_rate_is_thinned_to_ten_hertz(rate, seed):
    jitter = np.random.default_rng(seed).uniform(-0.002, 0.002, 10 * rate)
    pacer = Pacer(0.1)
    assert abs(sum(map(pacer.admits, np.arange(10 * rate) / rate + jitter)) - 100) <= 1


def test_poses_are_interpolated_at_a_frame_s_stamp():
    track = PoseTrack(1)
    for step in range(300):
        track.add(step * 0.02, at(step * 0.01))
    np.testing.assert_allclose(track.at(ROBOT, np.array([5.005])), at(2.5025))
