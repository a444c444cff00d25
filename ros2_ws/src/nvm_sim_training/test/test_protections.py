"""No protection may cause a fall: whole robots in lockstep, seeded, on stairs and before them."""

import numpy as np
import pytest
from lockstep import Batch

from nvm_control.safety.modes import Mode
from nvm_control.safety.notices import Grade
from nvm_control.safety.supervisor import REMOTE_TIMEOUT
from nvm_sim_training.terrain.builders import block, course_of, moved
from nvm_sim_training.terrain.staircases import Flight

pytestmark = pytest.mark.slow
WIDE = (-3, 3)


def staircases(count, first_riser, steps):
    """Up and down in turn. Returns the courses, and the x of each one's last riser."""
    rng, courses, ends = np.random.default_rng(0), [], []
    for number in range(count):
        rise = rng.uniform(0.15, 0.19) * (-1) ** number
        flight = Flight(steps, rise, rng.uniform(0.26, 0.32), 0.025 * int(rng.integers(2)))
        low = min(flight.height, 0)
        floors = block((-2, 9), WIDE, (low - 1, low)), block((-2, first_riser), WIDE, (low - 1, 0))
        parts = [*floors, moved(flight.build(WIDE, 3.0), first_riser)]
        courses.append(course_of("stairs", parts, finish_x=8))
        ends.append(first_riser + flight.run)
    return courses, np.array(ends)


def heat(batch, over, robots=slice(None)):
    for health in batch.robots.health[robots]:
        health["temperatures"] = np.full(12, batch.physics.robot.max_temperature + over)


def on_stairs(robot, count):
    courses, last_riser = staircases(count, 0.9, 6)
    batch = Batch(courses, robot)
    batch.run(5, lambda: batch.x > 0.9)
    return batch, last_riser


def press_ctrl_c(batch):
    """They halt, and wait on their feet."""
    for supervisor in batch.supervisors:
        supervisor.wind_down(batch.robots.now)
    batch.run(6, lambda: np.array([bool(s.stays_up) for s in batch.supervisors]))
    batch.run(1)
    assert (batch.robots.in_mode(Mode.HALTING) | batch.fell).all(), batch.story()


@pytest.mark.parametrize(("robot", "ctrl_c"), [("a1", True), ("go2", False)])
def test_32_robots_meet_the_protections_on_a_staircase_and_walk_off_it(robot, ctrl_c):
    batch, last_riser = on_stairs(robot, 32)
    robots, supervisors = batch.robots, batch.supervisors
    heat(batch, 10, slice(12))
    for health in robots.health[12:22]:
        health["battery"] = 5
    for health, supervisor in zip(robots.health[22:], supervisors[22:], strict=True):
        health["remote_on"] = False
        supervisor._remote_at -= REMOTE_TIMEOUT  # It died before the stairs.
    batch.run(0.5)
    assert (robots.in_mode(Mode.WALK) | (batch.x > last_riser)).all(), batch.story()
    assert (batch.x < last_riser).sum() > 16, batch.story()
    assert all(supervisor.notice.grade == Grade.REST for supervisor in supervisors)

    if ctrl_c:
        press_ctrl_c(batch)
        for health in robots.health:
            health["remote_on"] = True
        robots.request("walk", batch.everyone)

    def risen():
        """One that tips as it sinks, near the last step, rises again and says so."""
        return robots.in_mode(Mode.STAND) & [bool(s.stays_up) for s in supervisors]

    batch.run(30, lambda: robots.in_mode(Mode.LIMP) | risen())
    assert batch.fell.sum() <= 1, batch.story()  # Any staircase can end so.
    assert risen().sum() <= 1, batch.story()
    assert (robots.in_mode(Mode.LIMP) | batch.fell | risen()).all(), batch.story()
    assert (batch.x > last_riser + 0.2)[~batch.fell].all()


def test_ctrl_c_on_a_staircase_leaves_most_go2s_on_their_feet():
    batch, _ = on_stairs("go2", 16)
    press_ctrl_c(batch)
    assert batch.fell.sum() <= 3, batch.story()


def test_blind_on_a_staircase_it_balances_under_the_policy_until_it_is_asked():
    batch, _ = on_stairs("a1", 6)
    batch.run(0.5)
    batch.dark = True
    batch.until_halted(7)
    batch.dark = False
    batch.run(1)
    upright, start = ~batch.fell, batch.x
    assert upright.sum() >= 5
    assert batch.robots.in_mode(Mode.HALTING)[upright].all(), batch.story()
    batch.robots.request("stand", [first := np.flatnonzero(upright)[0]])
    batch.robots.request("walk", np.flatnonzero(upright)[1:])
    batch.run(1.5)
    assert batch.robots.in_mode(Mode.WALK).sum() == (~batch.fell).sum() - 1, batch.story()
    assert batch.supervisors[first].is_balancing
    assert np.median(batch.x - start) > 0.25


def test_without_its_policy_it_balances_on_a_staircase_and_later_walks_off_it():
    batch, last_riser = on_stairs("a1", 6)
    batch.run(0.5)
    batch.robots.kill("policy")
    batch.until_halted(7)
    batch.run(10)  # Longer than a track of poses lasts.
    assert (upright := ~batch.fell).sum() >= 5, batch.story()
    assert all(s.is_balancing and s.needs_standby for s in np.array(batch.supervisors)[upright])
    batch.robots.restart("policy")
    batch.run(1)
    batch.robots.request("walk", batch.everyone)
    batch.run(8, lambda: batch.x > last_riser)
    assert (batch.x > last_riser).sum() >= 5, batch.story()


def test_a_hot_robot_stops_short_of_stairs_and_gaps_and_may_back_away():
    banks = [block((-2, 1.2), WIDE, (-1, 0)), block((1.4, 9), WIDE, (-1, 0))]
    batch = Batch([*staircases(2, 1.2, 4)[0], course_of("gap", banks, finish_x=8)] * 2, speed=0.8)
    heat(batch, 0)
    batch.run(9)  # One that marked time there would creep on.
    assert [batch.robots.remark(robot) for robot in batch.everyone] == ["stop:uneven:ahead"] * 6
    assert (stopped := batch.x).max() < 1.2 - 0.3
    batch.speed = -0.3
    batch.run(1.5)
    assert (batch.x < stopped - 0.2).all()


def test_a_hot_robot_with_no_height_map_lies_down_past_the_stairs():
    courses, last_riser = staircases(2, 0.9, 5)
    batch = Batch(courses)
    batch.robots.pilot.controller.guard.heights = None
    batch.run(5, lambda: batch.x > 1.1)
    heat(batch, 0)
    batch.until_all(Mode.LIMP, 15)
    assert not batch.fell.any(), batch.story()
    assert (batch.x > last_riser + 0.2).all()
