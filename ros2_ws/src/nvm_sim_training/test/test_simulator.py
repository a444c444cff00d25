import mujoco
import numpy as np
import pytest

from nvm_control.robot import urdf
from nvm_control.robot.drive import Drive
from nvm_control.robot.joints import JOINT_NAMES, LEGS
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import A1
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.geometry import compose, quat_from_rpy, quat_to_matrix
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.evaluation.episodes import start_world
from nvm_sim_training.mujoco.camera import Cameras
from nvm_sim_training.mujoco.model import build_model
from nvm_sim_training.mujoco.reference import MultiRayCamera
from nvm_sim_training.terrain.generators import BENCHMARK_TERRAINS, generate

DRIVE, LENS, ONLY = Drive(), Intrinsics.from_fov(64, 64), np.array([0])


def world_on(courses):
    return start_world(courses, DRIVE, Conditions(), np.random.default_rng(0), A1)


@pytest.mark.parametrize("terrain", [*BENCHMARK_TERRAINS, "ramp", "rubble", "open_stairs"])
def test_depth_equals_mujoco_s_own_rays(terrain):
    rng = np.random.default_rng(1)
    course = generate(terrain, rng)
    physics = world_on([course]).physics
    reference = MultiRayCamera(course.boxes, LENS, 4.0, course.rotations)
    top = course.boxes[:, 5].max() + 0.6  # Never inside a box.
    for x in np.linspace(0, 8, 8):
        trunk = np.array([x, rng.uniform(-1, 1), top, *quat_from_rpy(rng.uniform(-0.5, 0.5, 3))])
        pose = compose(trunk, Mount().optical_pose())
        ours = physics.render(ONLY, pose[None], LENS, 4)
        assert (np.abs(ours[0] - reference.render(pose)) < 1e-4).mean() > 0.999


def test_a_camera_sees_the_legs_where_mujoco_has_them():
    physics = world_on([generate("flat", np.random.default_rng(0))]).physics
    physics.joint_pos[0] += np.random.default_rng(0).uniform(-0.4, 0.4, 12)
    pose = compose(physics.pose, Mount((0.5, 0.1, -0.1), (0, 0, 180)).optical_pose())
    depth, ground = (physics.render(ONLY, pose, LENS, 4, legs)[0] for legs in (True, False))
    points = (LENS.rays() * depth[..., None])[depth != ground]
    points = points @ quat_to_matrix(pose[0, 3:]).T + pose[0, :3]
    model = physics.batch.model
    data = mujoco.MjData(model)
    data.qpos = physics.batch.qpos[0]
    mujoco.mj_kinematics(model, data)
    limbs = [data.body(f"{leg}_{part}") for leg in LEGS for part in ("thigh", "calf")]
    along = np.outer(np.linspace(0, -A1.thigh_length, 40), (0, 0, 1))
    bones = np.vstack([limb.xpos + along @ limb.xmat.reshape(3, 3).T for limb in limbs])
    assert len(points) > 50
    assert np.linalg.norm(points[:, None] - bones, axis=2).min(1).max() < 0.028


@pytest.mark.parametrize("source", ["model", "urdf"])
def test_kinematics_agree_with_mujoco(source):
    spec = mujoco.MjSpec.from_string(urdf.URDF_PATH.read_text())
    model = build_model(1, A1) if source == "model" else spec.compile()
    data, pose = (
        mujoco.MjData(model),
        np.random.default_rng(0).uniform(A1.joint_lower, A1.joint_upper),
    )
    for name, angle in zip(JOINT_NAMES, pose, strict=True):
        data.joint(name).qpos = angle
    mujoco.mj_kinematics(model, data)
    calves = [data.body(f"{leg}_calf") for leg in LEGS]
    feet = [calf.xpos + calf.xmat.reshape(3, 3) @ [0, 0, -A1.calf_length] for calf in calves]
    np.testing.assert_allclose(feet, foot_positions(pose[None], A1)[0], atol=1e-9)


def test_sensors_and_depth_err_as_much_as_the_benchmark_says():
    world = world_on([generate("flat", np.random.default_rng(0))] * 64)
    readings, physics = [world.sense() for _ in range(60)], world.physics
    noises = {"joint_pos": 0.005, "joint_vel": 0.5, "joint_torque": 0.5, "gyro": 0.05, "accel": 0.3}
    for name, noise in noises.items():
        measured = np.std([getattr(state, name) for state in readings], 0, ddof=1).mean()
        assert measured == pytest.approx(noise, rel=0.05)
    bias = np.mean([state.joint_pos for state in readings], 0) - physics.joint_pos
    assert bias.std() == pytest.approx(0.01 / np.sqrt(3), rel=0.1)

    robots, cameras = np.arange(64), Cameras(world, LENS, Mount(rpy_degrees=(0, 60, 0)))
    cameras.reset(robots)
    first, second = cameras.capture(robots), cameras.capture(robots)
    both = (first > 0) & (second > 0)
    assert 0.05 <= (first == 0).mean() < 0.07
    assert np.std(first[both] / second[both]) == pytest.approx(0.01 * np.sqrt(2), rel=0.05)
    arrivals = [(step, frames) for step in range(9) for frames in cameras.tick(step, robots)]
    late = np.hstack([0.02 * step - frames.stamps for step, frames in arrivals])
    assert 0.05 <= late.min() < 0.06 and 0.1 < late.max() <= 0.11  # With the stamps' errors.
    assert sorted(arrivals[-1][1].robots) == list(robots)
