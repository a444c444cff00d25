"""What a policy's description makes of its networks."""

from dataclasses import replace

import numpy as np
import pytest
from described_policy import SMALL_POLICY, described

from nvm_control.policy.observation import COMMAND_LIMITS, TERMS, Observer
from nvm_control.policy.policy import SHIPPED_POLICY, Policy, find_policy
from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import A1, robot_named
from nvm_control.robot.state import RobotState
from nvm_control.ros.messages import TargetTag
from nvm_perception.errors import InputError

ONE, STAND = np.array([0]), np.array([Drive().stand_pose])
LEVEL = (np.array([[1.0, 0, 0, 0]]), np.zeros((1, 3)), np.array([[0, 0, 9.81]]))
STANDING = RobotState(STAND, 0 * STAND, 0 * STAND, *LEVEL)


def test_the_observation_is_built_from_the_named_terms():
    state = replace(STANDING, gyro=np.array([[0.1, 0.2, 0.3]]))
    observer = Observer(1, Drive(), A1, [("command", 3, 1.0), ("gyro", 3, 10.0)], COMMAND_LIMITS)
    for _ in range(40):
        observation = observer.observe(state, np.zeros((1, 3)), np.array([[-2.0, 0.5, 0.2]]))
    np.testing.assert_allclose(observation[0], [-0.3, 0.5, 0.2, 1, 2, 3], rtol=1e-6)


@pytest.mark.parametrize("command", [(0.4, 0.2), (0.4, 0.2, 0.3)])
def test_format_1_takes_either_command_and_never_steps_sideways(command):
    observation = (
        Policy(SMALL_POLICY)
        .controller()
        .observer.observe(STANDING, np.zeros((1, 3)), np.array([command]))
    )
    np.testing.assert_allclose(
        observation[0, TERMS["command"].start : TERMS["command"].start + 2], [0.06, 0.16], rtol=1e-6
    )


@pytest.mark.parametrize(("thigh", "steps"), [(0.8, False), (0.5, False), (0.2, True), (1.3, True)])
def test_a_halted_robot_steps_once_its_weight_is_nearly_past_its_feet(thigh, steps):
    state = replace(STANDING, joint_pos=np.tile([[0, thigh, -1.5]], 4))
    for catch_speed in (None, 0.1):
        observer = Observer(1, Drive(), A1, catch_speed=catch_speed)
        observer.observe(state, np.zeros((1, 3)), np.zeros((1, 3)))
        assert observer.stepping[0] == (steps and bool(catch_speed))


def test_a_walk_starts_from_the_legs_as_they_are():
    state = replace(STANDING, joint_pos=STAND + 0.3, joint_torque=0 * STAND + 3)
    observer = Observer(1, Drive(), A1, starts_in_place=True)
    observer.observe(state, np.zeros((1, 3)), np.zeros((1, 2)))
    np.testing.assert_allclose(observer.targets, STAND + 0.4)


def test_a_cut_command_is_described_and_a_nan_is_a_halt():
    assert not COMMAND_LIMITS.describe_cut(np.array([1.0, -1.0, 0.3]))
    assert COMMAND_LIMITS.describe_cut(np.array([1.5, 0, 0])).endswith("forward from -0.3 to 1 m/s")
    assert not COMMAND_LIMITS.cut(np.array([[0.4, np.nan]])).any()


def test_even_a_policy_of_format_1_is_guarded_unless_told_not_to(tmp_path):
    policy = Policy(described(tmp_path))
    for guard, followed in ((True, 0.0), (False, 0.4)):
        controller = policy.controller(guard=guard)
        controller.sense(1.0, STANDING)
        controller.remember(ONE, np.ones_like(controller.latents), np.ones(1), 0.0)
        controller.act(np.array([[0.4, 0.0]]), 0.0)
        assert controller.followed[0, 0] == followed


@pytest.mark.parametrize("speed", [0.4, 0.0])
def test_a_lost_memory_halts_on_the_last_latent_until_the_next_walk(speed):
    controller, held = Policy(SMALL_POLICY).controller(guard=False), []

    def step(number):
        now = 0.02 * number
        controller.sense(now, STANDING)
        controller.remember(ONE, 0 * controller.latents + number / 1e3, np.array([now]), now)
        controller.act(np.array([[speed if number < 150 else 0.4, 0.0]]), now)
        held.append((round(1e3 * controller.latents[0, 0]), controller.observer.stepping[0]))

    for number in range(150):
        if number == 20:
            controller.lose(ONE, "gone")
        step(number)
    # Its stride ends within 0.5 s, and for a while after that it may have to catch itself.
    assert {latent for latent, _ in held[20:90]} == {19}
    assert (held[-1], controller.lost[0]) == ((149, False), "gone")
    assert not controller.followed.any()
    controller.start_walk(ONE)
    step(150)
    assert controller.followed[0, 0] == 0.4


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"observation": [["smell", 3, 1.0]]}, "no observation term 'smell'"),
        ({"observation": [["gyro", 4, 1.0]]}, "cannot have size 4"),
        ({"observation": [["gyro", 3, 1.0]]}, "has 3 values, and its network takes 62"),
        ({"command_limits": [[0.2, -1, 0], [1, 1, 0]]}, "around zero"),
        ({"envelope": {"step": 25, "gap": 0, "rise": 0, "tread": 0, "slope_degrees": 0}}, "0 to 1"),
        ({"envelope": {"rise": 0.2}}, "incomplete description"),
        ({"format": 5}, "reads 1 to 4"),
        ({"robot": robot_named("go2").to_values()}, "for the go2, not the a1"),
    ],
)
def test_a_description_that_does_not_fit_is_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        Policy(described(tmp_path, **changes), robot="a1")


def test_a_folder_wins_over_a_shipped_policy_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (find_policy(""), find_policy("paper")) == (SHIPPED_POLICY, SHIPPED_POLICY / "paper")
    (tmp_path / "paper").mkdir()
    assert find_policy("paper").resolve() == tmp_path / "paper"


def test_a_tag_keeps_every_field_and_reads_the_five_words_of_older_recordings():
    tag = TargetTag("abc", 3, 9, 0.1, 0.2, -0.3, "stop:drop:left", "7@host", "a = b, 5% c", 13)
    assert TargetTag.parse(str(tag)) == tag
    assert TargetTag.parse("abc 3 9 0.1 0.2") == TargetTag("abc", 3, 9, 0.1, 0.2)
