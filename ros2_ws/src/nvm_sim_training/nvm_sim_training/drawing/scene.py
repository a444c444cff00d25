"""The robot on its course, seen by a camera that follows it."""

import cv2
import numpy as np

from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.spec import RobotSpec
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.geometry import Array, compose, quat_to_matrix, wrap_angle, yaw_of, yaw_quat
from nvm_sim_training.drawing.raster import FAR, SHADOW_SIDE, SHADOW_SPAN, draw_boxes
from nvm_sim_training.mujoco.physics import Physics
from nvm_sim_training.terrain.builders import bounds, corners, reaching
from nvm_sim_training.terrain.course import UNTURNED

SIZE = (640, 400)
FROM_THE_SIDE = Mount(position=(-0.75, -1.6, 1.1), rpy_degrees=(0, 33, 56))
FROM_BEHIND = Mount(position=(-1.7, -0.45, 1.2), rpy_degrees=(0, 29, 12))

_VIEW_DOWN = 46.0  # Degrees
_FOLLOWING, _SWINGING = 0.2, 0.04  # Shares of the way to the trunk's place and heading, a picture.
_GROUND, _LEG, _FLAG = (205, 215, 220), (135, 125, 120), (90, 200, 60)  # BGR
_PARTS = {"trunk": (40, 130, 245), "hip": (80, 80, 80), "foot": (35, 35, 35)}
_MOVER, _NO_BOXES = (170, 110, 60), np.empty((0, 10))
_SHOULDER = 0.028  # m by which a hip is drawn wider than its shape, to hold the thigh.
_SIGHTED = np.array([[0, 0, 0], [0.3, 0, 0], [-0.25, 0, 0]])  # In the trunk's frame.
_CEILING = 1.9  # m above the trunk, from which nothing is drawn.
_WIDER = 0.4  # m. What hangs this far above the trunk goes if it comes so near to hiding it.
_CUT = 0.12  # m below the trunk, down to which whatever hides the robot is cut away.


def robot_boxes(pose: Array, joint_pos: Array, robot: RobotSpec) -> tuple[Array, Array]:
    """(k, 10) oriented boxes of a robot with its trunk at a (7,) pose, and their colours."""
    angles = dict(zip(JOINT_NAMES, joint_pos, strict=True))
    poses, shapes = {"trunk": pose}, [(pose, robot.head.centre, robot.head.half_sizes, "trunk")]
    for link in robot.links:
        if link.parent:
            half = angles.get(f"{link.name}_joint", 0.0) / 2
            turn = [np.cos(half), *(np.sin(half) * np.array(link.axis or (0, 0, 0)))]
            poses[link.name] = compose(poses[link.parent], np.array([*link.origin, *turn]))
        part = link.name.split("_")[-1]
        wider = np.array([0, _SHOULDER * (part == "hip"), 0])
        centre = link.shape_centre + np.sign(link.origin[1]) * wider
        shapes.append((poses[link.name], centre, np.divide(link.size, 2) + wider, part))
    frames, centres, halves, parts = map(np.array, zip(*shapes, strict=True))
    placed = compose(frames, np.hstack([centres, np.tile(UNTURNED, (len(parts), 1))]))
    colours = np.array([_PARTS.get(part, _LEG) for part in parts])
    return np.hstack([placed[:, :3], halves, placed[:, 3:]]), colours


def moving_boxes(physics: Physics) -> Array:
    """(k, 10) of the people and the other movers on robot 0's course."""
    return np.vstack(physics.moving[0].parts) if 0 in physics.moving else _NO_BOXES


def course_boxes(physics: Physics) -> Array:
    """(k, 10) of what stands still on robot 0's course."""
    return physics.around.course(0).oriented()


def _shadow(body: Array, trunk: Array) -> Array:
    shadow = np.zeros((SHADOW_SIDE, SHADOW_SIDE), np.float32)
    pixels = ((corners(body)[..., :2] - trunk[:2]) / SHADOW_SPAN + 0.5) * SHADOW_SIDE
    for outline in pixels.astype(np.int32):
        cv2.fillConvexPoly(shadow, cv2.convexHull(outline), 0.45)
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
        camera, (body, colours) = self._follow(pose), robot_boxes(pose, joint_pos, self._robot)
        near = reaching(self._outlines, camera[:3], FAR)
        near = near[self._outlines[near, 2] < pose[2] + _CEILING]
        ground = _cut_away(self._boxes[near], camera[:3], pose)
        shadow, boxes = _shadow(body, pose), [ground, body, moving]
        colours = np.vstack(
            [np.tile(_GROUND, (len(ground), 1)), colours, np.tile(_MOVER, (len(moving), 1))]
        )
        if self.flag is not None:
            boxes.append(
                np.array([[*self.flag + np.array([0, 0, 0.5]), 0.02, 0.02, 0.5, *UNTURNED]])
            )
            colours = np.vstack([colours, _FLAG])
        return draw_boxes(
            np.vstack(boxes), colours, camera, self._lens, len(ground), pose[:3], shadow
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
