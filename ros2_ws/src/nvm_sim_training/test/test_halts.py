"""Trouble in the computer while robots cross a row of gaps: in lockstep, seeded, with no rerun."""

import numpy as np
import pytest
from lockstep import Batch

from nvm_control.safety.modes import Mode
from nvm_sim_training.terrain.builders import block, course_of

pytestmark = pytest.mark.slow

# Any halt among gaps can put a foot into one. A response that fails half the time would meet this
# bound for one seed in a hundred.
COUNT, MOST_FALLS = 16, 3
GAP, PITCH = 0.15, 0.75  # m


@pytest.fixture
def batch():
    """At 0.4 m/s, with the first gap anywhere from under the front feet to a stride ahead."""
    courses = []
    for first in np.linspace(0.6, 0.9, COUNT):
        starts = [-2, *(first + GAP + PITCH * np.arange(3))]
        banks = [block((x, first + PITCH * n), (-3, 3), (-1, 0)) for n, x in enumerate(starts)]
        courses.append(course_of("gaps", banks, finish_x=2.5))
    batch = Batch(courses, speed=0.4)
    batch.run(1.5)
    return batch


def assert_they_walk_on(batch):
    start = batch.x
    batch.run(1.2)
    walking = batch.robots.in_mode(Mode.WALK) & (batch.x > start + 0.15)
    assert (walking | batch.fell).all(), batch.story()
    assert batch.fell.sum() <= MOST_FALLS, batch.story()


def assert_they_are_halted(batch, cause):
    start = batch.x
    batch.until_halted(8)
    named = np.array([cause in supervisor.halted for supervisor in batch.supervisors])
    assert ((named & (batch.x < start + 0.6)) | batch.fell).all(), batch.story()
    assert batch.fell.sum() <= MOST_FALLS, batch.story()


@pytest.mark.parametrize("request_name", ["stand", None])
def test_a_stop_at_the_brink_of_a_wide_gap_waits_for_the_front_feet_to_cross(request_name):
    """By a request, or with the stick let go. Braking at once, one in three falls in."""
    edges = np.linspace(0.84, 0.94, COUNT)
    banks = [((-2, edge), (edge + 0.3, 9)) for edge in edges]
    courses = [
        course_of("gap", [block(x, (-3, 3), (-1, 0)) for x in xs], finish_x=5) for xs in banks
    ]
    batch, asked_at = Batch(courses, speed=np.full(COUNT, 0.5)), np.full(COUNT, np.nan)
    for _ in range(250):
        due = np.isnan(asked_at) & (batch.x > edges - 0.19)
        asked_at[due] = batch.x[due]
        if request_name:
            batch.robots.request(request_name, np.flatnonzero(due))
        else:
            batch.speed[due] = 0
        batch.run(0.02)
    assert batch.fell.sum() <= 2, batch.story()
    assert (batch.x - asked_at)[~batch.fell].max() < 0.65, batch.story()


def test_a_step_of_the_clock_and_a_stall_of_100_ms_are_walked_through(batch):
    batch.robots.clock_offset -= 0.1
    batch.robots.cameras.shift_stamps(-0.1)
    batch.run(0.5)
    batch.robots.hung = True
    batch.run(0.1)
    batch.robots.hung = False
    assert_they_walk_on(batch)


def test_late_targets_halt_them(batch):
    batch.robots.lag_steps = 4
    assert_they_are_halted(batch, "too slow")


def test_a_lost_memory_halts_them(batch):
    for act in (batch.robots.kill, batch.robots.restart):
        act("nvm_inference")
        act("depth_buffer")
    assert_they_are_halted(batch, "memory is lost")


@pytest.mark.parametrize(
    ("node", "cause"),
    [("policy", "have stopped"), ("nvm_inference", "no depth"), ("depth_buffer", "no depth")],
)
def test_after_a_node_was_down_they_stand_until_they_are_asked(batch, node, cause):
    batch.robots.kill(node)
    batch.dark = True
    assert_they_are_halted(batch, cause)
    batch.robots.restart(node)
    batch.dark = False
    batch.run(0.4)
    assert (batch.is_halted | batch.fell).all()
    batch.robots.request("walk", batch.everyone)
    assert_they_walk_on(batch)
