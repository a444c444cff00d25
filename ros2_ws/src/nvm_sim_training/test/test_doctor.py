"""The doctor's verdicts on simulated readings, without ROS."""

import json
from dataclasses import replace

import numpy as np
import pytest

from nvm_control.doctor import checks
from nvm_control.doctor.checks import check_depth
from nvm_control.doctor.mount import check_ground, check_mount
from nvm_control.doctor.verdict import Samples
from nvm_control.policy.mounts import TrainedMounts
from nvm_control.robot.drive import Drive
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import A1, robot_named
from nvm_control.robot.state import RobotState
from nvm_perception.camera import Intrinsics, Mount
from nvm_sim_training.config.conditions import FIELD_CONDITIONS
from nvm_sim_training.mujoco.single import ROBOT, SingleRobot

LENS = Intrinsics.from_fov(212, 120)
# The field's stereo depth, from a camera that is exactly where it is said to be.
STEREO = replace(
    FIELD_CONDITIONS,
    **dict.fromkeys(("mount_angle_error", "mount_position_error", "mount_pitch_error"), 0),
    depth_scale_error=0,
    leg_length_error=0,
)


def at_rest(pose, torque=0.0):
    joints = np.array([pose]), np.zeros((1, 12)), np.full((1, 12), torque)
    return RobotState(
        *joints, np.array([[1.0, 0, 0, 0]]), np.zeros((1, 3)), np.array([[0, 0, 9.81]])
    )


def steps(rise, tread, count):
    """A floor up to x = 1, and these steps beyond."""
    tops = [
        [1 + i * tread, -2, -3, 9 if i == count - 1 else 1 + (i + 1) * tread, 2, (i + 1) * rise]
        for i in range(count)
    ]
    return [[-3, -3, -3, 1 if count else 9, 3, 0], *tops]


@pytest.fixture
def views(tmp_path):
    def views(boxes, mount, places=(0.0,), lying=False, robot=A1):
        """What the doctor hears with the trunk at each x."""
        file = tmp_path / "course.json"
        file.write_text(
            json.dumps({"format": 1, "terrain": "lab", "finish_x": 0.9, "boxes": boxes})
        )
        single = SingleRobot(str(file), 0, Drive(), mount, robot, LENS, STEREO)
        state = at_rest(robot.lying_pose if lying else robot.stand_pose)
        height = robot.foot_radius - foot_positions(state.joint_pos, robot)[..., 2].min()
        for x in places:
            single.physics.place(ROBOT, np.array([[x, 0, height, 1, 0, 0, 0]]), state.joint_pos)
            depth = [single.camera.capture(ROBOT)[0] for _ in range(5)]
            yield Samples(depth=depth, lens=LENS), state

    return views


@pytest.mark.parametrize("lying", [False, True], ids=["standing", "lying"])
@pytest.mark.parametrize("pitch", [0, 15, 30])
def test_a_mount_is_measured_on_a_floor_and_never_spoilt_by_steps(views, pitch, lying):
    true = Mount(rpy_degrees=(0, pitch, 0))
    [(samples, state)] = views(steps(0, 0, 0), true, lying=lying)
    verdict, measured = check_mount(samples, state, Mount(), A1)
    assert verdict.ok == (pitch == 30), verdict
    assert measured.rpy_degrees == pytest.approx(true.rpy_degrees, abs=0.5)
    assert measured.position == pytest.approx(true.position, abs=0.01)
    for flight in (
        (0.03, 0.6, 3),
        (0.05, 0.3, 6),
        (0.17, 0.28, 8),
        (-0.04, 0.3, 6),
        (-0.17, 0.28, 8),
    ):
        for samples, state in views(steps(*flight), true, (-0.2, 0, 0.15, 0.3, 0.45), lying):
            verdict, measured = check_mount(samples, state, true, A1)
            if measured:
                assert verdict.ok, (flight, verdict)
                assert measured.rpy_degrees == pytest.approx(true.rpy_degrees, abs=1)
                assert measured.position == pytest.approx(true.position, abs=0.015)
            else:
                assert "no bare floor" in verdict.text


@pytest.mark.parametrize("pitch", [0, 30])
def test_an_upside_down_camera_is_named_and_passes_once_calibrated(views, pitch):
    [(samples, state)] = views(steps(0, 0, 0), Mount(rpy_degrees=(180, pitch, 0)))
    verdict, measured = check_mount(samples, state, Mount(), A1)
    assert not verdict.ok
    assert "upside down" in verdict.text
    assert np.abs(measured.rpy_degrees) == pytest.approx((180, pitch, 0), abs=0.5)
    assert check_mount(samples, state, measured, A1)[0].ok


def test_a_wall_is_no_floor_either_way_up(views):
    for samples, state in views(steps(2, 1, 1), Mount(), (0.45, 0.55)):
        assert check_mount(samples, state, Mount(), A1)[1] is None


def test_a_go2_s_camera_is_measured_with_a_go2_s_legs(views):
    go2 = robot_named("go2")
    raised = replace(go2.mount, position=(0.33, 0, 0.135))
    [(samples, state)] = views(steps(0, 0, 0), raised, robot=go2)
    verdict, measured = check_mount(samples, state, go2.mount, go2)
    assert "height is +5 cm off" in verdict.text
    assert measured.position == pytest.approx(raised.position, abs=0.006)


@pytest.mark.parametrize(
    ("pitch", "any_pitch", "ok", "words"),
    [
        (30, True, True, "all the ground"),
        (1, True, True, "cannot see stairs going down"),
        (1, False, False, "trained for 25° to 35°"),
        (50, True, False, "trained for -3° to 38°"),
    ],
)
def test_the_ground_that_a_mount_is_fit_for(pitch, any_pitch, ok, words):
    mount = Mount(rpy_degrees=(0, pitch, 0))
    verdict = check_ground(mount, TrainedMounts.around(Mount(), any_pitch, mount))
    assert (verdict.ok, words in verdict.text) == (ok, True)


def test_loss_is_a_share_of_the_states_and_not_of_our_commands():
    counts = {"sent": "1000", "received": "1800", "lost": "200"}
    verdict = checks.check_link(
        Samples(bridge=[(0, "ok", dict.fromkeys(counts, "0")), (2, "ok", counts)])
    )
    assert not verdict.ok
    assert "900 states a second, 10.0% lost" in verdict.text


@pytest.mark.parametrize(
    ("bridge", "ok"),
    [
        ({"mode": "limp"}, False),
        ({"mode": "walk", "dry_run": "True"}, False),
        ({"mode": "stand"}, True),
        ({"mode": "limp", "controller": "ai"}, True),
    ],
)
def test_torque_that_we_never_asked_for_is_a_second_controller_s(bridge, ok):
    samples = Samples(bridge=[(0, "ok", bridge)])
    assert checks.check_control(samples, at_rest(A1.stand_pose, 5.0)).ok == ok
    assert checks.check_control(samples, at_rest(A1.stand_pose, 1.0)).ok


def test_a_node_that_has_died_is_named():
    reports = {"nvm_inference": "waiting for frames", "policy": "no fresh depth"}
    verdict = checks.check_policy(Samples(reports=reports))
    assert (verdict.ok, "depth_buffer: it is not running" in verdict.text) == (False, True)


@pytest.mark.parametrize("nearest", [0.2, 0.5])
def test_a_minimum_range_that_hides_the_near_ground_fails(views, nearest):
    [(samples, _)] = views(steps(0, 0, 0), Mount())
    samples.depth = [depth * (depth > nearest) for depth in samples.depth] * 3
    samples.arrivals = [(step / 30, step / 30 + 0.05) for step in range(15)]
    failed = [verdict.name for verdict in check_depth(samples) if not verdict.ok]
    assert failed == ["range"] * (nearest > 0.3)
