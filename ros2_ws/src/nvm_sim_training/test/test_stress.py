"""`nvm stress`, and that its mishaps do befall the robots."""

from dataclasses import replace

import numpy as np
import pytest
from programs import error_of, result_of

from nvm_control.policy.policy import Policy
from nvm_perception.geometry import yaw_of
from nvm_sim_training.evaluation.benchmark import Trial, student_start
from nvm_sim_training.evaluation.judge import Judge
from nvm_sim_training.stress import mishaps
from nvm_sim_training.stress.failing_robots import FailingRobots
from nvm_sim_training.stress.rows import ROBOT_ROWS
from nvm_sim_training.terrain.generators import generate

ROBOT = np.array([0])


def play(mishap):
    """One robot on a floor. Returns it, and its modes and poses from the mishap on."""
    rng = np.random.default_rng(0)
    courses = [replace(generate("flat", rng), field_rules=True)]
    world, driver = student_start(Trial(), courses, rng)
    robots, judge = FailingRobots(world, driver, Policy()), Judge(world.physics, courses)
    situation = mishaps.Situation(robots, judge, judge.command())
    modes, poses, script = [], [], mishap(situation)
    for step in range(3000):
        situation.command = judge.command()
        if step >= 75:
            modes.append(robots.supervisors[0].mode.value)
            poses.append(world.physics.pose[0].copy())
            if next(script, "over"):
                break
        robots.step(step, situation.command, ROBOT)
        judge.watch()
    assert judge.running[0], judge.causes
    return robots, list(dict.fromkeys(modes)), np.array(poses)


@pytest.mark.parametrize(
    ("row", "cause"), [("targets 80 ms late", "too slow"), ("memory lost", "memory is lost")]
)
def test_the_robot_halts_with_the_cause(row, cause):
    robots, modes, _ = play(ROBOT_ROWS[row].mishap)
    assert modes == ["walk", "halting", "stand"]
    assert cause in robots.remark(0)


def test_the_stride_goes_on_through_a_stall_and_the_policy_resumes_in_step():
    def stall(situation):
        robots, targets = situation.robots, []
        observer = robots.pilot.controller.observer
        gait = observer.gait_step[0]
        for _ in mishaps.stall(situation, 0.1):
            yield
            targets.append(robots.supervisors[0].command(robots.now).targets)
        yield
        assert (np.abs(np.diff(targets, axis=0)).max(1)[1:] > 0.05).all()
        assert observer.gait_step[0] == (gait + 6) % 24
        assert robots._standby.controller.observer.gait_step[0] == observer.gait_step[0]

    assert play(stall)[1] == ["walk"]


def test_lost_states_are_walked_through_and_cost_the_odometry_no_distance():
    robots, modes, poses = play(ROBOT_ROWS["a state in 10 is lost"].mishap)
    controller = robots.pilot.controller
    assert modes == ["walk"] and 10 < 75 + len(poses) - controller.steps[0] < 30
    assert controller.estimator.reckoned[0, 0] == pytest.approx(poses[-1, 0], abs=0.2)
    assert poses[-1, 0] - poses[0, 0] > 1.2


@pytest.mark.slow
@pytest.mark.parametrize("node", ["depth_buffer", "nvm_inference", "policy"])
def test_the_robot_stands_still_while_a_node_is_down(node):
    robots, _, poses = play(ROBOT_ROWS[f"{node} restarts"].mishap)
    assert np.ptp(poses[100:150, 0]) < 0.02 < np.ptp(poses[:50, 0])
    assert robots.supervisors[0].mode.value == "walk"


@pytest.mark.slow
def test_it_lies_down_and_turns_as_the_rows_say():
    _, modes, poses = play(ROBOT_ROWS["lie down and stand up"].mishap)
    assert {"lying_down", "limp", "standing_up"} < set(modes)
    assert poses[:, 2].min() < 0.16 < 0.24 < poses[-1, 2]
    headings = np.degrees(yaw_of(play(ROBOT_ROWS["turn of 115° and back"].mishap)[2][:, 3:]))
    assert headings.max() - headings[0] == pytest.approx(115, abs=8)
    assert abs(headings[-1]) < 3


@pytest.mark.slow
def test_the_command_scores_the_chosen_rows_beside_none():
    options = ("--rows", "stall", "--terrains", "step", "--episodes", 1)
    stresses = result_of("stress", *options)["stresses"]
    assert list(stresses) == ["none", "stall of 100 ms"]
    assert all(
        list(row) == ["step"] and row["step"]["traversing"] > 10 for row in stresses.values()
    )


def test_an_unknown_row_lists_the_known():
    assert "halt of 60 s" in error_of("stress", "--rows", "earthquake")


@pytest.mark.slow
@pytest.mark.parametrize("down", [2.5, 6.0])
def test_the_frames_outlast_a_restart_of_the_policy_during_or_after_a_long_halt(down):
    def restart(situation):
        robots, supervisor = situation.robots, situation.robots.supervisors[0]
        robots.kill("policy")
        for _ in situation.wait(down):
            if supervisor._halt:  # As if it still had to catch itself.
                supervisor._halt._stepped_at = robots.now
            yield
        assert supervisor.needs_standby == (down < 5)
        oldest = robots.pilot.stack.stamps[0].min()
        robots.restart("policy")
        yield from situation.wait(0.3)
        assert robots.pilot.stack.stamps[0].min() < oldest + 1.5

    play(restart)
