"""The navigator on a robot that moves exactly as it is told, with a true scan of any ledge."""

import math

import numpy as np
import pytest

from attention_nav.agent.file import read_agent
from attention_nav.agent.senses import shrunk
from attention_nav.navigator.barriers import scan_points, with_barriers
from attention_nav.navigator.mission import Mission, Orders
from attention_nav.navigator.navigator import Navigator
from attention_nav.navigator.steering import Limits
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.geometry import compose, rotate_z, yaw_quat
from nvm_sim_training.mujoco.render import render_depth

LENS, PERIOD = Intrinsics.from_fov(64, 64), 0.2
FLOOR, BEARINGS = [-30, -30, -1, 30, 30, 0], np.radians(np.arange(-180, 180, 2))


def view(boxes, pose=(0.0, 0.0, 0.0)):
    trunk = np.array([*pose[:2], 0.29, *yaw_quat(np.array(pose[2]))])
    camera = compose(trunk, Mount().optical_pose())[None]
    counts = np.array([len(boxes)])
    return render_depth(np.array([boxes], float), counts, np.array([0]), camera, LENS, 10)[0]


def navigator(**orders):
    return Navigator(
        read_agent("a1"),
        read_agent("goal"),
        Mount(),
        Limits(),
        Orders(**{"radius": 0, "seconds": 0} | orders),
    )


def roam(navigator, boxes, seconds, half_side=math.inf, scan=True):
    """(t, 2) places. A guard stops it 0.5 m short of the edges of a square."""
    pose, trail, rng = np.zeros(3), [], np.random.default_rng(0)
    for step in range(round(seconds / PERIOD)):
        ways = rotate_z(np.tile([1.0, 0], (len(BEARINGS), 1)), pose[2] + BEARINGS + 1e-9)
        ranges = ((half_side * np.sign(ways) - pose[:2]) / ways).min(1)
        if scan:
            near = np.where(ranges < 1.5, ranges, np.inf)
            navigator.obstacles = scan_points(near, BEARINGS[0], np.radians(2))
        navigator.pose, depth = pose.copy(), view(boxes, pose) * rng.normal(1, 0.005, (64, 64))
        speed, turn = navigator.step(step * PERIOD, None, depth.astype(np.float32), LENS)
        stopped = speed > 0 and ranges[np.abs(BEARINGS) < 1].min() < 0.5
        navigator.guard, speed = ("stop:drop:ahead", 0) if stopped else ("", speed)
        pose += PERIOD * np.array([speed * np.cos(pose[2]), speed * np.sin(pose[2]), turn])
        trail.append(pose[:2].copy())
        if not navigator.mission.moving:
            break
    return np.array(trail)


def walked(trail):
    return np.linalg.norm(np.diff(trail, axis=0), axis=1).sum()


def test_a_ledge_is_shown_to_the_agent_as_a_wall_would_look():
    ledge = view([[-9, -9, -1, 1.2, 9, 0], [-30, -30, -2, 30, 30, -1]])
    posts = np.column_stack([np.full(61, 1.2), np.linspace(-3, 3, 61)])
    wall = view([FLOOR, [1.2, -9, 0, 2, 9, 2]])
    np.testing.assert_allclose(with_barriers(ledge, LENS, Mount(), posts), wall, rtol=0.02)
    np.testing.assert_array_equal(with_barriers(ledge, LENS, Mount(), -posts), shrunk(ledge))


@pytest.mark.parametrize("scan", [True, False])
def test_it_turns_away_from_ledges_and_goes_on_exploring(scan):
    boxes = [[-2, -2, -1, 2, 2, 0], [-30, -30, -2, 30, 30, -1]]
    trail = roam(navigator(), boxes, 80, half_side=2, scan=scan)
    assert walked(trail[len(trail) // 2 :]) > 4


def test_a_turn_on_the_spot_moves_it_away_from_a_ledge_and_nothing_else_does():
    own, along = navigator(), np.linspace(-1, 1, 21)
    on_the_left = np.column_stack([along, np.full(21, 0.3)])
    own.obstacles = on_the_left
    forward, turn, leftward = own.whole_command(0.0, 0.8)
    assert (forward, turn) == pytest.approx((0, 0.8)) and -0.15 <= leftward < -0.08
    assert (own.whole_command(0.4, 0.8), own.whole_command(0, 0)) == ((0.4, 0.8, 0), (0, 0, 0))
    own.obstacles = on_the_left[:, ::-1]
    assert own.whole_command(0.0, 0.8)[0] < -0.08
    for harmless in (2 * on_the_left, np.vstack([on_the_left, -on_the_left])):
        own.obstacles = harmless
        assert own.whole_command(0.0, 0.8) == pytest.approx((0, 0.8, 0))


def test_it_explores_within_its_radius_and_then_comes_home():
    own = navigator(radius=2.5, seconds=50)
    distances = np.linalg.norm(trail := roam(own, [FLOOR], 150), axis=1)
    assert 1.8 < distances[:250].max() <= 2.5
    assert walked(trail[:250]) > 8
    assert (own.mission.status, distances[-1] < 0.5) == ("home", True)


@pytest.mark.parametrize("goal", [(4, 0), (-3, 1), (0.5, -0.6), (2, 9)])
def test_it_reaches_a_goal_in_the_open(goal):
    (own := navigator(explore=False)).go_to(np.array(goal, float))
    assert math.dist(roam(own, [FLOOR], 90)[-1], goal) < 0.5
    assert own.mission.status == "arrived"


def test_it_gives_up_a_goal_beyond_a_ledge():
    (own := navigator(patience=15)).go_to(np.array([5.0, 0]))
    assert np.abs(roam(own, [FLOOR], 90, half_side=2)).max() < 2
    assert "no nearer for 15 s" in own.mission.status
    assert own.step(99, None, view([FLOOR]), LENS) == (0, 0)


def test_no_time_passes_before_the_robot_walks():
    own = navigator(seconds=1)
    own.walking = False
    assert walked(roam(own, [FLOOR], 5)) == 0
    assert (own.mission.status, own.mission.home) == ("exploring", None)


def test_the_way_home_retraces_the_way_out_without_its_loops():
    corners = np.array([(0, 0), (4, 0), (8, 0), (8, 3), (6, 3), (6, 0), (4, 0), (4, 2), (0, 2)])
    mission = Mission(Orders(seconds=1))
    for place in np.linspace(corners[:-1], corners[1:], 40, axis=1).reshape(-1, 2):
        mission.update(place, 0.0)
    way = []
    while mission.moving and len(way) < 500:
        towards = mission.update(place, 1.0) - place
        way.append(place := place + 0.1 * towards / np.hypot(*towards))
    assert mission.status == "home"
    assert 3 < np.array(way)[:, 0].max() < 4.5  # Round the corner, and not round the loop.


def test_by_default_it_explores_within_a_radius_and_comes_home():
    mission = Mission(Orders())
    assert mission.needs_odometry
    assert mission.orders.radius > 0
    for _ in range(130):
        mission.update(np.zeros(2), 1.0)
    assert mission.status == "home"
