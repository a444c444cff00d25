"""A video of a walk that is over, from its recorded poses."""

from contextlib import closing
from pathlib import Path

from nvm_control.robot.spec import RobotSpec
from nvm_perception.files.video import VideoFile
from nvm_perception.geometry import Array
from nvm_sim_training.drawing.picture import labelled
from nvm_sim_training.drawing.scene import Scene
from nvm_sim_training.drawing.screens import RATE, STEPS_PER_PICTURE
from nvm_sim_training.terrain.course import Course


def write_clip(
    path: Path,
    course: Course,
    poses: Array,
    joint_pos: Array,
    caption: str,
    robot: RobotSpec,
    size: tuple[int, int] = (640, 360),
) -> None:
    """From the trunk's (t, 7) poses and (t, 12) joint angles, one for each control step."""
    scene = Scene(course.oriented(), robot, size)
    with closing(VideoFile(path, RATE)) as video:
        for step in range((len(poses) - 1) % STEPS_PER_PICTURE, len(poses), STEPS_PER_PICTURE):
            video.show(labelled(scene.draw(poses[step], joint_pos[step]), caption))
