"""A shipped robot with another load or camera, under the shipped robot's policy."""

from dataclasses import replace

import pytest

from nvm_control.policy.policy import Policy, shipped_policy
from nvm_control.robot.spec import robot_named
from nvm_perception.errors import InputError
from nvm_sim_training.evaluation.benchmark import Trial, evaluate
from nvm_sim_training.terrain.approach import floor
from nvm_sim_training.terrain.builders import course_of

WITH_ARM = """{format: 1, name: go2_arm, based_on: go2, mount: {rpy_degrees: [0, 25, 0]},
  trunk: {mass: 11.4, centre_of_mass: [0.03, 0, 0.06]}}"""


@pytest.fixture
def robot(tmp_path):
    (tmp_path / "robot.yaml").write_text(WITH_ARM)
    return robot_named(tmp_path / "robot.yaml")


def test_it_is_scored_with_its_own_weight(robot):
    course = course_of("floor", [floor(0, (-2, 5), (-2, 2))], finish_x=0.6)
    loaded, bare = (
        evaluate(Trial(robot=each), 1, [course])["floor"] for each in (robot, robot_named("go2"))
    )
    assert loaded.success == 100 and loaded.torque_p99 > bare.torque_p99


def test_its_camera_is_where_its_description_says_with_the_lens_of_a_camera_info(robot, tmp_path):
    (file := tmp_path / "camera_info.yaml").write_text(
        "{image_width: 424, image_height: 240,"
        " camera_matrix: {data: [213, 0, 211, 0, 213, 119, 0, 0, 1]}}"
    )
    trial = Trial(robot=robot).calibrated_by(file)
    assert (trial.load_policy().memory.vision.mount, trial.calibration.intrinsics.cx) == (
        robot.mount,
        211,
    )


def test_a_bridge_refuses_that_policy_and_so_does_a_simulation_of_other_legs(robot):
    folder = shipped_policy("go2")
    with pytest.raises(InputError, match="for the go2, not the go2_arm"):
        Policy(folder, robot=robot)
    with pytest.raises(InputError, match="for the go2, not the go2_arm"):
        Trial(policy=folder, robot=replace(robot, calf_length=0.25)).load_policy()
