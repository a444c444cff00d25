import copy
import shutil

import bag_forms
import depth_forms
import numpy as np
import pytest
from programs import error_of, result_of

from nvm_control.commands.replay import Replay
from nvm_control.policy.policy import SHIPPED_POLICY
from nvm_control.replay.events import Events, Frame
from nvm_control.replay.findings import Findings
from nvm_control.replay.sources import Wishes, find_sources
from nvm_control.replay.timeline import Timeline
from nvm_control.robot.spec import A1
from nvm_perception.bags.bag import Bag
from nvm_perception.errors import InputError
from nvm_perception.geometry import quat_from_rpy, quat_to_matrix
from nvm_perception.ros.messages import pixels_of
from nvm_sim_training.mujoco.single import D435

DEPTH, SECOND = "/camera/camera/depth/image_rect_raw", 10**9


@pytest.fixture(scope="module")
def recording(recorded_demo):
    return bag_forms.read(recorded_demo[1])


@pytest.fixture
def messages(recording):
    """The first 4.5 s, to be changed at will. The simulator's clock starts at 1 s."""
    return copy.deepcopy([row for row in recording if row[1] < 5.5 * SECOND])


@pytest.fixture(scope="module")
def scene(recording, tmp_path_factory):
    """The sensors of 1.2 s of walking under another robot's namespace, and their latents."""
    sensors = ("/image_rect_raw", "/camera_info", "/imu", "/joint_states")
    rows = [row for row in recording if row[0].endswith(sensors) and 3 < row[1] / SECOND < 4.2]
    rows, folder = [[f"/dog{row[0]}", *row[1:]] for row in rows], tmp_path_factory.mktemp("scene")
    replay(folder, rows)
    return rows, np.load(folder / "out/latents.npy")


def replay(folder, rows, container="mcap", **options):
    bag = bag_forms.CONTAINERS[container](folder / "bag", rows)
    return Replay(bag=bag, out=folder / "out", **options).run()


def with_depth(rows, change):
    """`change` takes a header and (h, w) millimetres, and gives a message."""
    return [
        [topic, received, change(m.header, pixels_of(m, "u2")) if topic.endswith(DEPTH) else m]
        for topic, received, m in rows
    ]


def on(rows, name, start=0.0):
    return [m for topic, received, m in rows if topic.endswith(name) and received >= start * SECOND]


def test_a_recorded_demo_is_reproduced_and_raises_no_finding(recorded_demo, tmp_path):
    options = ("--out", tmp_path, "--compare", SHIPPED_POLICY, "--write-bag")
    result = result_of("replay", recorded_demo[1], *options)
    assert (result["findings"], result["borrowed_latents"]) == ([], 0)
    targets = np.load(tmp_path / "targets.npy")
    assert len(targets) > 350
    np.testing.assert_allclose(targets[:, 1:13], targets[:, 13:], atol=1e-4)
    assert result["target_differences"]["compared"]["max_rad"] == 0
    latents, written = np.load(tmp_path / "latents.npy"), bag_forms.read(tmp_path / "bag")
    assert len(latents) == result["latents"] == result["depth_frames"] >= 79
    np.testing.assert_array_equal([m.data.view("f4") for m in on(written, "latent")], latents)
    assert len(on(written, "terrain")) == len(latents)


def test_recorded_latents_keep_the_targets_exact_where_the_recorder_lost_depth(tmp_path, messages):
    result = replay(tmp_path, without(messages, DEPTH, 3, 3.2))
    assert result["borrowed_latents"] >= 2
    assert result["target_differences"]["recorded"]["max_rad"] < 1e-4


def test_a_frame_counts_as_upright_by_the_mode_in_which_the_memory_took_it(tmp_path, messages):
    """The robot begins to rise after the stamp of one frame, and stands after that of another."""
    taken = [row for row in messages if row[0].endswith("frame_poses")]
    for mode, (_, received, _) in (("standing_up", taken[10]), ("stand", taken[20])):
        messages.append(["/a1/mode", received - 1, bag_forms.make("std_msgs/String", mode)])
    messages.sort(key=lambda row: row[1])
    bag = Bag(bag_forms.write(tmp_path / "bag", messages))
    sources = find_sources(bag, Wishes(), None)
    events = Events(Timeline(bag, sources), sources, Findings(), A1)
    upright = [event.upright for event in events if isinstance(event, Frame)]
    assert upright[:25] == [True] * 10 + [False] * 10 + [True] * 5


def test_a_second_policy_shows_its_difference(tmp_path, scene):
    other = shutil.copytree(SHIPPED_POLICY, tmp_path / "other")
    for file in other.glob("*.onnx"):
        file.write_bytes(file.read_bytes().replace(b'"action_scale": 0.3', b'"action_scale": 0.2'))
    result = replay(tmp_path, scene[0], compare=other)
    assert result["target_differences"]["compared"]["rms_rad"] > 0.01


@pytest.mark.parametrize("container", ["mcap_zstd_chunks", "mcap_split", "sqlite", "ros1"])
def test_every_container_gives_the_same_latents(tmp_path, scene, container):
    assert replay(tmp_path, scene[0], container)["latents"] >= 11
    np.testing.assert_array_equal(np.load(tmp_path / "out/latents.npy"), scene[1])


@pytest.mark.parametrize("form", ["32FC1", "png", "zstd"])
def test_every_image_form_gives_the_same_latents(tmp_path, scene, form):
    replay(tmp_path, with_depth(scene[0], depth_forms.FORMS[form]))
    np.testing.assert_array_equal(np.load(tmp_path / "out/latents.npy"), scene[1])


def test_a_bag_that_was_cut_off_gives_the_latents_before_the_cut(tmp_path, scene):
    bag = bag_forms.cut_off(bag_forms.write(tmp_path / "bag", scene[0]), 0.7)
    result = Replay(bag=bag, out=tmp_path / "out").run()
    assert [found["kind"] for found in result["findings"]] == ["damage"]
    np.testing.assert_array_equal(np.load(tmp_path / "out/latents.npy")[:6], scene[1][:6])


def test_jpeg_is_refused_with_the_reason(tmp_path, scene):
    with pytest.raises(InputError, match="JPEG"):
        replay(tmp_path, with_depth(scene[0], depth_forms.jpeg))


def test_without_robot_state_every_frame_gives_a_latent(tmp_path, scene):
    result = replay(tmp_path, [row for row in scene[0] if row[0].endswith(DEPTH)])
    assert result["latents"] == result["depth_frames"] == len(scene[1])
    assert [found["kind"] for found in result["findings"]] == ["no_state", "no_camera_info"]


def pitched(head, millimetres):
    """The same scene, from a camera turned 7° farther down."""
    rays = D435.rays() @ quat_to_matrix(quat_from_rpy(np.radians([-7, 0, 0]))).T
    columns = np.round(rays[..., 0] / rays[..., 2] * D435.fx + D435.cx).astype(int)
    rows = np.round(rays[..., 1] / rays[..., 2] * D435.fy + D435.cy).astype(int)
    seen = np.pad(millimetres, 60)[rows + 60, columns + 60] / rays[..., 2]
    return depth_forms.raw(head, seen.astype(np.uint16), "16UC1")


def swapped(rows, one="FR", other="FL"):
    for joints in on(rows, "/joint_states"):
        joints.name = [{one: other, other: one}.get(n[:2], n[:2]) + n[2:] for n in joints.name]
    return rows


def edited(rows, name, start, change):
    for message in on(rows, name, start):
        change(message)
    return rows


def scaled(field, factor):
    return lambda joints: setattr(joints, field, getattr(joints, field) * factor)


def without(rows, name, start=0, end=99):
    return [r for r in rows if not (r[0].endswith(name) and start <= r[1] / SECOND < end)]


def late(rows):
    delayed = [[t, received + 3 * 10**8 * (t == DEPTH), m] for t, received, m in rows]
    return sorted(delayed, key=lambda row: row[1])


def depth_as(change, encoding="16UC1"):
    return lambda rows: with_depth(
        rows, lambda head, mm: depth_forms.raw(head, change(mm), encoding)
    )


PLANTED = {
    "camera pitched": (lambda r: with_depth(r, pitched), "camera_mount", "of pitch", None),
    "left and right": (swapped, "joint_order", "FR and FL are swapped", 0),
    "front and rear": (lambda r: swapped(r, "FL", "RL"), "joint_order", "FL and RL", 0),
    "no targets": (lambda r: without(swapped(r), "targets"), "joint_order", "swapped", None),
    "float mm": (depth_as(lambda mm: mm.astype("f4"), "32FC1"), "depth_unit", "wrong unit", 0),
    "tenths of mm": (depth_as(lambda mm: mm * 10), "depth_unit", "wrong unit", 0),
    "holes": (depth_as(lambda mm: mm * (np.arange(424) < 99)), "depth_holes", "Holes", 0),
    "dropout": (lambda r: without(r, DEPTH, 3, 4), "depth_gap", "no depth for 1.", 1.8),
    "lost states": (lambda r: without(r, "states", 3, 4), "state_gap", "for 1.0", 2),
    "late": (late, "depth_latency", "ms late", None),
    "degrees": (
        lambda r: edited(r, "/joint_states", 0, scaled("position", 57.3)),
        *("joint_units", "degrees", 0),
    ),
    "torque": (
        lambda r: edited(r, "/joint_states", 4, scaled("effort", 5)),
        *("torque", "near its limit", 3),
    ),
    "fall": (
        lambda r: edited(
            r, "/imu", 5, lambda m: vars(m.orientation).update(w=0.9, x=0.436, y=0, z=0)
        ),
        *("fall", "fell", 4),
    ),
    "jump": (
        lambda r: edited(r, "/odom", 3, lambda m: setattr(m.pose.pose.position, "y", 1.0)),
        *("odometry_jump", "jumps by", 2),
    ),
    "command": (
        lambda r: edited(r, "/cmd_vel", 3, lambda m: setattr(m.linear, "x", 1.5)),
        *("outside_training", "commands", 2),
    ),
}


@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_named_with_its_time(tmp_path, messages, fault):
    plant, kind, words, time = PLANTED[fault]
    findings = replay(tmp_path, plant(messages))["findings"]
    found = [finding for finding in findings if finding["kind"] == kind]
    assert found, findings
    assert words in found[0]["text"]
    assert time is None or found[0]["time_s"] == pytest.approx(time, abs=0.3)


def test_a_real_d435_gives_latents_and_terrain(shared_data, tmp_path):
    result = result_of("replay", shared_data / "d435_640x480.bag", "--out", tmp_path)
    assert result["depth_frames"] == 2
    assert len(np.load(tmp_path / "latents.npy")) == result["latents"] >= 1
    assert [found["kind"] for found in result["findings"]] == ["no_state"]
    assert (tmp_path / "terrain.png").stat().st_size > 1000


def test_real_bags_without_depth_list_their_topics(shared_data, tmp_path):
    for bag in (shared_data / "bags").iterdir():
        error = error_of("replay", bag, "--out", tmp_path)
        assert "has no depth" in error
        assert ("no messages" if bag.name == "empty" else "/msg/") in error
