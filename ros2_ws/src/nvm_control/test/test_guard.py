"""The guard on drawn near maps, with a robot that follows its command late."""

import numpy as np
import pytest
from drawn_maps import drawn_patch, void
from hypothesis import given, settings
from hypothesis import strategies as st

from nvm_control.guard.envelope import Envelope
from nvm_control.guard.guard import Guard
from nvm_control.guard.verdict import Action, Hazard, Side, Verdict, explain
from nvm_control.robot.spec import A1, robot_named
from nvm_perception.errors import InputError
from nvm_perception.mapping.patch import SIDE

STEP, ENVELOPE = 0.02, Envelope(step=0.25, gap=0.35, rise=0.19, tread=0.26, slope_degrees=20)
FEET = np.array([0.18 + 0.13j, 0.18 - 0.13j, -0.18 + 0.13j, -0.18 - 0.13j])
HEAD = np.array([0.27 + 0.05j, 0.27 - 0.05j])
AHEAD, BACK, LEFT, TURN = (0.4, 0, 0), (-0.3, 0, 0), (0, 0, 0.3), (0, 1, 0)


class GuardedRobot:
    def __init__(self, yaw=0.0, place=0j, robot=A1, envelope=ENVELOPE, sideways=0.3, **drawn):
        self.guard = Guard(1, robot, envelope, robot.stand_pose, sideways)
        self.place, self.yaw = place, yaw
        self.ramped, self.velocity, self.trail, self.verdicts = np.zeros(3), np.zeros(3), [], []
        self.draw(**drawn)

    def draw(self, **drawn):
        self.guard.surroundings.update(0, drawn_patch(middle=0.6 + 0j, **drawn))
        return self

    def walk(self, command, seconds):
        for _ in range(round(seconds / STEP)):
            pose = np.array([[self.place.real, self.place.imag, self.yaw]])
            self.allowed = self.guard.trim(np.array([command], float), pose, None, None)[0]
            ramp = STEP * np.array([1.5, 4, 1.5])
            self.ramped += (self.allowed - self.ramped).clip(-ramp, ramp)
            self.velocity += STEP / 0.15 * (self.ramped - self.velocity)
            self.place += STEP * complex(*self.velocity[::2]) * np.exp(1j * self.yaw)
            self.yaw += STEP * self.velocity[1]
            self.trail.append((self.place, self.yaw))
            self.verdicts.append(self.guard.verdict())
        return self

    def swept(self, parts):
        places, yaws = np.transpose(self.trail)
        return places[:, None] + parts * np.exp(1j * yaws)[:, None]


def beyond(x):
    return lambda places: places.real > x


def hazard(name, inside):
    unseen = {"ground": lambda places: np.where(inside(places), np.nan, 0)}
    return {"drop": {"ground": void(inside)}, "wall": {"solid": inside}, "unknown": unseen}[name]


@pytest.mark.parametrize(("degrees", "speed"), [(0, 1.0), (30, 0.4), (-45, 1.0)])
@pytest.mark.parametrize(
    ("name", "parts", "spare"),
    [("drop", FEET, 0.15), ("unknown", FEET, 0.04), ("wall", HEAD, 0.04)],
)
def test_it_slows_and_then_stops_short(name, parts, spare, degrees, speed):
    walker = GuardedRobot(np.radians(degrees), **hazard(name, beyond(1.3))).walk((speed, 0, 0), 5)
    assert spare < 1.3 - walker.swept(parts).real.max() < 0.35
    said = list(dict.fromkeys(filter(None, walker.verdicts)))
    assert said == [f"slow:{name}:ahead", f"stop:{name}:ahead"]


def test_a_long_way_back_stops_short_of_a_drop_though_the_odometry_misses_a_fifth_of_it():
    walker = GuardedRobot(np.pi, -0.6 + 0j, **hazard("drop", beyond(2.0))).walk(BACK, 10)
    truly = -0.6 + (walker.place.real + 0.6) / 0.8
    assert 0.15 < 2.0 - (truly + FEET.real.max()) < 0.5


@pytest.mark.parametrize("name", ["drop", "wall", "unknown"])
@pytest.mark.parametrize(
    ("command", "yaw", "side"), [(BACK, np.pi, "behind"), (LEFT, -np.pi / 2, "left")]
)
def test_it_refuses_the_same_behind_and_beside(name, command, yaw, side):
    walker = GuardedRobot(yaw, **hazard(name, beyond(1))).walk(command, 4)
    assert 0.45 < walker.swept(FEET).real.max() < 0.95
    assert walker.verdicts[-1] == f"stop:{name}:{side}"
    assert side in explain(walker.verdicts[-1])
    assert ("Turn it to look" in explain(walker.verdicts[-1])) == (name == "unknown")


def test_with_no_map_it_may_only_turn():
    guard = Guard(1, A1, ENVELOPE, A1.stand_pose)
    trimmed = guard.trim(np.array([[0.4, 0.5, -0.1]]), np.zeros((1, 3)), None, None)
    assert trimmed.tolist() == [[0, 0.5, 0]]
    assert guard.ruling() == Verdict(Action.STOP, Hazard.UNKNOWN, Side.AHEAD)
    assert Verdict.parse(guard.verdict()) == guard.ruling()


def test_a_fast_turn_towards_a_ledge_alongside_is_caught():
    walker = GuardedRobot(place=-0.9 + 0j, ground=void(lambda places: places.imag > 0.5))
    assert not any(walker.walk((1, 0, 0), 1.2).verdicts)
    assert walker.walk((1, 1, 0), 3).swept(FEET).imag.max() < 0.42


@pytest.mark.parametrize("name", ["drop", "wall"])
def test_a_stopped_robot_may_back_away_or_turn_and_leave(name):
    walker = GuardedRobot(**hazard(name, beyond(1))).walk(AHEAD, 3)
    np.testing.assert_array_equal(walker.walk(BACK, STEP).allowed, BACK)
    stopped_at = walker.walk(TURN, 3.3).place.real
    assert walker.yaw > 2.5
    assert walker.walk(AHEAD, 1.5).place.real < stopped_at - 0.2


def stairs(rise, tread, steps=9):
    return lambda places: (
        rise * np.ceil(((places * np.exp(0.3j)).real - 0.8) / tread).clip(0, steps)
    )


def slope(degrees):
    return lambda places: np.tan(np.radians(degrees)) * (places.real - 0.7).clip(0)


def gap(width):
    return void(lambda places: abs(places.real - 0.8 - width / 2) < width / 2)


WAYS = {
    "a step": (stairs(0.25, 0.26, 1), stairs(0.32, 0.26, 1)),
    "a step down": (stairs(-0.25, 0.26, 1), stairs(-0.32, 0.26, 1)),
    "a rise": (stairs(0.19, 0.26), stairs(0.22, 0.3)),
    "a rise down": (stairs(-0.19, 0.26), stairs(-0.22, 0.3)),
    "a tread": (stairs(0.18, 0.26), stairs(0.18, 0.17)),
    "a slope": (slope(20), slope(29)),
    "a gap": (gap(0.32), gap(0.42)),
}


@pytest.mark.parametrize("name", WAYS)
def test_it_crosses_what_the_envelope_holds_and_no_more(name):
    within, past = (GuardedRobot(ground=ground).walk(AHEAD, 3) for ground in WAYS[name])
    assert not any(within.verdicts)
    assert past.place.real < 0.65 and past.verdicts[-1].startswith("stop")


def test_a_better_policy_may_climb_more():
    walker = GuardedRobot(envelope=Envelope(0.25, 0.35, 0.22, 0.22, 25), ground=stairs(0.22, 0.24))
    assert not any(walker.walk(AHEAD, 3).verdicts)


def test_an_envelope_is_checked_and_older_policies_get_a_modest_one():
    assert Envelope.of({"step": 0.28, "gap": 0.36}) == ENVELOPE
    assert Envelope.of(None).rise < ENVELOPE.rise
    with pytest.raises(InputError, match="rise must be from 0 to 1"):
        Envelope(0.25, 0.35, 19, 0.26, 20)


@pytest.mark.parametrize(("robot", "passes"), [("a1", True), ("go2", False)])
def test_what_it_passes_under_is_its_own_height(robot, passes):
    walker = GuardedRobot(robot=robot_named(robot), solid=beyond(1), span=(0.44, 0.47))
    assert (walker.walk(AHEAD, 3).place.real > 1) == passes


def test_a_low_shelf_is_no_step():
    shelf = {"solid": lambda places: abs(places.real - 1) < 0.04, "span": (0.245, 0.27)}
    walker = GuardedRobot(ground=lambda places: 0.27 * (places.real > 1), **shelf)
    assert walker.walk(AHEAD, 3).verdicts[-1] == "stop:wall:ahead"


@pytest.mark.parametrize("smear", [0.04, 0.07])
def test_a_rail_is_no_step_even_where_its_top_shows(smear):
    walker = GuardedRobot(ground=lambda places: 0.2 * (abs(places.real - 1) < smear))
    assert walker.walk(AHEAD, 3).verdicts[-1] == "stop:wall:ahead"


@pytest.mark.parametrize("beside", [0.0, 0.6])
def test_it_keeps_far_from_what_moves_and_goes_on_when_that_has_left(beside):
    def legs(places):
        return abs(places - complex(1.5, beside)) < 0.08

    walker = GuardedRobot(solid=legs, moving=True).walk((1, 0, 0), 3)
    assert walker.verdicts[-1] == "stop:mover:ahead" and walker.swept(HEAD).real.max() < 1.1
    assert walker.walk(BACK, STEP).allowed[0] < 0
    assert walker.draw().walk(AHEAD, 3).place.real > 1.4


def test_it_may_step_aside_from_somebody_who_faces_it_and_not_towards_them():
    def legs(beside):
        return lambda at: (
            np.minimum(*(abs(at - complex(0.55, beside + y)) for y in (-0.08, 0.08))) < 0.06
        )

    assert GuardedRobot(solid=legs(0), moving=True).walk(LEFT, STEP).allowed[2] > 0.25
    assert GuardedRobot(solid=legs(0.4), moving=True).walk(LEFT, STEP).allowed[2] == 0


def test_it_does_not_sidestep_round_the_trail_of_what_moves():
    def legs(places):
        return (abs(places.real - 0.6) < 0.06) & (places.imag > 0) & (places.imag < 0.6)

    walker = GuardedRobot(solid=legs, moving=np.indices((SIDE, SIDE))[1] > SIDE // 2 + 10)
    assert not walker.walk(AHEAD, 2).place and walker.verdicts[-1] == "stop:mover:ahead"
    assert walker.draw(solid=legs).walk(AHEAD, 2).place.imag < -0.1


GROUNDS = {
    "floor": (lambda x, y: 0 * x, False),
    "stairs": (lambda x, y: 0.18 * np.round((x + y) / 0.4), False),
    "a gap farther on": (lambda x, y: -0.2 * (abs(x - 0.6) < 0.15), False),
    "a gap underneath": (lambda x, y: -0.2 * (abs(x + 0.3 * y) < 0.15), True),
    "stones": (lambda x, y: np.where((x % 0.35 < 0.06) | (y % 0.3 < 0.06), -np.inf, 0), True),
}


@pytest.mark.parametrize("name", GROUNDS)
def test_among_gaps_it_steers_as_it_walks_and_does_not_turn_on_the_spot(name):
    ground, has_gaps = GROUNDS[name]
    for command, among_gaps in [((0.4, 0.5, 0), 0.5), ((0.3, -1, 0), -0.45), (TURN, 0)]:
        walker = GuardedRobot(ground=lambda places: ground(places.real, places.imag))
        turn = walker.walk(command, STEP).allowed[1]
        assert turn == pytest.approx(among_gaps if has_gaps else command[1])
    assert walker.verdicts[-1] == "hold:gap:left" * has_gaps


def test_a_flickering_map_and_a_tapped_stick_win_no_ground():
    walker = GuardedRobot(ground=void(beyond(1))).walk(AHEAD, 3)
    stopped_at = walker.place
    for command in [AHEAD, AHEAD, (0, 0, 0)] * 4:
        walker.draw(ground=void(beyond(1))).walk(command, 0.1).draw().walk(command, 0.2)
    assert abs(walker.place - stopped_at) < 0.005
    assert walker.walk(AHEAD, 2).place.real > stopped_at.real + 0.4  # It is really clear now.


@pytest.mark.parametrize(("travel", "yaw"), [(AHEAD, 0), (BACK, np.pi), (LEFT, -np.pi / 2)])
def test_at_a_drop_steering_ends_with_the_travel_and_a_turn_does_not(travel, yaw):
    walker = GuardedRobot(yaw, ground=void(beyond(1))).walk(travel, 4)
    assert not walker.walk(np.add(travel, (0.02, 0.1, 0.02)), STEP).allowed.any()
    assert walker.walk(np.add(travel, (0, 0.6, 0)), STEP).allowed[1] > 0


def test_a_narrow_corridor_is_walked_but_the_head_is_not_swung_into_its_wall():
    def walls(places):
        return abs(places.imag) > 0.35

    walker = GuardedRobot(place=0.1j, sideways=0, solid=walls, **hazard("unknown", walls)).walk(
        AHEAD, 1
    )
    assert not any(walker.walk(BACK, 1).verdicts)
    assert walker.walk(TURN, 3).verdicts[-1] == "hold:wall:left"
    assert walker.swept(HEAD).imag.max() < 0.35
    assert walker.walk((0, -1, 0), STEP).allowed[1] < 0


def test_a_sidestep_that_is_refused_excuses_no_wall_behind():
    """It stands aslant, so that a step back and to the left would lead along that wall."""
    post = (0.2 + 0.28j) * np.exp(-0.7j)

    def backs_at(command):
        walker = GuardedRobot(-0.7, solid=lambda at: (at.real < -0.56) | (abs(at - post) < 0.05))
        assert walker.walk((0, 0, 0.3), 0.1).verdicts[-1] == "stop:wall:left"
        return -walker.walk(command, STEP).allowed[0]

    assert backs_at((-0.3, 0, 0.3)) == backs_at(BACK) < 0.2


@pytest.mark.parametrize(("turn", "sidesteps"), [(0, True), (-0.4, True), (0.4, False)])
def test_it_adds_no_sidestep_to_the_inside_of_a_turn(turn, sidesteps):
    walker = GuardedRobot(solid=lambda places: abs(places - (0.6 - 0.15j)) < 0.08)
    assert (walker.walk((0.4, turn, 0), 2 * STEP).allowed[2] > 0) == sidesteps


def test_steering_towards_a_corner_does_not_cancel_the_sidestep_round_it():
    walker = GuardedRobot(solid=lambda places: (places.real > 0.55) & (places.imag < -0.15))
    assert walker.walk((0.4, 0, -0.15), 2 * STEP).allowed[2] == pytest.approx(0.25)
    assert walker.walk((0.4, 0, -0.3), 2 * STEP).allowed[2] <= 0


@pytest.mark.parametrize(("half_length", "refused"), [(0.02, False), (0.1, True)])
def test_one_cell_of_raised_ground_is_a_speck_and_a_row_of_them_a_rail(half_length, refused):
    def ground(places):
        return 0.25 * ((abs(places.real - 0.82) < 0.02) & (abs(places.imag - 0.02) < half_length))

    walker = GuardedRobot(ground=ground)
    assert any(walker.walk(AHEAD, 2).verdicts) == refused


@pytest.mark.parametrize("beside", [-0.2, 0.02, 0.15])
def test_it_sidesteps_round_a_post_with_room_for_its_feet_and_not_along_a_wall(beside):
    post = complex(1, beside)
    walker = GuardedRobot(solid=lambda places: abs(places - post) < 0.05)
    assert walker.walk(AHEAD, 6).place.real > 1.5
    assert abs(walker.swept(0) - post).min() > 0.29
    walker = GuardedRobot(0.5, solid=beyond(1))
    assert walker.walk(AHEAD, 5).verdicts[-1] == "stop:wall:ahead" and walker.place.imag < 0.5


@pytest.mark.parametrize("name", ["drop", "wall", "unknown"])
def test_drifting_towards_a_hazard_alongside_it_is_moved_away_and_goes_on(name):
    walker = GuardedRobot(0.25, -0.6 + 0j, **hazard(name, lambda places: places.imag > 0.45))
    assert walker.walk(AHEAD, 5).place.real > 1.1
    assert walker.swept(FEET).imag.max() < 0.43


@pytest.mark.parametrize("door", [-0.45, 0.3])
def test_it_finds_a_door_that_is_off_its_line(door):
    def wall(places):
        return (abs(places.real - 1) < 0.06) & (abs(places.imag - door) > 0.35)

    walker = GuardedRobot(solid=wall).walk(AHEAD, 7)
    assert walker.place.real > 1.5 and not wall(walker.swept(np.r_[FEET, HEAD])).any()


def test_it_takes_the_longer_way_round_a_pillar_when_a_wall_shuts_the_shorter():
    def solid(places):
        return (abs(places - (1 - 0.1j)) < 0.15) | (places.imag > 0.35)

    walker = GuardedRobot(solid=solid).walk(AHEAD, 7)
    assert walker.place.real > 1.5 and walker.place.imag < -0.4


def test_a_policy_that_cannot_sidestep_is_left_room_for_its_own_late_dodge():
    def pillar(places):
        return (abs(places.real - 1.35) < 0.15) & (abs(places.imag - 0.22) < 0.15)

    assert 0.85 < GuardedRobot(sideways=0, solid=pillar).walk(AHEAD, 4).place.real < 1.0


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_it_only_ever_trims_and_treats_each_robot_and_each_side_alike(seed):
    rng, count = np.random.default_rng(seed), 6
    cells = np.kron(
        rng.integers(5, size=(count, 24, 24)) * (rng.random((count, 24, 24)) < 0.1), np.ones((4, 4))
    )
    command, pose = rng.uniform(-1, 1, (count, 3)), rng.uniform(-0.2, 0.2, (count, 3))

    def trim(rows, flip=1):
        guard, signs = Guard(len(rows), A1, ENVELOPE, A1.stand_pose), (1, flip, flip)
        guard.surroundings.hazards[:] = cells[rows, :, ::flip]
        guard.surroundings.corners[:] = -1.92 - 1.92j
        return guard.trim(command[rows] * signs, pose[rows] * signs, None, None) * signs

    trimmed = trim(np.arange(count))
    assert ((trimmed / command >= 0) & (trimmed / command <= 1)).all()
    np.testing.assert_allclose(trim([4]), trimmed[[4]])
    np.testing.assert_allclose(trim(np.arange(count), -1), trimmed, atol=1e-3)


def test_switched_off_it_passes_everything():
    walker = GuardedRobot(ground=void(beyond(0.6)))
    walker.guard.enabled = False
    assert walker.walk(AHEAD, 2).place.real > 0.6
    assert not any(walker.verdicts)


@pytest.mark.parametrize(("name", "found"), [("drop", 1), ("wall", 1), ("unknown", np.nan)])
def test_the_scan_gives_the_range_on_each_bearing(name, found):
    walker = GuardedRobot(**hazard(name, lambda places: places.imag > 0.6))
    ranges = walker.guard.surroundings.scan(
        0, np.array([0.6, 0, np.pi]), np.radians([-90, -45, 0, 90])
    )
    np.testing.assert_allclose(ranges, [0.6 * found, 0.85 * found, np.inf, np.inf], atol=0.04)
