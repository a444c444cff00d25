"""The height map stays under the feet of a robot that marks time with its front on a step."""

import numpy as np
import pytest

from nvm_control.guard.gaps import HeightMap
from nvm_control.policy.height_tie import HeightTie
from nvm_control.robot.spec import A1

HEIGHTS = HeightMap(0, -0.6, 0.025, (72, 48), 0.125, 0.28)
X = -0.6 + 0.025 * (np.arange(72) + 0.5)
GROUND = 0.175 * (X > 0)
HIPS = np.array([[[x, y] for x in (A1.hip_x, -A1.hip_x) for y in (-0.1, 0.1)]])


def marking_time(remembered, ground=(0.175, 0), sinking=0.0, stale=False):
    """The trunk's believed rise, and the map under the front and the rear feet, after 10 s."""
    tie, latent, lift = HeightTie(1, A1), np.repeat(remembered / HEIGHTS.unit, 48)[None], 0.0
    for step in range(500):
        swinging = np.array([[0, 1, 1, 0] if step % 24 < 12 else [1, 0, 0, 1]])
        z = np.repeat(ground, 2) - HEIGHTS.floor + A1.foot_radius + 0.05 * swinging
        motion, felt = np.array([[0, 0, lift - sinking * step, 0]]), np.dstack([HIPS, z])
        lift += tie.update(HEIGHTS, latent, motion, felt, 60 * (1 - swinging), np.array([stale]))[0]
    under = HEIGHTS.at(tie.tied(HEIGHTS, latent, motion), np.zeros((1, 3)), HIPS[:, None, ::2, 0])
    return motion[0, 2], under[0, 0]


@pytest.mark.parametrize("front", [-0.03, 0, 0.02])
@pytest.mark.parametrize("rear", [-0.04, 0.06])
def test_each_end_s_ground_is_brought_to_its_feet_and_the_pose_is_left(front, rear):
    rise, under = marking_time(GROUND + np.where(X > 0, front, rear))
    assert rise == 0 and under == pytest.approx([0.175, 0], abs=0.005)


def test_on_a_stale_map_the_pose_is_held_while_the_odometry_sinks():
    assert marking_time(GROUND, sinking=4e-4, stale=True)[0] == pytest.approx(0, abs=0.01)


def test_feet_in_a_hole_or_by_an_edge_move_nothing():
    assert marking_time(GROUND, ground=(0.175, -0.12))[1] == pytest.approx([0.175, 0])
    low_step = 0.06 * (A1.hip_x + 0.015 < X)
    assert marking_time(low_step, ground=(0.06, 0))[1] == pytest.approx([0, 0])
