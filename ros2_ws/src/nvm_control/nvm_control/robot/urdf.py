"""A robot as a URDF. After changing a shipped one, run this module to write its file again."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from nvm_control.robot.joints import JOINT_NAMES, Link, Vector
from nvm_control.robot.shapes import Shape, Shapes, own_shapes
from nvm_control.robot.spec import ROBOTS, RobotSpec, robot_named

URDF_PATH = Path(__file__).with_name("a1.urdf")


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value + 0:.6g}" for value in values)


def _add_link(root: Element, link: Link, robot: RobotSpec) -> Element:
    element = SubElement(root, "link", name=link.name)
    inertial = SubElement(element, "inertial")
    SubElement(inertial, "origin", xyz=_numbers(link.centre_of_mass))
    SubElement(inertial, "mass", value=str(link.mass))
    names = ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")
    SubElement(inertial, "inertia", dict(zip(names, _numbers(link.inertia).split(), strict=True)))
    collision = SubElement(element, "collision")
    SubElement(collision, "origin", xyz=_numbers(link.shape_centre))
    geometry = SubElement(collision, "geometry")
    if link.name.endswith("foot"):
        SubElement(geometry, "sphere", radius=str(robot.foot_radius))
    else:
        SubElement(geometry, "box", size=_numbers(link.size))
    return element


def _add_visual(link: Element, shape: Shape) -> None:
    visual = SubElement(link, "visual")
    SubElement(visual, "origin", xyz=_numbers(shape.xyz), rpy=_numbers(shape.rpy))
    radius, length = _numbers([shape.size[0] / 2]), _numbers([shape.size[2]])
    sizes = {
        "box": {"size": _numbers(shape.size)},
        "cylinder": {"radius": radius, "length": length},
        "sphere": {"radius": radius},
        "mesh": {
            "filename": shape.file.as_uri() if shape.file else "",
            "scale": _numbers(shape.size),
        },
    }
    SubElement(SubElement(visual, "geometry"), shape.kind, sizes[shape.kind])
    name = bytes(round(255 * min(max(share, 0), 1)) for share in shape.colour).hex()
    material = SubElement(visual, "material", name=name)
    SubElement(material, "color", rgba=_numbers([*shape.colour, 1]))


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


def build_urdf(robot: RobotSpec, shapes: Shapes | None = None) -> str:
    """`shapes` are its looks; by default our own."""
    root, shapes = Element("robot", name=robot.name), shapes or own_shapes(robot)
    for link in robot.links:
        element = _add_link(root, link, robot)
        for shape in shapes[link.name]:
            _add_visual(element, shape)
        if link.parent:
            _add_joint(root, link, link.parent, robot)
    _add_fixed(root, "imu", robot.imu_position)
    head = _add_fixed(root, "head", robot.head.centre)
    size = _numbers(2 * half for half in robot.head.half_sizes)
    SubElement(SubElement(SubElement(head, "collision"), "geometry"), "box", size=size)
    ElementTree.indent(root)
    return f'<?xml version="1.0"?>\n{ElementTree.tostring(root, "unicode")}\n'


if __name__ == "__main__":
    for name in ROBOTS:
        URDF_PATH.with_stem(name).write_text(build_urdf(robot_named(name)))
