"""A robot as a URDF. After changing a shipped one, run this module to write its file again."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from nvm_control.robot.joints import JOINT_NAMES, Link, Vector
from nvm_control.robot.spec import ROBOTS, RobotSpec, robot_named

URDF_PATH = Path(__file__).with_name("a1.urdf")


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value + 0:.6g}" for value in values)


def _add_link(root: Element, link: Link, robot: RobotSpec) -> None:
    element = SubElement(root, "link", name=link.name)
    inertial = SubElement(element, "inertial")
    SubElement(inertial, "origin", xyz=_numbers(link.centre_of_mass))
    SubElement(inertial, "mass", value=str(link.mass))
    names = ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")
    SubElement(inertial, "inertia", dict(zip(names, _numbers(link.inertia).split(), strict=True)))
    for use in ("visual", "collision"):
        shape = SubElement(element, use)
        SubElement(shape, "origin", xyz=_numbers(link.shape_centre))
        geometry = SubElement(shape, "geometry")
        if link.name.endswith("foot"):
            SubElement(geometry, "sphere", radius=str(robot.foot_radius))
        else:
            SubElement(geometry, "box", size=_numbers(link.size))
        if use == "visual":
            SubElement(shape, "material", name="grey")


def _add_joint(root: Element, link: Link, parent: str, robot: RobotSpec) -> None:
    name = f"{link.name}_joint"
    joint = SubElement(root, "joint", name=name, type="revolute" if link.axis else "fixed")
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=link.name)
    SubElement(joint, "origin", xyz=_numbers(link.origin))
    if link.axis:
        index = JOINT_NAMES.index(name)
        SubElement(joint, "axis", xyz=_numbers(link.axis))
        limits = {
            "lower": robot.joint_lower[index],
            "upper": robot.joint_upper[index],
            "effort": robot.max_torque[index],
            "velocity": robot.max_joint_speed[index],
        }
        SubElement(joint, "limit", {key: str(value) for key, value in limits.items()})


def _add_fixed(root: Element, name: str, origin: Vector) -> Element:
    joint = SubElement(root, "joint", name=f"{name}_joint", type="fixed")
    SubElement(joint, "parent", link="trunk")
    SubElement(joint, "child", link=name)
    SubElement(joint, "origin", xyz=_numbers(origin))
    return SubElement(root, "link", name=name)


def build_urdf(robot: RobotSpec) -> str:
    root = Element("robot", name=robot.name)
    SubElement(SubElement(root, "material", name="grey"), "color", rgba="0.6 0.6 0.63 1")
    for link in robot.links:
        _add_link(root, link, robot)
        if link.parent:
            _add_joint(root, link, link.parent, robot)
    _add_fixed(root, "imu", robot.imu_position)
    head = _add_fixed(root, "head", robot.head.centre)
    size = _numbers(2 * half for half in robot.head.half_sizes)
    for use in ("visual", "collision"):
        SubElement(SubElement(SubElement(head, use), "geometry"), "box", size=size)
    SubElement(head[0], "material", name="grey")
    ElementTree.indent(root)
    return f'<?xml version="1.0"?>\n{ElementTree.tostring(root, "unicode")}\n'


if __name__ == "__main__":
    for name in ROBOTS:
        URDF_PATH.with_stem(name).write_text(build_urdf(robot_named(name)))
