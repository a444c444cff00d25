"""The frame keeper, on rendered depth along scripted paths, with odometry that errs as told."""

from dataclasses import replace

import numpy as np
import pytest
from scripted_walk import FLOOR, GAPS, HEIGHT, LEGS, ROBOT, STONES, VISION, EstimatedWalk, Walk

from nvm_control.policy.policy import Policy
from nvm_perception.camera import Mount
from nvm_perception.depth.frames import Vision
from nvm_perception.errors import InputError
from nvm_perception.geometry import quat_from_rpy
from nvm_perception.memory import keeper as causes
from nvm_perception.memory.keeper import FrameKeeper
from nvm_perception.pose.correction import Correction
from nvm_perception.pose.footholds import Footholds
from nvm_perception.pose.locator import CARRIED
from nvm_perception.pose.track import PoseTrack


@pytest.mark.parametrize("sign", [1, -1])
def test_odometry_pitch_and_clock_are_found_together_and_named(sign):
    errors = {"scale": 1 + 0.12 * sign, "pitch_error": 5 * sign, "stamp_error": 0.1 * sign}
    walk = Walk(STONES, **errors).go(6, 0.4)
    found = walk.found()
    assert found.scale[0] * walk.scale == pytest.approx(1, abs=0.03)
    assert np.degrees(found.pitch[0]) == pytest.approx(5 * sign, abs=0.5)
    assert found.clock_offset[0] == pytest.approx(-0.1 * sign, abs=0.006)
    assert walk.worst() < 0.015 < 0.06 < Walk(STONES, **errors, correct=False).go(6, 0.4).worst()
    words = ("lower", "long", "late") if sign > 0 else ("higher", "short", "early")
    assert all(word in found.warning() for word in words)
    assert not walk.losses


def test_a_camera_that_sees_no_floor_names_its_mount():
    walk = Walk(np.array([[2.0, -9, -1, 3, 9, 9]]), pitch_error=-30).go(2)
    assert not walk.keeper.warning(0)
    assert "mount" in walk.go(2).keeper.warning(0)
    assert not Walk(FLOOR).go(4).keeper.warning(0)


@pytest.mark.parametrize("pitch", [0, 30])
@pytest.mark.parametrize("boxes", [STONES, GAPS, FLOOR], ids=["stones", "gaps", "floor"])
def test_good_odometry_stays_good(boxes, pitch):
    walk = Walk(boxes, vision=replace(VISION, mount=Mount(rpy_degrees=(0, pitch, 0)))).go(4, 0.4)
    assert walk.worst() < 0.015
    assert not walk.found().warning()
    assert not walk.losses


@pytest.mark.parametrize(("boxes", "unseen"), [(FLOOR, [0, 1]), (GAPS, [1])], ids=["floor", "gaps"])
def test_a_floor_or_a_straight_edge_leaves_the_unseen_directions_alone(boxes, unseen):
    drift = (0.02, 0.02, -0.03, 0)
    corrected, plain = (Walk(boxes, drift=drift, correct=c).go(4, 0.4).errors() for c in (1, 0))
    np.testing.assert_allclose(corrected[:, unseen], plain[:, unseen], atol=0.005)
    assert np.abs(np.delete(corrected, unseen, 1)).max() < 0.015 < 0.05 < np.abs(plain[:, 2]).max()


def test_the_ground_underfoot_outlasts_a_half_turn_and_reversing():
    walk = Walk(STONES).go(5, 0.4).go(4, turn=np.pi / 4)
    assert walk.remembers_underfoot()
    assert walk.go(4, turn=-np.pi / 4).remembers_underfoot()
    assert walk.go(1, -0.3).remembers_underfoot()
    assert walk.worst() < 0.02
    assert not walk.losses


@pytest.mark.parametrize("walked", [4, 4.7])
def test_a_long_halt_and_lying_down_undo_the_odometry_s_drift(walked):
    walk = EstimatedWalk(GAPS).go(walked, 0.4)
    walk.drift = (0.004, 0.004, 0.002, 0.005)
    walk.go(10).go(2, up=-0.11, upright=False).go(2, upright=False).go(2, up=0.11, upright=False)
    assert walk.go(0.5).remembers_underfoot()
    assert walk.worst() < 0.02
    assert not walk.losses


@pytest.mark.parametrize(
    "handling",
    [{"up": 0.1}, {"up": 0.6}, {"turn": 0.6}, {"up": 0.2, "upright": False}],
    ids=["lifted slowly", "snatched", "turned", "lifted while lying"],
)
def test_a_carried_robot_forgets(handling):
    walk = Walk(STONES).go(4, 0.4).go(1)
    before = walk.keeper.stack.stamps[0, 0]
    assert walk.go(2, carried=True, **handling).losses[0] == CARRIED
    assert walk.keeper.stack.stamps.min() > before


@pytest.mark.parametrize(
    ("rise", "upright", "left"),
    [(0.03, False, False), (0.07, False, True), (-0.07, False, True), (0.2, True, False)],
)
def test_feet_that_are_down_at_another_height_have_left_their_footholds(rise, upright, left):
    footholds, feet = Footholds(1), LEGS[:, :, 2]
    stood, sunk = (np.array([[1, 2, z, *quat_from_rpy([0, 0, 2])]]) for z in (0.3, 0.1))
    assert not footholds.follow(ROBOT, stood, stood, feet, np.array([True]))
    folded = feet + np.array([0, 0, 0.2])
    assert not footholds.follow(ROBOT, stood, sunk, folded, np.array([False]))
    folded[:, 2:, 2] += rise
    assert footholds.follow(ROBOT, sunk, sunk, folded, np.array([upright])) == left


def test_a_robot_whose_legs_lose_its_place_while_it_is_down_and_blind_forgets():
    walk = Walk(FLOOR).go(3, 0.4).go(1).go(1, up=-0.2, upright=False)
    walk.drift, walk.boxes = (0, 0.15, 0, 0), FLOOR - (0, 0, 9, 0, 0, 9)
    walk.go(2, upright=False)
    walk.drift, walk.boxes = (0, 0, 0, 0), FLOOR
    assert walk.go(1, up=0.2, upright=False).go(0.5).worst() < 0.02
    assert walk.losses == [CARRIED]


def test_no_frame_from_a_robot_that_was_down_is_kept():
    walk = Walk(FLOOR).go(1, upright=False).go(0.5)
    first = walk.clock + 1
    assert walk.keeper.stack.stamps.min() > first - 0.1
    walk.go(2, 0.4).go(2, turn=1, upright=False).go(0.5)
    stamps = walk.keeper.stack.stamps
    assert not ((stamps > first + 2.5) & (stamps < first + 4.4)).any()


def test_a_height_that_drifted_before_a_wall_is_not_taken_for_being_carried():
    walk = Walk(FLOOR).go(3, 0.4)
    walk.keeper.stack.poses[0, 2:, 2] += 0.08
    assert not walk.go(2, -0.3).losses


def test_a_robot_put_down_elsewhere_with_its_eye_covered_forgets():
    walk = Walk(STONES).go(4, 0.4).go(1)
    walk.boxes = FLOOR
    assert walk.go(1).losses == [CARRIED]


@pytest.mark.parametrize("distance", [0.3, 0.6])
def test_someone_who_steps_in_front_and_leaves_moves_nothing(distance):
    walk = Walk(STONES).go(4, 0.4).go(1)
    for x in walk.true[0] + 0.27 + distance + np.linspace(0, 0.2, 10):
        walk.boxes = np.vstack([STONES, [x, -0.25, 0, x + 0.2, 0.25, 1.7]])
        walk.go(0.2)
    walk.boxes = STONES
    assert walk.go(1).worst() < 0.015
    assert not walk.losses


@pytest.mark.parametrize("correct", [False, True])
@pytest.mark.parametrize("step", [-0.1, -50.0, 0.1, 3600.0])
def test_a_step_of_the_clock_loses_nothing(step, correct):
    walk = Walk(STONES, correct=correct).go(4.02, 0.4)
    walk.clock += step
    for _ in range(10):
        assert walk.go(0.1, 0.4).worst() < 0.015
    assert walk.remembers_underfoot()
    assert not walk.losses


def test_a_new_keeper_goes_on_from_the_old_one_s_stack():
    walk = Walk(STONES, scale=1.1, pitch_error=3).go(5, 0.4)
    old, walk.keeper = walk.keeper, walk.new_keeper()
    walk.go(0.5, 0.4, heard=False).go(3, heard=False)
    stack = old.stack
    walk.keeper.restore(0, stack.depth[0], stack.poses[0], stack.stamps[0], old.correction(ROBOT))
    assert walk.go(1).go(0.5, 0.4).remembers_underfoot()
    assert walk.worst() < 0.02
    assert not walk.losses


@pytest.mark.parametrize("case", ["standing", "seen to a halt", "walking"])
@pytest.mark.parametrize("correct", [False, True])
def test_a_new_origin_is_carried_over_only_if_the_way_to_it_is_known(case, correct):
    walk = Walk(GAPS, correct=correct).go(4, 0.4).go(1 if case == "standing" else 0)
    other = PoseTrack(1)
    for seconds in (0, 0.5):
        walk.go(seconds, 0.4 * (case != "standing"), heard=False)
        other.add(walk.clock + walk.steps * 0.02, np.array([[*walk.true[:3], 1, 0, 0, 0]]))
    walk.go(2, heard=False)
    walk.believed[:3], walk.other = 0, other if case == "seen to a halt" else None
    assert walk.go(1).worst() < 0.015
    assert walk.losses == [causes.NO_ORIGIN] * (case == "walking")
    assert walk.remembers_underfoot() == (case != "walking")


def test_blank_frozen_and_stale_frames_are_refused_with_their_causes():
    walk = Walk(STONES).go(0.5)
    frame, keeper, said = walk.look(np.array([0, 0, HEIGHT, 1, 0, 0, 0])), walk.keeper, []
    for depth, age in ((frame, 0), (frame, 0), (0 * frame, 0), (frame / 2, 5)):
        keeper.see(ROBOT, depth, np.array([keeper.track.span[1] - age]))
        said.append(keeper.refused[0])
    assert said == ["", causes.FROZEN, causes.BLANK, causes.STALE]


@pytest.mark.parametrize(("camera", "nose_up", "said"), [(0, 20, ""), (0, 5, "B"), (30, 20, "B")])
def test_only_a_camera_that_looks_up_may_see_nothing(camera, nose_up, said):
    vision = replace(VISION, mount=Mount(rpy_degrees=(0, camera, 0)))
    keeper = FrameKeeper(PoseTrack(1), vision, correct=True)
    pose = np.r_[0, 0, HEIGHT, quat_from_rpy(np.radians([0, -nose_up, 0]))]
    for stamp in np.arange(4) / 10:
        keeper.follow(stamp, pose[None])
        keeper.see(ROBOT, np.zeros((1, 64, 64), "f4"), np.array([stamp]))
        assert (keeper.refused[0], keeper.lost[0]) == (said and causes.BLANK, "")


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_with_no_spacing_it_keeps_the_latest_frames(frames):
    stamps = Walk(STONES, vision=Vision(frames=frames, spacing=0)).go(1, 0.2).keeper.stack.stamps
    np.testing.assert_allclose(stamps[0], 100.9 - 0.1 * np.arange(frames))


def test_a_robot_in_a_batch_is_placed_as_it_is_alone():
    walk, batch = Walk(STONES, scale=1.1), FrameKeeper(PoseTrack(3), VISION, True)
    alone, others = walk.keeper, np.random.default_rng(0)
    follow, see = alone.follow, alone.see

    def follow_too(stamp, poses, legs, _other):
        batch.follow(stamp, poses.repeat(3, 0), legs.repeat(3, 0))
        follow(stamp, poses, legs)

    def see_too(robots, depth, stamps, upright):
        noise = others.uniform(0, 3, depth.shape).astype("f4")
        batch.see(np.array([2, 1]), np.vstack([depth, noise]), stamps.repeat(2))
        return see(robots, depth, stamps, upright)

    alone.follow, alone.see = follow_too, see_too
    walk.go(2, 0.4)
    np.testing.assert_allclose(batch.stack.poses[2], alone.stack.poses[0], atol=1e-5)
    assert np.isfinite(batch.stack.poses).all()


def test_a_pilot_whose_memory_is_lost_is_halted_with_the_cause():
    pilot = Policy().pilot()
    walk = Walk(STONES, vision=pilot.vision)
    pilot.keeper = walk.go(4, 0.4).go(1).keeper
    pilot.controller.estimator.track, walk.boxes = walk.keeper.track, FLOOR
    walk.see = lambda depth, stamp, *_: pilot.see(
        ROBOT, depth, pilot.vision.intrinsics, np.array([stamp]), stamp
    )
    walk.go(1)
    assert pilot.controller.lost[0] == CARRIED


@pytest.mark.parametrize(
    "rows",
    [
        np.zeros((1, 5)),
        np.full((1, 6), np.nan),
        np.zeros(6),
        np.full((1, 16), np.nan),
        [[0] * 15 + [np.inf]],
    ],
)
def test_a_broken_correction_is_refused(rows):
    with pytest.raises(InputError, match="16 numbers"):
        Correction.from_rows(np.array(rows))


def test_a_recorded_correction_of_six_numbers_keeps_its_meaning():
    track, found = PoseTrack(1), Correction.from_rows(np.array([[0.5, 1.1, 0.02, 1, 2, 3]]))
    for stamp in (0, 1):
        track.add(stamp, np.array([[stamp, 0, 0, 1.0, 0, 0, 0]]))
    np.testing.assert_allclose(found.anchors(track, ROBOT, np.zeros(1))[0, :3], [1.5, 2, 3])
    assert (found.scale[0], found.pitch[0], found.step.any()) == (1.1, 0.02, False)
    assert np.isnan([*found.ground[0], *found.wall[0]]).all()
