"""The demo's picture: the robot, its depth image and the terrain that it remembers."""

import textwrap

import cv2
import numpy as np

from nvm_control.robot.kinematics import foot_positions
from nvm_control.robot.spec import RobotSpec
from nvm_perception.geometry import Array, rotate_z, yaw_of
from nvm_perception.memory.terrain_view import depth_picture, height_colours
from nvm_sim_training.drawing.scene import Scene, course_boxes, moving_boxes
from nvm_sim_training.mujoco.physics import Physics

PICTURE = (1280, 720)
PANEL = (432, PICTURE[1] // 2)
SCENE = (PICTURE[0] - PANEL[0], PICTURE[1])

_TITLE, _SCALE = 30, 44  # Pixels at the top and the bottom of a panel.
_PIXELS_PER_METRE = 220
_TRUNK_PIXEL = np.array([140, (PANEL[1] + _TITLE - _SCALE) // 2])
_DEPTH_MARKS, _HEIGHT_MARKS = (0.2, 0.8, 1.4, 2.0), (-0.7, -0.5, -0.3, -0.1, 0.1)  # m
_WHITE, _AMBER, _RED = (255, 255, 255), (60, 200, 255), (70, 70, 255)
_NOTICE_COLUMNS = 72


def _write(
    picture: Array, text: str, at: tuple[int, int], size: float, colour: tuple[int, ...] = _WHITE
) -> None:
    cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)


def _with_scale(panel: Array, colours: Array, marks: tuple[float, ...]) -> Array:
    """`colours` is (1, w, 3), from the first mark to the last."""
    left, width = (PANEL[0] - colours.shape[1]) // 2, colours.shape[1]
    panel[-_SCALE:], panel[6 - _SCALE : 18 - _SCALE, left : left + width] = 0, colours
    for mark, column in zip(marks, np.linspace(left, left + width, len(marks)), strict=True):
        _write(panel, f"{mark:.1f} m", (int(column) - 22, PANEL[1] - 8), 0.45)
    return panel


def _ramp(marks: tuple[float, ...]) -> Array:
    return np.linspace(marks[0], marks[-1], PANEL[0] - 80)[None]


def fitted(image: Array, spared: int = 0) -> Array:
    """A panel with the whole image under its title, and `spared` rows free below."""
    panel, room = np.zeros((*PANEL[::-1], 3), np.uint8), (PANEL[0], PANEL[1] - _TITLE - spared)
    zoom = min(room[0] / image.shape[1], room[1] / image.shape[0])
    width, height = (max(int(zoom * side), 1) for side in image.shape[1::-1])
    left, top = (room[0] - width) // 2, _TITLE + (room[1] - height) // 2
    resized = cv2.resize(image, (width, height), interpolation=cv2.INTER_NEAREST)
    panel[top : top + height, left : left + width] = resized
    return panel


def depth_panel(depth: Array) -> Array:
    panel = fitted(depth_picture(depth), _SCALE)
    return _with_scale(panel, depth_picture(_ramp(_DEPTH_MARKS)), _DEPTH_MARKS)


def _pixels(points: Array) -> Array:
    return np.round(_TRUNK_PIXEL + _PIXELS_PER_METRE * points[:, :2] * (1, -1)).astype(int)


def memory_panel(
    cloud: Array | None,
    pose: Array,
    joint_pos: Array,
    robot: RobotSpec,
    obstacles: Array | None = None,
) -> Array:
    """`cloud` holds the (k, 4) points of `nvm/terrain`, in the frame of the estimated `pose`.

    `obstacles` are the (k, 2) ends of the scan, around the trunk.
    """
    panel: Array = np.zeros((PANEL[1], PANEL[0], 3), np.uint8)
    if cloud is not None:
        points = rotate_z(cloud[:, :3] - pose[:3], -yaw_of(pose[3:]))
        pixels = _pixels(points)
        inside = ((pixels >= 0) & (pixels < PANEL)).all(1)
        colours = height_colours(points[None, :, 2], cloud[None, :, 3])[0]
        panel[pixels[inside, 1], pixels[inside, 0]] = colours[inside]
        panel = cv2.dilate(panel, np.ones((7, 7), np.uint8))
    for point in [] if obstacles is None else _pixels(obstacles).tolist():
        cv2.circle(panel, point, 3, _RED, -1, cv2.LINE_AA)
    corners = _pixels(np.outer([-0.5, 0.5], robot.trunk.size)).tolist()
    cv2.rectangle(panel, corners[0], corners[1], _WHITE, 1)
    for foot in _pixels(foot_positions(joint_pos, robot)[0]).tolist():
        cv2.circle(panel, foot, 4, _WHITE, -1, cv2.LINE_AA)
    heights = _ramp(_HEIGHT_MARKS)
    return _with_scale(panel, height_colours(heights, np.ones_like(heights)), _HEIGHT_MARKS)


def labelled(picture: Array, text: str) -> Array:
    picture[:_TITLE] //= 3
    _write(picture, text, (8, 21), 0.6)
    return picture


def arranged(scene: Array, caption: str, panels: dict[str, Array], notice: str = "") -> Array:
    """1280x720 BGR: a scene beside two titled pictures, and a notice along its foot."""
    if lines := textwrap.wrap(notice[:1].upper() + notice[1:], _NOTICE_COLUMNS, max_lines=3):
        scene[-12 - _TITLE * len(lines) :] //= 4
    for row, line in enumerate(reversed(lines)):
        _write(scene, line, (12, SCENE[1] - 14 - _TITLE * row), 0.7, _AMBER)
    right = [
        labelled(panel if panel.shape[1::-1] == PANEL else fitted(panel), title)
        for title, panel in panels.items()
    ]
    return cv2.hconcat([labelled(scene, caption), cv2.vconcat(right)])


def dashboard(
    physics: Physics,
    caption: str,
    panels: dict[str, Array],
    notice: str = "",
    scene: Scene | None = None,
) -> Array:
    """Robot 0 on its course. Pass one `scene` for a whole walk, and its camera glides."""
    scene = scene or Scene(course_boxes(physics), physics.robot, SCENE)
    return arranged(
        scene.draw(physics.pose[0], physics.joint_pos[0], moving_boxes(physics)),
        caption,
        panels,
        notice,
    )
