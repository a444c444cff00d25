"""The tensor versions of the robot's own code, against the originals."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from nvm_control.odometry.odometry import Odometry
from nvm_control.policy import observation
from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import A1, robot_named
from nvm_control.robot.state import RobotState
from nvm_perception.camera import Mount
from nvm_perception.depth.coverage import frames_to_keep
from nvm_perception.depth.frames import FrameStack, Vision
from nvm_perception.geometry import quat_from_rpy, quat_to_matrix, tilt_matrix, yaw_of
from nvm_perception.memory.network import camera_transforms
from nvm_sim_training.env import onboard
from nvm_sim_training.env.sensors import TensorState
from nvm_sim_training.env.stacks import Stacks
from nvm_sim_training.networks import symmetry
from nvm_sim_training.networks.probes import DenseProbes, SparseProbes

COUNT = 6
EVERYONE = np.arange(COUNT)


def tensor(values):
    return torch.tensor(np.array(values)).float()


def next_state(rng, reading):
    """A random state, which is also written into the reading."""
    state = RobotState(
        Drive().stand_pose + rng.normal(0, 0.2, (COUNT, 12)),
        *rng.normal(0, 8, (2, COUNT, 12)),
        quat_from_rpy(rng.normal(0, (0.2, 0.2, 0.4), (COUNT, 3))),
        *rng.normal(0, 1, (2, COUNT, 3)),
    )
    known = vars(state) | {"yaw": yaw_of(state.orientation), "tilt": tilt_matrix(state.orientation)}
    for name, held in vars(reading).items():
        held.copy_(tensor(known[name]))
    return state


@pytest.mark.parametrize(("name", "catch"), [("a1", None), ("a1", 0.4), ("go2", None)])
def test_observations_limits_and_odometry_inputs_are_the_robots(name, catch):
    rng, robot, limits = np.random.default_rng(0), robot_named(name), observation.COMMAND_LIMITS
    reading = TensorState(*(torch.zeros(COUNT, *s) for s in [[12]] * 3 + [[3], [3], [], [3, 3]]))
    ours, inputs = (
        onboard.TensorObserver(Drive(), robot, reading, catch),
        onboard.OdometryInputs(robot, reading),
    )
    theirs = observation.Observer(COUNT, Drive(), robot, catch_speed=catch)
    odometry = Odometry(COUNT, lambda *_: np.zeros((COUNT, 3)), robot, 0)
    odometry.estimator.orient = lambda _stamp, orientation, _gyro: orientation  # It is random.
    for step in range(90):
        state, fresh = next_state(rng, reading), torch.full([COUNT], step == 0)
        if step % 45 == 0:
            command = rng.uniform(limits.lower, limits.upper, (COUNT, 3)) * (step == 0)
        velocity, actions = rng.normal(0, 1, (COUNT, 3)), rng.normal(0, 2, (COUNT, 12))
        ours.start_walk(fresh)
        observed = ours.observe(tensor(velocity), tensor(command))
        np.testing.assert_allclose(observed, theirs.observe(state, velocity, command), atol=1e-4)
        ours.act(tensor(actions))
        np.testing.assert_allclose(ours.targets, theirs.act(actions, state), atol=1e-4)
        inputs.update(fresh)
        odometry.update(step / 50, state)
        np.testing.assert_allclose(inputs.history, odometry.history, atol=2e-3, rtol=1e-3)
    assert not theirs.stepping.all()
    assert theirs.stepping.any() == bool(catch)


@pytest.mark.parametrize(("keep", "pitch"), [("coverage", 30), ("coverage", 0), ("distance", 30)])
def test_stacks_keep_and_place_frames_as_the_robot_does(keep, pitch):
    rng, mount = np.random.default_rng(1), Mount(rpy_degrees=(0, pitch, 0))
    vision = Vision(mount=mount, frames=8, spacing=0.17, keep=keep)
    ours, theirs = Stacks(vision, torch.zeros(COUNT)), FrameStack(COUNT, vision)
    place, yaw = np.zeros((COUNT, 3)), np.zeros(COUNT)
    for step in range(80):
        place, yaw = place + rng.normal(0.02, 0.05, (COUNT, 3)), yaw + rng.normal(0.03, 0.1, COUNT)
        quat = quat_from_rpy(np.c_[rng.normal(0, 0.1, (COUNT, 2)), yaw])
        depth = np.full((COUNT, 64, 64), step, "f4")
        kept = frames_to_keep(theirs.poses, vision) if keep == "coverage" else None
        theirs.push(EVERYONE, depth, np.c_[place, quat], np.zeros(COUNT), kept)
        ours.push(
            tensor(depth), tensor(place), tensor(quat_to_matrix(quat)), tensor([pitch] * COUNT)
        )
    np.testing.assert_array_equal(ours.depth, theirs.depth)
    turned = tensor(quat_to_matrix(mount.optical_pose()[3:])).expand(COUNT, 3, 3)
    expected = camera_transforms(theirs.poses, mount)
    np.testing.assert_allclose(ours.transforms(tensor(mount.position), turned), expected, atol=1e-5)


@pytest.mark.parametrize("pitch", [30, 0])
def test_the_ground_underfoot_outlasts_a_half_turn(pitch):
    vision = replace(Vision(frames=10, spacing=0.17), mount=Mount(rpy_degrees=(0, pitch, 0)))
    stack, one = FrameStack(1, vision), np.array([0])
    for x, yaw in [(0.04 * n, 0) for n in range(-60, 1)] + [(0, 0.1 * n) for n in range(32)]:
        pose, kept = np.r_[x, 0, 0, quat_from_rpy([0, 0, yaw])], frames_to_keep(stack.poses, vision)
        stack.push(one, np.zeros((1, 64, 64)), pose[None], np.zeros(1), kept)
    # From that far back, the nearest rows of a frame lie under the front feet and the rear ones.
    nearest_ground = stack.poses[0, :, 0] + (0.46 if pitch else 0.85)
    for foot in (-0.18, 0.18):
        assert ((nearest_ground < foot) & (nearest_ground > foot - 0.25)).any()


@pytest.mark.parametrize("kind", [DenseProbes, SparseProbes])
def test_a_mirrored_robot_on_mirrored_ground_shows_the_network_the_same(kind):
    torch.manual_seed(0)
    probes, flip = kind(A1, Drive()), torch.ones(COUNT, 1, dtype=torch.bool)
    mirror = symmetry.Mirror(symmetry.joined(*(symmetry.OBSERVATION[n] for n in observation.TERMS)))

    def inputs(observations, side):
        carried = torch.zeros(COUNT, probes.carried_size)
        for earlier in observations[1:]:
            carried = probes.carry(earlier, carried)
        x, y = probes.points(observations[0]).unbind(2)
        wave, count = (3 * x + 5 * side * y).sin(), probes.ground_points
        ground = torch.stack([0.2 * wave - 0.3, 0.1 * wave, 0.05 * side * wave], 2)[:, :count]
        return probes.inputs(observations[0], carried, ground, wave[:, count:])

    observations = 0.5 * torch.randn(5, COUNT, observation.OBSERVATION_SIZE)
    mirrored = [mirror(one, flip) for one in observations]
    torch.testing.assert_close(inputs(mirrored, -1), inputs(observations, 1), atol=1e-4, rtol=0)
    values = torch.randn(COUNT, probes.size)
    assert probes.mirror_inputs(probes.mirror_inputs(values, flip), flip).equal(values)
