from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from nvm_control.robot.figure import figure_of, link_poses
from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.looks import shapes_of
from nvm_control.robot.shapes import own_shapes
from nvm_control.robot.spec import A1, ROBOTS, robot_named
from nvm_control.robot.urdf import build_urdf
from nvm_perception.geometry import IDENTITY_POSE

GO2 = robot_named("go2")
VISUAL = """<visual><origin xyz="0 0 -0.1" rpy="0 1.5707963 0"/>
<geometry><mesh filename="package://go2_description/meshes/{}" scale="2 2 2"/>
</geometry></visual>"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """As the vendor's: the trunk is `base`, and its mesh is COLLADA with a colour."""
    monkeypatch.delenv("NVM_MESHES", raising=False)
    folder = tmp_path / "Über lab/share/go2_description"
    for name in ("urdf", "meshes"):
        (folder / name).mkdir(parents=True)
    trimesh.creation.box((0.1, 0.02, 0.01)).export(folder / "meshes/thigh.stl")
    trimesh.creation.box((0.2, 0.1, 0.05)).export(folder / "meshes/base.dae")
    root = ElementTree.fromstring(build_urdf(GO2).replace('"trunk"', '"base"'))
    for link, file in (("base", "base.dae"), ("FL_thigh", "thigh.stl")):
        root.find(f"link[@name='{link}']").append(ElementTree.fromstring(VISUAL.format(file)))
    (folder / "urdf/go2_description.urdf").write_bytes(ElementTree.tostring(root, "utf-16"))
    return folder


def extent(pieces, robot, name):
    link = [one.name for one in robot.links].index(name)
    vertices = np.vstack([piece.vertices for piece in pieces if piece.link == link])
    return np.array([vertices.min(0), vertices.max(0)])


@given(st.integers(0, 1000), st.sampled_from(ROBOTS))
def test_the_drawn_feet_are_where_the_kinematics_have_them(seed, name):
    robot = robot_named(name)
    joint_pos = np.random.default_rng(seed).uniform(robot.joint_lower, robot.joint_upper)
    feet = link_poses(IDENTITY_POSE, joint_pos, robot)[4::4, :3]
    np.testing.assert_allclose(feet, foot_positions(joint_pos[None], robot)[0], atol=1e-6)


@pytest.mark.parametrize("robot", [A1, GO2], ids=ROBOTS)
def test_our_shapes_reach_as_far_as_the_robot(robot, monkeypatch):
    monkeypatch.setenv("NVM_MESHES", "")
    pieces, nose = figure_of(robot), robot.head.centre[0] + robot.head.half_sizes[0]
    assert extent(pieces, robot, "trunk")[1, 0] == pytest.approx(nose, abs=0.02)
    assert extent(pieces, robot, "RL_calf")[0, 2] == pytest.approx(-robot.calf_length, abs=0.01)


def test_a_vendor_s_meshes_are_placed_as_its_urdf_says(package, capsys):
    pieces = figure_of(GO2, package.parents[1])
    thigh, trunk = (extent(pieces, GO2, name) for name in ("FL_thigh", "trunk"))
    np.testing.assert_allclose(thigh, [[-0.01, -0.02, -0.2], [0.01, 0.02, 0]], atol=1e-6)
    np.testing.assert_allclose(trunk, [[-0.05, -0.1, -0.3], [0.05, 0.1, 0.1]], atol=1e-6)
    assert capsys.readouterr().err == ""


def test_a_sourced_package_is_found_and_goes_to_rviz(package, monkeypatch):
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"/nowhere:{package.parents[1]}")
    meshes = ElementTree.fromstring(build_urdf(GO2, shapes_of(GO2))).iter("mesh")
    files = [package / "meshes" / name for name in ("base.dae", "thigh.stl")]
    assert [mesh.get("filename") for mesh in meshes] == [file.as_uri() for file in files]


def test_another_robot_s_meshes_are_not_used(package, capsys):
    assert shapes_of(A1, package) == own_shapes(A1)
    assert "legs of the a1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.unlink(), "is not there"),
        (lambda file: file.write_text("version https://git-lfs"), "thigh.stl"),
        (lambda file: trimesh.creation.box((100, 20, 10)).export(file), "reaches over 2 m"),
    ],
)
def test_a_mesh_that_cannot_be_used_gives_way_to_our_shape(package, capsys, spoil, cause):
    spoil(package / "meshes/thigh.stl")
    pieces = figure_of(GO2, package)
    assert cause in capsys.readouterr().err
    assert extent(pieces, GO2, "FL_thigh")[1, 2] > 0.04  # The motor's rim.
    assert extent(pieces, GO2, "trunk")[0, 2] == pytest.approx(-0.3)
