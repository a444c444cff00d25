"""What rviz is given: frames, clouds and markers."""

import json
import os
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from hypothesis import given
from hypothesis import strategies as st
from nav_msgs import msg as nav
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, String
from visualization_msgs.msg import Marker, MarkerArray

import nvm_control
from nvm_control.nodes import markers, transforms
from nvm_perception.camera import Mount
from nvm_perception.files.user_files import read_yaml
from nvm_perception.geometry import IDENTITY_POSE, compose, quat_from_rpy
from nvm_perception.mapping.patch import CELL
from nvm_perception.nodes import compose as composed
from nvm_perception.nodes.base import LATCHED, own_node
from nvm_perception.nodes.executor import NodeExecutor
from nvm_perception.ros import topics
from nvm_perception.ros.messages import points_of, quat_of, vector_of
from nvm_sim_training.nodes.a1_sim import A1Sim
from nvm_sim_training.nodes.processes import PILOT_NODES, NodeProcesses

LAYOUT = Path(nvm_control.__file__).parents[1] / "rviz/nvm.rviz"


@given(st.lists(st.floats(-3, 3), min_size=6, max_size=6))
def test_under_a_filter_the_estimator_s_frame_hangs_from_the_trunk(values):
    sent, pose = [], np.array([*values[:3], *quat_from_rpy(values[3:])])
    node = SimpleNamespace(create_publisher=lambda *_: SimpleNamespace(publish=sent.extend))
    with pytest.MonkeyPatch.context() as patch:  # The ROS wheels have no tf2_msgs.
        patch.setattr(transforms, "TFMessage", lambda transforms: transforms)
        transforms.Transforms(node, Mount(), False).publish(Header(frame_id="odom"), pose)
    links = {(one.header.frame_id, one.child_frame_id): one.transform for one in sent}
    assert not any("odom" in link for link in links)
    origin = links["trunk", "nvm_odom"]
    back = np.array([*vector_of(origin.translation), *quat_of(origin.rotation)])
    np.testing.assert_allclose(compose(pose, back), IDENTITY_POSE, atol=1e-5)


def test_a_round_is_drawn_whole_for_an_rviz_that_starts_late():
    with own_node(markers.Markers, f"test_{os.getpid()}", {}) as node:
        header, heard, executor = Header(frame_id="round"), [], NodeExecutor(node)
        path = nav.Path(header=header, poses=[PoseStamped() for _ in range(3)])
        for topic, message in (
            (topics.ROUND_TAUGHT, path),
            (topics.ROUND_MAP, composed.cloud(header, np.ones((5, 4), "f4"))),
            (topics.ROUND_PLACES, String(data=json.dumps([{"name": "hall", "at": [1, 2, 3]}]))),
        ):
            node.create_publisher(type(message), topic, LATCHED).publish(message)
        node.create_subscription(MarkerArray, markers.ROUND, heard.append, LATCHED)
        for _ in range(200):
            if not heard or len(heard[-1].markers) < 4:
                executor.spin_once()
    cleared, *drawn = heard[-1].markers
    assert cleared.action == Marker.DELETEALL
    assert {(m.ns, len(m.points), m.text) for m in drawn} == {
        ("taught", 3, ""),
        ("walls", 5, ""),
        ("places", 0, "hall"),
    }
    assert all(m.frame_locked and m.header.frame_id == "round" for m in drawn)


@pytest.mark.slow
def test_every_display_has_its_topic_and_the_maps_name_the_frame_that_they_are_in():
    displays = read_yaml(LAYOUT)["Visualization Manager"]["Displays"]
    shown = [display["Topic"]["Value"] for display in displays if "Topic" in display]
    with NodeProcesses() as nodes:
        build, clouds = partial(A1Sim, nodes.check), {}
        sim = nodes.enter_context(own_node(build, nodes.namespace, {"terrain": "flat"}))
        for module in (*PILOT_NODES, markers.__name__):
            nodes.start(module, {"use_sim_time": True, "odom_tf": False})
        for name in (topics.TERRAIN, markers.NEAR_CLOUD, markers.DEPTH_CLOUD):
            sim.create_subscription(PointCloud2, name, partial(clouds.__setitem__, name), 1)
        while len(clouds) < 3 or sim.step < 50:
            assert sim.step < 3000
            sim.tick()
            sim.serve_until(0)
        assert all(sim.count_publishers(sim.resolve_topic_name(name)) for name in shown)
        floor = sim.estimated_pose[2] - sim.robot.physics.pose[0, 2]
    assert clouds.pop(markers.DEPTH_CLOUD).header.frame_id == topics.CAMERA_FRAME
    for name, cloud in clouds.items():
        assert cloud.header.frame_id == "nvm_odom"
        sunk = CELL * (name == markers.NEAR_CLOUD)  # So that it does not bury the other.
        assert np.median(points_of(cloud, "z")) == pytest.approx(floor - sunk, abs=0.03)
