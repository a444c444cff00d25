"""The near map from rendered stereo frames, as the guard judges it."""

import numpy as np
import pytest

from nvm_control.guard.envelope import Envelope
from nvm_control.guard.surroundings import Surroundings
from nvm_control.guard.verdict import Hazard
from nvm_control.policy.policy import Policy
from nvm_perception.camera import Intrinsics, Mount, resample
from nvm_perception.depth.filled_holes import without_filled_holes
from nvm_perception.errors import InputError
from nvm_perception.geometry import compose, pose_matrix, rotate_z, yaw_quat
from nvm_perception.mapping.near_map import NearMap
from nvm_perception.mapping.patch import Patch
from nvm_perception.mapping.view import View, thinned
from nvm_sim_training.mujoco import stereo
from nvm_sim_training.mujoco.render import render_depth

FLOOR, LEDGE = [-30, -9, -1, 30, 9, 0], [-9, -9, -1, 1.4, 9, 0]
FEET = np.array([[x, y, 0] for x in (0.18, -0.18) for y in (-0.13, 0.13)])
LENS = Intrinsics.from_fov(141, 80)


class Looker:
    """A robot that is put in its places, with the noisiest camera of the field."""

    def __init__(self, *boxes, pitch=30, lens=LENS, spoil=lambda depth: depth, noisy=True):
        self.boxes, self.lens, self.spoil, self.noisy = list(boxes), lens, spoil, noisy
        self.map, self.rng = NearMap(), np.random.default_rng(0)
        self.mount = Mount(rpy_degrees=(0, pitch, 0)).optical_pose()
        self.surroundings = Surroundings(1, Envelope(0.25, 0.35, 0.19, 0.26, 20), 0.42)

    def look(self, x=0.0, yaw=0.0, floor=0.0, y=0.0):
        yaw, trunk = np.array(yaw, float), np.array([x, y, floor + 0.33])
        camera = compose(np.r_[trunk, yaw_quat(yaw)], self.mount)[None]
        boxes, first = np.array([self.boxes], float), np.array([0])
        depth = render_depth(boxes, np.array([len(self.boxes)]), first, camera, self.lens, 4.0)
        if self.noisy:
            stereo.apply_all(depth, self.lens, *np.array([[3], [0.16], [0.003]]), self.rng)
        depth, lens = thinned(without_filled_holes(self.spoil(depth)[0]), self.lens)
        feet = rotate_z(FEET, yaw) + np.array([x, y, floor])
        self.map.add(View(depth, lens, pose_matrix(camera[0])), trunk[:2], yaw, feet)
        return self

    def walk(self, start, end, yaw=0.0):
        for x in np.arange(start, end, np.copysign(0.05, end - start)):
            self.look(x, yaw)
        return self

    def first(self, start=0.3, end=1.9, y=0.0):
        """The first hazard along x, and its place."""
        self.surroundings.update(0, self.map.patch())
        x = np.linspace(start, end, 161)
        places = x + 1j * (y + np.linspace(-0.12, 0.12, 9)[:, None])
        met = self.surroundings.at(np.array([0]), np.zeros((1, 3)), places[None])[0].max(0)
        at = (met > Hazard.GAP).argmax()
        return (Hazard(met[at]), x[at]) if met[at] > Hazard.GAP else None


def at(hazard, x):
    return hazard, pytest.approx(x, abs=0.08)


@pytest.mark.parametrize("pitch", [0, 20, 35])
def test_false_points_leave_a_floor_free_and_what_was_never_seen_is_unknown(pitch):
    looker = Looker(FLOOR, pitch=pitch).look().look()
    assert looker.first(end=1.4) is None
    assert looker.first(0, -1) == at(Hazard.UNKNOWN, -0.44)
    for x in np.arange(0, 2, 0.05):
        assert looker.look(x).first(x, x + 1.2) is None


@pytest.mark.parametrize(("frames", "found"), [(1, None), (2, Hazard.WALL)])
def test_a_speck_before_the_lens_is_no_obstacle_unless_it_is_seen_again(frames, found):
    def speck(depth):
        depth[:, 20:23, 68:72] = 0.21
        return depth

    looker = Looker(FLOOR, noisy=False).look().look()
    looker.spoil = speck
    for _ in range(frames):
        looker.look()
    assert (looker.first(end=1.2) or [None])[0] == found


@pytest.mark.parametrize("pitch", [0, 30])
def test_a_ledge_that_is_too_near_to_be_seen_is_not_taken_for_floor(pitch):
    looker = Looker([-9, -9, -1, 0.46, 9, 0], [-9, -9, -2, 9, 9, -0.6], pitch=pitch)
    assert looker.look().look().look().first()[1] < 0.52


@pytest.mark.parametrize("lens", [Intrinsics.from_fov(64, 64), Intrinsics.from_fov(424, 240)])
@pytest.mark.parametrize(
    "thing",
    [
        [1.4, -0.01, 0, 1.42, 0.01, 1.5],
        [1.4, -4, 0.15, 1.43, 4, 0.18],
        [1.4, -4, 0.3, 2.0, 4, 0.33],
    ],
)
def test_a_post_a_rail_and_a_shelf_are_found(thing, lens):
    found = Looker(FLOOR, thing, lens=lens).walk(0, 0.7).first()
    assert found in (at(Hazard.WALL, 1.4), at(Hazard.MOVER, 1.4))  # If it showed only from near.


def test_a_table_is_passed_under_with_a_camera_that_sees_it():
    assert Looker(FLOOR, [1.2, -1, 0.48, 2, 1, 0.52], pitch=0).walk(0, 0.7).first() is None


def test_the_side_of_a_crate_that_was_never_in_view_is_no_floor():
    looker = Looker(FLOOR, [1.2, 0.28, 0, 1.7, 0.8, 0.6]).look(y=0.5).look(y=0.5)
    for x in np.arange(0.7, 1.5, 0.05):
        looker.look(x, -0.2)
    assert looker.first(0.7, 1.9) is None
    assert all(looker.first(x, x, y=0.3) for x in (1.3, 1.45, 1.6))


def test_a_ledge_is_remembered_from_three_metres_away():
    looker = Looker(LEDGE).walk(0, 0.9).walk(0.9, -1.6, np.pi).walk(-1.6, 0.6, np.pi)
    assert looker.first() == at(Hazard.DROP, 1.4)


def test_a_filled_hole_is_no_ground():
    looker = Looker(LEDGE, spoil=lambda depth: stereo.fill_holes(depth).round(3))
    for y in (-0.4, 0, 0.4):
        assert looker.walk(0.4, 0.8, 0.5).first(0.9, y=y + 0.4)[1] < 1.5


@pytest.mark.parametrize("size", [(128, 64), (424, 240), (848, 480)])
def test_the_memory_is_shown_no_filled_hole_either(size):
    lens, frames = Intrinsics.from_fov(*size), []
    Looker(LEDGE, lens=lens, spoil=lambda depth: frames.append(depth) or depth).look(0.5, 0.5)
    stacks = []
    for depth in (frames[0], stereo.fill_holes(frames[0])):
        pilot = Policy().pilot()
        pilot.see(np.array([0]), depth.round(3), lens, np.zeros(1), 0.0)
        stacks.append(pilot.stack.depth[0, 0] > 0)
    filled = resample(stereo.fill_holes(frames[0]), lens, pilot.vision.intrinsics)[0] > 0
    assert (filled & ~stacks[0]).mean() > 0.1
    assert (stacks[0] != stacks[1]).mean() < 0.02


def test_a_camera_without_noise_keeps_its_even_rows():
    looker = Looker(FLOOR, noisy=False, spoil=lambda depth: depth.round(3))
    assert looker.look().look().first(end=1.4) is None


def test_glare_that_reads_far_does_not_open_a_pit():
    def glare(depth):
        depth[:, 25:60, 60:78] *= 2.5
        return depth

    looker = Looker(FLOOR, spoil=glare)
    assert all(looker.look(x).first(x, x + 0.8) is None for x in np.arange(0, 1, 0.04))


@pytest.mark.parametrize("pitch", [0, 30])
def test_a_person_is_known_by_moving_and_leaves_nothing_behind(pitch):
    looker, found = Looker(FLOOR, FLOOR, pitch=pitch).look().look(), []
    for y in np.arange(-1.5, 1.5, 0.06):
        looker.boxes[1] = [1.2, y - 0.06, 0, 1.32, y + 0.06, 1.7]
        found.append(looker.look().first(end=1.6))
    assert found[25] == at(Hazard.MOVER, 1.2)
    assert found[-1] is None


def test_a_pillar_is_not_taken_to_move():
    looker = Looker(FLOOR, [2.5, -0.1, 0, 2.7, 0.1, 1])
    for x in np.arange(0, 2, 0.08):
        looker.look(x).first()
        assert not looker.surroundings.movers


def test_a_long_walk_takes_no_more_memory():
    looker = Looker(FLOOR).look()
    sizes = [getattr(value, "shape", ()) for value in vars(looker.map).values()]
    for x in (5, 25, -25):
        assert looker.look(x).look(x).first(x + 0.5, x + 1.3) is None
    assert sizes == [getattr(value, "shape", ()) for value in vars(looker.map).values()]


def test_a_patch_outlasts_its_message():
    patch = Looker(LEDGE, [1, 0, 0, 1.1, 0.1, 1]).walk(0, 0.3).map.patch()
    again = Patch.from_rows(patch.rows())
    for one, other in zip(vars(patch).values(), vars(again).values(), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5)
    with pytest.raises(InputError, match="a near map is"):
        Patch.from_rows(patch.rows()[1:])


def test_a_wall_upstairs_is_none_at_a_step_beneath_it():
    upstairs = [-9, -9, 2.8, 9, 9, 3], [1.0, -9, 3, 1.1, 9, 4]
    looker = Looker(FLOOR, [1.0, -9, 0, 9, 9, 0.17], *upstairs)
    for x in np.arange(0, 0.3, 0.05):
        looker.look(x, floor=3.0)
    assert looker.first() == at(Hazard.WALL, 1.0)
    assert looker.walk(0, 0.4).first(end=1.4) is None
