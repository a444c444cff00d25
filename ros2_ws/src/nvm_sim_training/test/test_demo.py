import json
import shutil

import av
import bag_forms
import numpy as np
import pytest
import trimesh
from programs import ATTENTION_NAV, error_of, result_of

from nvm_control.policy.policy import Policy
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.spec import A1
from nvm_control.ros.messages import TargetTag, state_of
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.files.runs import sole_writer
from nvm_perception.ros.messages import decode_depth, nanoseconds_of, stamp_of
from nvm_sim_training.drawing.clips import write_clip
from nvm_sim_training.drawing.raster import SHADOW_SIDE, draw_boxes
from nvm_sim_training.drawing.scene import Scene
from nvm_sim_training.formats.checkpoint import shipped_run
from nvm_sim_training.mujoco.reference import MultiRayCamera
from nvm_sim_training.mujoco.single import D435, ROBOT
from nvm_sim_training.terrain.builders import block
from nvm_sim_training.terrain.generators import generate

STANDING, LEGS = np.array([0, 0, 0.29, 1, 0, 0, 0]), np.tile([0, 0.8, -1.5], 4)


def by_stamp(messages, name):
    return {nanoseconds_of(m): m for topic, _, m in messages if topic.endswith(name)}


def test_the_demo_crosses_gaps(recorded_demo):
    result, _ = recorded_demo
    assert result["distance_m"] > 2.3
    assert not result["fell"]


def test_the_nodes_and_the_evaluator_give_the_same_targets(recorded_demo):
    """The evaluator's `Pilot` gets the frames and states that the nodes got, in their order."""
    messages, pilot = bag_forms.read(recorded_demo[1]), Policy().pilot()
    imus, targets = by_stamp(messages, "/imu"), by_stamp(messages, "/joint_targets")
    frames, compared = sorted(by_stamp(messages, "/image_rect_raw").items()), 0
    for stamp, joints in sorted(by_stamp(messages, "/joint_states").items()):
        pilot.controller.sense(now := stamp_of(joints), state_of(joints, imus[stamp]))
        tag = stamp in targets and TargetTag.parse(targets[stamp].header.frame_id)
        while frames and frames[0][0] <= (tag.latent_ns if tag else stamp - 10**8):
            image = frames.pop(0)[1]
            pilot.see(ROBOT, decode_depth(image)[None], D435, np.array([stamp_of(image)]), now)
        if tag:
            ours = pilot.controller.act(np.array([[tag.speed, tag.turn]]), now)[0]
            np.testing.assert_allclose(ours, targets[stamp].position, atol=1e-4)
            compared += 1
    assert compared > 7 / CONTROL_PERIOD


def test_with_no_display_it_writes_a_video(tmp_path, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert result_of("demo", "--seconds", 0.6, cwd=tmp_path)["video"] == "demo.mp4"
    with av.open(str(tmp_path / "demo.mp4")) as file:
        stream = file.streams.video[0]
        assert (stream.codec.name, stream.pix_fmt, stream.average_rate) == ("h264", "yuv420p", 25)
        pictures = np.array([frame.to_ndarray(format="gray") for frame in file.decode(stream)])
    assert pictures.shape == (15, 720, 1280)
    assert pictures[-1].std() > 20


def test_an_unknown_terrain_lists_the_known():
    assert "stages, stairs" in error_of("demo", "--headless", "--terrain", "lava")


def test_turned_boxes_are_drawn_where_mujoco_s_rays_meet_them():
    course, lens = generate("rubble", np.random.default_rng(0)), Intrinsics.from_fov(160, 90)
    turned = course.rotations[:, 0] < 1
    camera = Mount((2.5, 0, 0.8), (0, 50, 20)).optical_pose()
    rays = MultiRayCamera(course.boxes[turned], lens, 10.0, course.rotations[turned])
    boxes, dark = course.oriented()[turned], np.zeros((SHADOW_SIDE, SHADOW_SIDE), np.float32)
    red = draw_boxes(
        boxes, np.tile([0, 0, 255], (len(boxes), 1)), camera, lens, 0, camera[:3], dark
    )
    met = rays.render(camera) > 0
    assert 0.1 < met.mean() < 0.9
    assert ((red[..., 2] > red[..., 0]) != met).mean() < 0.002


def test_a_box_of_triangles_covers_and_is_covered_as_the_box_itself():
    lens, camera = Intrinsics.from_fov(160, 90), Mount((-2, 0.3, 1), (0, 25, -10)).optical_pose()
    box, wall = block((0, 0.6), (-0.3, 0.4), (0, 0.5)), block((-0.2, 0.3), (0, 1), (0, 0.3))
    red, blue, dark = [0, 0, 255], [255, 0, 0], np.zeros((SHADOW_SIDE, SHADOW_SIDE), np.float32)
    mesh = trimesh.creation.box(bounds=[(0, -0.3, 0), (0.6, 0.4, 0.5)])
    triangles = [(np.array(mesh.vertices), np.array(mesh.faces, "i4"), np.array(red, float))]
    view = camera, lens, 0, camera[:3], dark
    as_box = draw_boxes(np.vstack([wall, box]), np.array([blue, red]), *view)
    as_mesh = draw_boxes(np.vstack([wall]), np.array([blue]), *view, triangles)
    one, other = (own[..., 2] > own[..., 0] for own in (as_box, as_mesh))
    assert (one != other).sum() < 0.02 * one.sum()


def test_no_wall_or_ceiling_hides_the_robot():
    floor = block((-9, 9), (-9, 9), (-1, 0))
    around = [block((-9, 9), (-0.6, -0.5), (0, 2)), block((-9, 9), (-9, 9), (0.6, 0.7))]
    pictures = [
        Scene(np.vstack(own), A1).draw(STANDING, LEGS) for own in ([floor], [floor, *around])
    ]
    # The ground is warm and the sky is bluish, and only the robot is grey.
    alone, indoors = (np.isin(own[..., 0] - own[..., 2], range(12)).sum() for own in pictures)
    assert alone == indoors > 1000


def test_a_clip_ends_on_its_last_pose(tmp_path):
    poses, course = np.tile(STANDING, (10, 1)), generate("ramp", np.random.default_rng(0))
    poses[-1, 3:] = 0, 1, 0, 0
    write_clip(tmp_path / "a.mp4", course, poses, np.tile(LEGS, (10, 1)), "fell", A1)
    with av.open(str(tmp_path / "a.mp4")) as file:
        pictures = np.array([own.to_ndarray(format="gray") for own in file.decode(video=0)], float)
    changes = np.abs(np.diff(pictures, axis=0)).mean((1, 2))
    assert changes[-1] > 5 * changes[:-1].max()


@pytest.mark.slow
def test_it_follows_a_route_round_a_corner(tmp_path):
    course = {"format": 2, "terrain": "corner", "boxes": [[-3, -3, -1, 4, 4, 0]]}
    (tmp_path / "c.json").write_text(json.dumps(course | {"route": [[1.2, 0], [1.9, 1.2]]}))
    result = result_of("demo", "--headless", "--terrain", tmp_path / "c.json")
    assert result["finished"]
    assert result["distance_m"] == pytest.approx(2.5, abs=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["teacher", "student"])
def test_it_shows_a_run_that_is_still_training(tmp_path, kind):
    shutil.copy(shipped_run(kind, "a1"), tmp_path / "checkpoint.pt")
    options = ("--policy", tmp_path, "--terrain", "flat", "--video", tmp_path / "a.mp4")
    with sole_writer(tmp_path):
        assert result_of("demo", "--seconds", 2.5, *options)["distance_m"] > 0.5


@pytest.mark.slow
def test_the_robot_goes_to_a_goal_with_the_nodes_and_without(tmp_path):
    (tmp_path / "room.txt").write_text("*******\n" + "*     *\n" * 5 + "*******\n")
    options = ("demo", "--maze", tmp_path / "room.txt", "--goal", 1.4, 0.8, "--seconds", 40)
    assert result_of(*options, "--headless", program=ATTENTION_NAV)["arrived"]
    assert result_of(*options, "--trials", 1, program=ATTENTION_NAV)["arrived"] == 1
