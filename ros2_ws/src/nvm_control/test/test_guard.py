"""The guard on drawn maps, with a robot that follows its command late and sees late."""

from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvm_control.guard.gaps import HeightMap
from nvm_control.guard.guard import Guard, explain
from nvm_control.guard.hazards import DROP, WALL, HazardMaps
from nvm_control.robot.spec import A1
from nvm_perception.camera import Mount

MAPS, STEP, PADDING = HazardMaps(offset=7), 0.02, np.ones(7)
RAYS = MAPS.centres()[..., None] * np.linspace(0, 1, 40)
FEET = np.array([0.18 + 0.13j, 0.18 - 0.13j, -0.18 + 0.13j, -0.18 - 0.13j])
HEAD = np.array([0.27 + 0.05j, 0.27 - 0.05j])
AHEAD, BACK, LEFT, TURN = (0.4, 0, 0), (-0.3, 0, 0), (0, 0, 0.3), (0, 1, 0)


def drawn(kind, inside, place=0j, yaw=0.0):
    """The latent of a trunk at this place. `inside` says which places x + iy are a hazard."""
    maps = np.zeros((2, *MAPS.shape))
    maps[kind] = inside(place + RAYS * np.exp(1j * yaw)).any(-1)
    return np.concatenate([PADDING, maps.ravel()])[None]


class GuardedRobot:
    def __init__(self, kind, inside, yaw=0.0, place=0j):
        self.guard, self.kind, self.inside = Guard(1, MAPS, A1), kind, inside
        self.place, self.yaw, self.steps, self.blind = place, yaw, 0, lambda: False
        self.ramped, self.velocity, self.trail, self.verdicts = np.zeros(3), np.zeros(3), [], []
        self.past = deque([(place, yaw)] * 8, 8)

    def walk(self, command, seconds):
        for _ in range(round(seconds / STEP)):
            if self.steps % 5 == 0:
                self.seen = self.past[0]
                self.latent = drawn(self.kind, self.inside, *self.seen) * (not self.blind())
            moved = (self.place - self.seen[0]) * np.exp(-1j * self.seen[1])
            moved = np.array([[moved.real, moved.imag, self.yaw - self.seen[1]]])
            pose = np.array([[self.place.real, self.place.imag, self.yaw]])
            self.allowed = self.guard.trim(np.array([command], float), self.latent, moved, pose)[0]
            ramp = STEP * np.array([1.5, 4, 1.5])
            self.ramped += (self.allowed - self.ramped).clip(-ramp, ramp)
            self.velocity += STEP / 0.15 * (self.ramped - self.velocity)
            self.place += STEP * complex(*self.velocity[::2]) * np.exp(1j * self.yaw)
            self.yaw, self.steps = self.yaw + STEP * self.velocity[1], self.steps + 1
            self.past.append((self.place, self.yaw))
            self.trail.append(self.past[-1])
            self.verdicts.append(self.guard.verdict())
        return self

    def swept(self, parts):
        places, yaws = np.transpose(self.trail)
        return places[:, None] + parts * np.exp(1j * yaws)[:, None]


def beyond(x):
    return lambda places: places.real > x


@pytest.mark.parametrize("speed", [0.4, 1.0])
@pytest.mark.parametrize("degrees", [0, 30, -60])
@pytest.mark.parametrize(("kind", "parts", "spare"), [(DROP, FEET, 0.12), (WALL, HEAD, 0.04)])
def test_it_slows_and_then_stops_short(kind, parts, spare, degrees, speed):
    walker = GuardedRobot(kind, beyond(1.5), np.radians(degrees)).walk((speed, 0, 0), 8)
    assert spare < 1.5 - walker.swept(parts).real.max() < 0.35
    name = ("drop", "wall")[kind]
    assert list(dict.fromkeys(filter(None, walker.verdicts))) == [
        f"slow:{name}:ahead",
        f"stop:{name}:ahead",
    ]
    assert walker.guard.stopped[0]


@pytest.mark.parametrize(
    ("command", "yaw", "side"), [(BACK, np.pi, "behind"), (LEFT, -np.pi / 2, "left")]
)
def test_it_refuses_a_remembered_drop_behind_or_beside(command, yaw, side):
    walker = GuardedRobot(DROP, beyond(1), yaw).walk(command, 5)
    assert walker.swept(FEET).real.max() < 0.88
    assert walker.verdicts[-1] == f"stop:drop:{side}"
    assert side in explain(walker.verdicts[-1])


def test_a_fast_turn_towards_a_ledge_alongside_is_caught():
    walker = GuardedRobot(DROP, lambda places: places.imag > 0.5).walk((1, 0, 0), 1.5)
    assert not any(walker.verdicts)
    assert walker.walk((1, 1, 0), 3).swept(FEET).imag.max() < 0.42


@pytest.mark.parametrize("kind", [DROP, WALL])
def test_a_stopped_robot_may_back_away_or_turn_and_leave(kind):
    walker = GuardedRobot(kind, beyond(1)).walk(AHEAD, 4)
    np.testing.assert_array_equal(walker.walk(BACK, STEP).allowed, BACK)
    stopped_at = walker.walk(TURN, np.pi).place.real
    assert walker.yaw > 2.8
    assert walker.walk(AHEAD, 1).place.real < stopped_at - 0.2


GROUNDS = {
    "floor": (lambda x, y: 0 * x, False),
    "stairs": (lambda x, y: 0.18 * np.round((x + y) / 0.4), False),
    "two kerbs": (lambda x, y: 0.15 * (abs(abs(x) - 0.2) < 0.05), False),
    "a gap farther on": (lambda x, y: -0.2 * (abs(x - 0.6) < 0.15), False),
    "a gap underneath": (lambda x, y: -0.2 * (abs(x + 0.3 * y) < 0.15), True),
    "stones": (lambda x, y: -0.2 * ((x % 0.35 < 0.06) | (y % 0.3 < 0.06)), True),
}


@pytest.mark.parametrize("name", GROUNDS)
def test_among_gaps_it_steers_as_it_walks_and_does_not_turn_on_the_spot(name):
    (ground, has_gaps), guard, still = GROUNDS[name], Guard(1, MAPS, A1), np.zeros((1, 3))
    floor = drawn(DROP, beyond(9))
    guard.heights = HeightMap(floor.size, -0.6, 0.025, (72, 48), 0.125)
    heights = ground(*(0.025 * (np.indices((72, 48)) + 0.5) - 0.6))
    latent = np.hstack([floor, heights.reshape(1, -1) / 0.125])
    for command, among_gaps in [((0.4, 0.5, 0), 0.5), ((0.2, -1, 0), -0.3), (TURN, 0)]:
        turn = guard.trim(np.array([command], float), latent, still, still)[0, 1]
        assert turn == pytest.approx(among_gaps if has_gaps else command[1])
    assert guard.verdict() == "hold:gap:left" * has_gaps


def test_a_turn_that_began_on_whole_ground_goes_on_until_the_robot_has_moved():
    guard, floor, still = Guard(1, MAPS, A1), drawn(DROP, beyond(9)), np.zeros((1, 3))
    guard.heights = HeightMap(floor.size, -0.6, 0.025, (72, 48), 0.125)
    heights = GROUNDS["stones"][0](*(0.025 * (np.indices((72, 48)) + 0.5) - 0.6)).reshape(1, -1)

    def turn(heights, x=0.0):
        latent, pose = np.hstack([floor, heights / 0.125]), np.array([[x, 0, 0]])
        return guard.trim(np.array([TURN], float), latent, still, pose)[0, 1]

    assert all(turn(0 * heights) == 1 for _ in range(40))
    assert turn(heights) == 1
    assert turn(heights, 0.2) == 0


def test_a_flickering_map_and_a_tapped_stick_win_no_ground():
    walker, rng = GuardedRobot(DROP, beyond(1)).walk(AHEAD, 4), np.random.default_rng(0)
    stopped_at, walker.blind = walker.place, lambda: rng.random() < 0.5
    for command in [AHEAD, (0, 0, 0)] * 10:
        walker.walk(command, 0.6)
    assert abs(walker.place - stopped_at) < 0.005
    walker.blind = lambda: True  # The way is really clear now.
    assert walker.walk(AHEAD, 3).place.real > stopped_at.real + 0.4


def test_a_drop_that_only_seems_to_recede_wins_no_ground():
    walker = GuardedRobot(DROP, beyond(1)).walk(AHEAD, 4)
    stopped_at, walker.inside = walker.place, beyond(1.2)
    assert abs(walker.walk(AHEAD, 3).place - stopped_at) < 0.005


@pytest.mark.parametrize(("pitch", "stops"), [(0, True), (30, False)])
def test_with_a_level_camera_a_doubtful_drop_is_refused(pitch, stops):
    guard = Guard(1, MAPS, A1)
    guard.allow_for(Mount(rpy_degrees=(0, pitch, 0)))
    guard.trim(np.array([AHEAD], float), 0.3 * drawn(DROP, beyond(0.3)), *np.zeros((2, 1, 3)))
    assert guard.stopped[0] == stops


def test_with_a_level_camera_a_near_drop_that_fades_from_the_map_still_stops_it():
    walker = GuardedRobot(DROP, beyond(1.5))
    walker.guard.allow_for(Mount(rpy_degrees=(0, 0, 0)))
    walker.blind = lambda: walker.place.real > 0.9
    assert 0.9 < walker.walk(AHEAD, 10).place.real < 1.1
    assert walker.walk(BACK, 1).allowed[0] < 0


def test_at_a_drop_steering_ends_with_the_travel_and_a_turn_does_not():
    walker = GuardedRobot(DROP, beyond(1.5)).walk(AHEAD, 8)
    assert not walker.walk((0.4, 0.1, 0), STEP).allowed.any()
    assert walker.walk((0.4, 0.6, 0), STEP).allowed[1] > 0


def test_a_way_down_that_shows_itself_only_from_near_is_taken():
    walker = GuardedRobot(DROP, beyond(1.5), np.radians(30))
    walker.blind = lambda: walker.seen[0].real > 1.5 - 0.65
    assert walker.walk(AHEAD, 7).place.real > 1.6
    assert not any(verdict.startswith("stop") for verdict in walker.verdicts)


def test_a_narrow_corridor_is_walked_but_the_head_is_not_swung_into_its_wall():
    walker = GuardedRobot(WALL, lambda places: abs(places.imag) > 0.35, place=0.1j).walk(AHEAD, 1)
    assert not any(walker.walk(BACK, 1).verdicts)
    assert walker.walk(TURN, 3).verdicts[-1] == "hold:wall:left"
    assert walker.swept(HEAD).imag.max() < 0.35
    assert walker.walk((0, -1, 0), STEP).allowed[1] < 0


def test_a_pillar_is_left_to_the_policy_until_the_head_is_about_to_touch():
    def pillar(places):
        return (abs(places.real - 1.35) < 0.15) & (abs(places.imag) < 0.15)

    walker = GuardedRobot(WALL, pillar).walk(AHEAD, 1.6)
    assert walker.place.real > 0.5
    assert not any(walker.verdicts)
    assert walker.walk(AHEAD, 3).swept(HEAD).real.max() < 1.2


def test_a_pillar_before_the_shoulder_leaves_the_policy_room_for_its_late_dodge():
    def pillar(places):
        return (abs(places.real - 1.35) < 0.15) & (abs(places.imag - 0.25) < 0.15)

    assert 0.91 < GuardedRobot(WALL, pillar).walk(AHEAD, 5).place.real < 1.0


@given(st.integers(0, 10_000))
def test_it_only_ever_trims_and_treats_each_robot_and_each_side_alike(seed):
    rng, count = np.random.default_rng(seed), 6
    coarse = rng.random((count, 2, 6, 6)) ** 6
    maps, command = np.kron(coarse, np.ones((4, 4))), rng.uniform(-1, 1, (count, 3))
    moved, pose = rng.uniform(-0.2, 0.2, (2, count, 3))

    def trim(rows, flip=1):
        latents = np.hstack([np.ones((count, 7)), maps[..., ::flip].reshape(count, -1)])
        given = [values[rows] * (1, flip, flip) for values in (command, moved, pose)]
        return Guard(len(rows), MAPS, A1).trim(given[0], latents[rows], *given[1:]) * (
            1,
            flip,
            flip,
        )

    trimmed = trim(np.arange(count))
    assert ((trimmed / command >= 0) & (trimmed / command <= 1)).all()
    np.testing.assert_allclose(trim([4]), trimmed[[4]])
    np.testing.assert_allclose(trim(np.arange(count), -1), trimmed, atol=1e-3)


def test_switched_off_it_passes_everything():
    walker = GuardedRobot(DROP, beyond(0.6))
    walker.guard.enabled = False
    assert walker.walk(AHEAD, 2).place.real > 0.6
    assert not any(walker.verdicts)


@pytest.mark.parametrize("kind", [DROP, WALL])
def test_the_scan_gives_the_range_on_each_bearing(kind):
    latent = drawn(kind, lambda places: places.imag > 0.6)[0]
    ranges = MAPS.scan(latent, np.radians([90, 45, 0, -90, 180]))
    np.testing.assert_allclose(ranges, [0.6, 0.85, np.inf, np.inf, np.inf], atol=0.04)
