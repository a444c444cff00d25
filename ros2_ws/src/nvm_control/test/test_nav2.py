import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from nvm_control.robot.spec import robot_named
from nvm_perception.files.user_files import read_yaml
from nvm_perception.ros.discovery import discovery_variables

PACKAGE = Path(__file__).parents[1]
# In place of Nav2's launch file: a program that writes down what Nav2's would be given.
STAND_IN = """
from launch import LaunchDescription
from launch.actions import ExecuteProcess
from launch.substitutions import LaunchConfiguration as Given

def generate_launch_description():
    command = ["sh", "-c", "(echo $0 $1; env) > given", Given("params_file")]
    return LaunchDescription([ExecuteProcess(cmd=[*command, Given("ros_namespace")])])
"""


def test_nav2_starts_within_our_network_bounds(tmp_path, monkeypatch):
    pytest.importorskip("launch_ros", reason="needs ROS 2's `launch`")
    from launch import LaunchService

    for name in (
        "ament_index/resource_index/packages/nav2_bringup",
        "nav2_bringup/launch/navigation_launch.py",
    ):
        (tmp_path / "share" / name).parent.mkdir(parents=True)
        (tmp_path / "share" / name).write_text(STAND_IN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    for name in (bounds := discovery_variables("localhost")):
        monkeypatch.delenv(name)
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")  # As Jazzy's setup script does.
    ours = runpy.run_path(str(PACKAGE / "launch/nav2.launch.py"))["generate_launch_description"]()
    service = LaunchService()
    service.include_launch_description(ours)
    assert service.run() == 0
    arguments, *variables = (tmp_path / "given").read_text().splitlines()
    assert arguments == f"{PACKAGE / 'config/nav2.yaml'} /"
    assert {f"{name}={value}" for name, value in bounds.items()} <= set(variables)


def test_a_goal_may_be_fifty_metres_away_and_the_robot_still_fits_through_a_door():
    window = read_yaml(PACKAGE / "config/nav2.yaml")["global_costmap"]["global_costmap"]
    window = window["ros__parameters"]
    assert min(window["width"], window["height"]) >= 100 and window["resolution"] <= 0.1


@pytest.mark.parametrize("name", ["a1", "go2"])
def test_the_footprint_holds_each_robot(name):
    robot, config = robot_named(name), read_yaml(PACKAGE / "config/nav2.yaml")
    nose = robot.head.centre[0] + robot.head.half_sizes[0]
    knee = robot.hip_x + robot.thigh_length * np.sin(robot.stand_pose[7])
    for costmap in ("local_costmap", "global_costmap"):
        corners = np.array(json.loads(config[costmap][costmap]["ros__parameters"]["footprint"]))
        assert corners[:, 0].max() >= nose and -corners[:, 0].min() >= knee
        assert np.abs(corners[:, 1]).min() >= robot.hip_y + robot.thigh_y + robot.foot_radius
