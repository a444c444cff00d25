"""The default policy of each robot."""

import numpy as np
import pytest
import torch
from programs import result_of

from nvm_control.policy import Policy
from nvm_perception.camera import Mount
from nvm_perception.memory import camera_transforms
from nvm_sim_training.field.export import load_networks
from nvm_sim_training.training.checkpoint import load_checkpoint, shipped_field_run

pytestmark = pytest.mark.parametrize("robot", ["a1", "go2"])


def test_its_onnx_files_equal_the_checkpoint_that_users_fine_tune(robot):
    policy = Policy(robot=robot)
    checkpoint = load_checkpoint(shipped_field_run("student", robot), "student")
    _, _, perception, actor = load_networks(checkpoint)
    torch.manual_seed(0)
    poses = np.tile([0, 0, 0, 1.0, 0, 0, 0], (1, 10, 1))
    stack = 2 * torch.rand(1, 10, 64, 64), torch.tensor(camera_transforms(poses, Mount()))

    def noise(network):
        return [0.3 * torch.randn(4, *shape[1:]) for shape in network.inputs.values()]

    for exported, trained, inputs in (
        (policy.memory, perception.memory, stack),
        (policy.odometry, perception.odometry, noise(policy.odometry)),
        (policy.actor, actor, noise(policy.actor)),
    ):
        ours, theirs = exported(*(x.numpy() for x in inputs)), trained(*inputs).detach().numpy()
        assert np.quantile(np.abs(ours - theirs), 0.99) < 1e-3 * np.abs(theirs).max()


@pytest.mark.slow
def test_it_takes_an_ordinary_staircase_both_ways_and_stops_at_a_ledge(robot):
    options = ("--episodes", 4, "--terrains", "stairs_up", "stairs_down", "ledge")
    scores = result_of("evaluate", "--robot", robot, *options)["terrains"]
    assert scores["ledge"]["success"] == 100
    assert min(scores[kind]["success"] for kind in ("stairs_up", "stairs_down")) >= 50
