"""The robot on its course, seen by a camera that follows it."""

import cv2
import numpy as np

from nvm_control.robot.figure import figure_of, link_poses
from nvm_control.robot.spec import RobotSpec
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.geometry import (
    Array,
    compose,
    pose_matrix,
    quat_to_matrix,
    wrap_angle,
    yaw_of,
    yaw_quat,
)
from nvm_sim_training.drawing.raster import FAR, SHADOW_SIDE, SHADOW_SPAN, draw_boxes
from nvm_sim_training.mujoco.physics import Physics
from nvm_sim_training.terrain.builders import bounds, reaching
from nvm_sim_training.terrain.course import UNTURNED

SIZE = (640, 400)
FROM_THE_SIDE = Mount(position=(-0.75, -1.6, 1.1), rpy_degrees=(0, 33, 56))
FROM_BEHIND = Mount(position=(-1.7, -0.45, 1.2), rpy_degrees=(0, 29, 12))

_VIEW_DOWN = 46.0  # Degrees
_FOLLOWING, _SWINGING = 0.2, 0.04  # Shares of the way to the trunk's place and heading, a picture.
_GROUND, _FLAG = (205, 215, 220), (90, 200, 60)  # BGR
_MOVER, _NO_BOXES = (170, 110, 60), np.empty((0, 10))
_OUTLINE = 300  # Vertices of a mesh, at most, that cast its shadow.
_SIGHTED = np.array([[0, 0, 0], [0.3, 0, 0], [-0.25, 0, 0]])  # In the trunk's frame.
_CEILING = 1.9  # m above the trunk, from which nothing is drawn.
_WIDER = 0.4  # m. What hangs this far above the trunk goes if it comes so near to hiding it.
_CUT = 0.12  # m below the trunk, down to which whatever hides the robot is cut away.

_Mesh = tuple[Array, Array, Array]  # Vertices, faces and a colour.


def _robot_meshes(pose: Array, joint_pos: Array, robot: RobotSpec) -> list[_Mesh]:
    matrices = pose_matrix(link_poses(pose, joint_pos, robot))
    return [
        (
            piece.vertices @ matrices[piece.link, :, :3].T + matrices[piece.link, :, 3],
            piece.faces,
            255 * np.array(piece.colour[::-1]),
        )
        for piece in figure_of(robot)
    ]


def moving_boxes(physics: Physics) -> Array:
    """(k, 10) of the people and the other movers on robot 0's course."""
    return np.vstack(physics.moving[0].parts) if 0 in physics.moving else _NO_BOXES


def course_boxes(physics: Physics) -> Array:
    """(k, 10) of what stands still on robot 0's course."""
    return physics.around.course(0).oriented()


def _shadow(body: list[_Mesh], trunk: Array) -> Array:
    shadow = np.zeros((SHADOW_SIDE, SHADOW_SIDE), np.float32)
    for vertices, _, _ in body:
        some = vertices[:: len(vertices) // _OUTLINE + 1, :2]
        pixels = ((some - trunk[:2]) / SHADOW_SPAN + 0.5) * SHADOW_SIDE
        cv2.fillConvexPoly(shadow, cv2.convexHull(pixels.astype(np.int32)), 0.45)
    return cv2.GaussianBlur(shadow, (7, 7), 0)


def _cut_away(boxes: Array, eye: Array, pose: Array) -> Array:
    """Walls between the camera and the robot become low, and what is overhead goes."""
    into_box = quat_to_matrix(boxes[:, 6:])
    sighted = pose[:3] + _SIGHTED @ quat_to_matrix(pose[3:]).T
    start, way = (eye - boxes[:, None, :3]) @ into_box, (sighted - eye) @ into_box + 1e-9
    bottom, top = bounds(boxes)[:, 2], pose[2] - _CUT
    halves = boxes[:, 3:6] + _WIDER * (bottom > pose[2] + _WIDER)[:, None]
    middle, reach = -start / way, np.abs(halves[:, None] / way)
    hiding = ((middle - reach).max(2).clip(0) < (middle + reach).min(2).clip(max=1)).any(1)
    lowered = hiding & (into_box[:, 2, 2] > 0.999) & (bottom < top)
    cut = boxes.copy()
    cut[lowered, 2], cut[lowered, 5] = (top + bottom[lowered]) / 2, (top - bottom[lowered]) / 2
    return cut[lowered | ~hiding]


class Scene:
    """Successive pictures of one robot among (k, 10) oriented boxes."""

    def __init__(
        self,
        boxes: Array,
        robot: RobotSpec,
        size: tuple[int, int] = SIZE,
        view: Mount = FROM_THE_SIDE,
    ) -> None:
        across = 2 * np.degrees(np.arctan(np.tan(np.radians(_VIEW_DOWN / 2)) * size[0] / size[1]))
        self._boxes, self._robot, self._view = boxes, robot, view.optical_pose()
        self._outlines = bounds(boxes)
        self._lens = Intrinsics.from_fov(*size, across, _VIEW_DOWN)
        self._followed: Array | None = None  # x, y, z and yaw
        self.flag: Array | None = None  # (3,) the foot of a pole that marks a goal

    def draw(self, pose: Array, joint_pos: Array, moving: Array = _NO_BOXES) -> Array:
        """(h, w, 3) BGR, for the trunk's (7,) pose, (12,) joint angles and (k, 10) movers."""
        camera, body = self._follow(pose), _robot_meshes(pose, joint_pos, self._robot)
        near = reaching(self._outlines, camera[:3], FAR)
        near = near[self._outlines[near, 2] < pose[2] + _CEILING]
        ground = _cut_away(self._boxes[near], camera[:3], pose)
        shadow, boxes = _shadow(body, pose), [ground, moving]
        colours = np.vstack([np.tile(_GROUND, (len(ground), 1)), np.tile(_MOVER, (len(moving), 1))])
        if self.flag is not None:
            boxes.append(
                np.array([[*self.flag + np.array([0, 0, 0.5]), 0.02, 0.02, 0.5, *UNTURNED]])
            )
            colours = np.vstack([colours, _FLAG])
        return draw_boxes(
            np.vstack(boxes), colours, camera, self._lens, len(ground), pose[:3], shadow, body
        )

    def _follow(self, pose: Array) -> Array:
        now = np.array([*pose[:3], yaw_of(pose[3:])])
        followed = self._followed = now if self._followed is None else self._followed
        followed[:3] += _FOLLOWING * (now[:3] - followed[:3])
        followed[3] += _SWINGING * wrap_angle(now[3] - followed[3])
        return compose(np.array([*followed[:3], *yaw_quat(followed[3])]), self._view)


def draw_scene(physics: Physics) -> Array:
    """(400, 640, 3) BGR of robot 0."""
    return Scene(course_boxes(physics), physics.robot).draw(
        physics.pose[0], physics.joint_pos[0], moving_boxes(physics)
    )
