"""Bags as other people's drivers record them."""

import json
import sqlite3
import time
from contextlib import closing
from importlib.metadata import version

import bag_forms
import depth_forms
import numpy as np
import pytest
from bag_forms import make
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from standing_bags import (
    DEPTH,
    INFO,
    LENS,
    SECOND,
    START,
    floor,
    on,
    replayed,
    standing,
    with_depth,
)

from nvm_control.commands.replay import Replay
from nvm_control.replay.events import Events, Frame
from nvm_control.replay.findings import Findings
from nvm_control.replay.sources import Wishes, find_sources
from nvm_control.replay.states import StateMaker
from nvm_control.replay.timeline import Timeline
from nvm_control.robot.joint_names import joint_order
from nvm_control.robot.spec import A1
from nvm_perception.bags.bag import Bag
from nvm_perception.bags.low_state import low_state_types
from nvm_perception.camera import Intrinsics
from nvm_perception.errors import InputError
from nvm_perception.geometry import quat_from_rpy, quat_to_matrix
from nvm_perception.ros.messages import nanoseconds_of, pixels_of


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    return replayed(tmp_path_factory.mktemp("healthy"), standing())


def assert_same_replay(result, other):
    np.testing.assert_allclose(result["latents.npy"], other["latents.npy"], atol=1e-4)
    np.testing.assert_allclose(*(r["targets.npy"][:, 1:13] for r in (result, other)), atol=1e-4)


def test_a_healthy_bag_has_no_findings(healthy):
    assert (healthy["kinds"], healthy["latents"], len(healthy["targets.npy"])) == ([], 10, 49)


@pytest.mark.parametrize(
    ("legs", "parts"),
    [
        ("front_right_ front_left_ back_right_ back_left_", "hip tight calf"),
        ("rf_ lf_ rh_ lh_", "hip_joint upper_leg_joint lower_leg_joint"),
        ("RF_ LF_ RH_ LH_", "HAA HFE KFE"),
        ("fr. fl. hr. hl.", "hx hy kn"),
        ("front_right_ front_left_ rear_right_ rear_left_", "hip_x hip_y knee"),
        ("go2/FR_ go2/FL_ go2/RR_ go2/RL_", "hip_joint upper_joint lower_joint"),
        ("FR_ FL_ RR_ RL_", "0 1 2"),
    ],
)
def test_the_common_joint_names_are_known_in_any_order_and_among_others(legs, parts):
    names = [leg + part for leg in legs.split() for part in parts.split()]
    mixed = np.random.default_rng(0).permutation([*names, "FR_foot_joint", "arm_1", "RL_hip_rotor"])
    assert [mixed[index] for index in joint_order(tuple(mixed))] == names


def test_a_flag_maps_names_that_cannot_be_guessed(tmp_path, healthy):
    rows, names = standing(), [f"motor{number}" for number in range(12)]
    for joints in on(rows, "/joint_states"):
        joints.name = names[::-1]
        joints.position, joints.effort = joints.position[::-1].copy(), joints.effort[::-1].copy()
    (found,) = replayed(tmp_path / "a", rows)["findings"]
    assert "motor11" in found["text"] and "--joint-names" in found["text"]
    assert_same_replay(replayed(tmp_path / "b", rows, joint_names=",".join(names)), healthy)


def test_an_arm_on_the_same_topic_is_passed_over(tmp_path, healthy):
    rows = standing()
    for ns in range(START - SECOND // 100, START + SECOND, SECOND // 100):
        arm = make("sensor_msgs/JointState", depth_forms.header(ns), ["arm"], *np.zeros((3, 1)))
        rows.insert(0, ["/joint_states", ns, arm])
    result = replayed(tmp_path, sorted(rows, key=lambda row: row[1]))
    assert result["kinds"] == []
    assert_same_replay(result, healthy)


@pytest.mark.parametrize(
    ("topic", "change", "kinds"),
    [
        ("/joint_states", {"effort": np.zeros(12)}, ["no_joint_torque"]),
        ("/joint_states", {"effort": np.full(12, np.nan)}, ["no_joint_torque"]),
        ("/joint_states", {"velocity": np.zeros(0)}, ["no_joint_vel"]),
        (
            "/imu",
            {"angular_velocity": make("geometry_msgs/Vector3", 0, 0, 0.6)},
            ["no_orientation"],
        ),
        ("/imu", {"orientation": make("geometry_msgs/Quaternion", 0, 0, 0, 0)}, ["no_orientation"]),
        ("/imu", {"orientation_covariance": -np.ones(9)}, ["no_orientation"]),
        ("/imu", {"linear_acceleration": make("geometry_msgs/Vector3", 0, 0, 0)}, ["no_accel"]),
        (INFO, {"k": np.full(9, np.nan)}, ["no_camera_info"]),
        (INFO, {"width": 0, "height": 0}, ["no_camera_info"]),
    ],
)
def test_a_placeholder_is_named_and_costs_no_frame(tmp_path, topic, change, kinds):
    rows = standing()
    for message in on(rows, topic):
        vars(message).update(change)
    result = replayed(tmp_path, rows)
    assert (result["kinds"], result["latents"], len(result["targets.npy"])) == (kinds, 10, 49)


def test_stand_ins_follow_the_true_motion():
    def truth(time):
        orientation = quat_from_rpy([0, 0.2, 0.6 * time])
        up = quat_to_matrix(orientation)[2]
        legs = {"joint_pos": np.tile([0, 0.8, -1.6], 4) + 0.3 * time, "joint_vel": np.full(12, 0.3)}
        trunk = {"orientation": orientation, "gyro": 0.6 * up, "accel": 9.81 * up}
        return legs | trunk | {"joint_torque": np.ones(12)}

    for field in ("joint_vel", "orientation", "gyro", "accel"):
        maker = StateMaker(frozenset([field]), A1)
        *_, state = (maker.make(time, truth(time)) for time in np.linspace(0, 1, 51))
        np.testing.assert_allclose(getattr(state, field)[0], truth(1)[field], atol=1e-3)


def write_low_states(writer, kind, store, state):
    with writer:
        links = {"/lowstate": writer.add_connection("/lowstate", kind, typestore=store)}
        ros1 = isinstance(writer, rosbag1.Writer)
        standard = bag_forms.typestore()
        for topic, ns, message in standing():
            if topic == "/imu":
                data = (store.serialize_ros1 if ros1 else store.serialize_cdr)(state, kind)
                for tick in range(10):
                    writer.write(links["/lowstate"], ns + tick * SECOND // 500, data)
            elif topic in (DEPTH, INFO):
                name = message.__msgtype__
                if topic not in links:
                    links[topic] = writer.add_connection(
                        topic, name, typestore=bag_forms.typestore(ros1)
                    )
                data = standard.serialize_cdr(message, name)
                writer.write(links[topic], ns, standard.cdr_to_ros1(data, name) if ros1 else data)


def filled(store, kind, **values):
    """A message with zeros in every other field."""

    def zero(node, about):
        if node.name in ("BASE", "NAME"):
            return 0 if node.name == "BASE" else filled(store, about)
        (inner, name), count = about
        return np.zeros(count, name[0]) if inner.name == "BASE" else [filled(store, name)] * count

    return store.types[kind](**{name: zero(*of) for name, of in store.fielddefs[kind][1]} | values)


@pytest.mark.parametrize("stack", ["ROS 1", "MCAP", "Humble"])
def test_a_low_state_alone_is_read_by_its_field_names(tmp_path, healthy, stack):
    kind, names = "unitree_go/msg/LowState", ("imu_state", "motor_state", "tau_est", "IMUState")
    store = low_state_types(kind, "")
    if stack != "Humble":
        kind, names = "unitree_legged_msgs/msg/LowState", ("imu", "motorState", "tauEst", "IMU")
        store = get_typestore(Stores.EMPTY)
        for name, text in {
            "IMU": "float32[4] quaternion\nfloat32[3] gyroscope\nfloat32[3] accelerometer",
            "MotorState": "uint8 mode\nfloat32 q  # rad\nfloat32 dq\nfloat32 tauEst",
            "LowState": "uint8 levelFlag\nIMU imu\nMotorState[20] motorState\nuint32 crc",
        }.items():
            store.register(get_types_from_msg(text, kind.replace("LowState", name)))
    trunk = {"quaternion": np.float32([1, 0, 0, 0]), "accelerometer": np.float32([0, 0, 9.81])}
    motors = [
        filled(store, kind.replace("Low", "Motor"), q=q, **{names[2]: torque})
        for q, torque in [(0, 0), (0.8, 0), (-1.6, 4.5)] * 4 + [(0, 0)] * 8
    ]
    imu = filled(store, kind.replace("LowState", names[3]), **trunk)
    state = filled(store, kind, **{names[0]: imu, names[1]: motors})
    storage = rosbag2.StoragePlugin["MCAP" if stack == "MCAP" else "SQLITE3"]
    writer = rosbag2.Writer(tmp_path / "bag", version=8, storage_plugin=storage)
    if stack == "ROS 1":
        writer = rosbag1.Writer(tmp_path / "a.bag")
    write_low_states(writer, kind, store, state)
    if stack == "Humble":
        with closing(sqlite3.connect(bag_forms.storage_file(writer.path))) as database:
            database.execute("DROP TABLE message_definitions")
    assert Replay(bag=writer.path, out=tmp_path / "out").run()["findings"] == []
    arrays = {name: np.load(tmp_path / "out" / name) for name in ("latents.npy", "targets.npy")}
    assert_same_replay(arrays | {"targets.npy": arrays["targets.npy"][:50]}, healthy)


def test_a_stamped_command_is_followed_like_a_plain_one(tmp_path, healthy):
    results = []
    for stamped in (False, True):
        rows = standing()
        twist = make(
            "geometry_msgs/Twist", *(make("geometry_msgs/Vector3", x, 0, 0) for x in (1e308, 0))
        )
        for ns in range(START, START + SECOND, SECOND // 10):
            dated = make("geometry_msgs/TwistStamped", depth_forms.header(ns), twist)
            rows.append(["/cmd_vel", ns, dated if stamped else twist])
        results.append(replayed(tmp_path / str(stamped), sorted(rows, key=lambda row: row[1])))
        assert results[-1]["kinds"] == ["outside_training"]
        json.loads(
            (tmp_path / f"{stamped}/out/report.json").read_text(), parse_constant=pytest.fail
        )
    assert_same_replay(*results)
    assert np.abs(results[0]["targets.npy"] - healthy["targets.npy"])[:, 1:13].max() > 0.1


def test_another_unit_is_named_and_a_flag_sets_it(tmp_path, healthy):
    rows = with_depth(standing(), lambda mm, _: mm * 10)
    (found,) = replayed(tmp_path / "a", rows)["findings"]
    assert "--depth-unit 0.0001" in found["text"]
    result = replayed(tmp_path / "b", rows, depth_unit=1e-4)
    assert result["kinds"] == []
    assert np.abs(result["latents.npy"] - healthy["latents.npy"]).mean() < 1e-3


@pytest.mark.parametrize(("drop", "from_second"), [(4.0, 0.5), (1.0, 0.0)])
def test_a_ledge_is_not_taken_for_another_unit(tmp_path, drop, from_second):
    rows = with_depth(
        standing(), lambda mm, t: np.where(t < from_second, mm, floor(height=drop).clip(0, 6e4))
    )
    assert "depth_unit" not in replayed(tmp_path, rows)["kinds"]


def test_saturated_pixels_are_holes(tmp_path):
    rows = with_depth(standing(), lambda mm, _: np.where(np.arange(106) < 72, 65535, mm))
    assert replayed(tmp_path, rows)["kinds"] == ["depth_holes"]


def test_an_upside_down_camera_is_named_until_it_is_calibrated(tmp_path):
    rows = with_depth(standing(2), lambda mm, _: mm[::-1, ::-1])
    assert replayed(tmp_path / "a", rows)["kinds"] == ["camera_upside_down"]
    file = tmp_path / "camera.yaml"
    file.write_text("format: 1\nmount: {position: [0.27, 0, 0.03], rpy_degrees: [180, 30, 0]}")
    assert replayed(tmp_path / "b", rows, calibration=file)["kinds"] == []


@pytest.mark.parametrize("announced", [False, True])
def test_the_lens_follows_a_decimation_that_begins_on_the_way(tmp_path, announced):
    full, half = Intrinsics.from_fov(212, 120, 70, 43), Intrinsics.from_fov(106, 60, 70, 43)
    before, after = standing(1, full), standing(1, half)
    rows = [
        b if a[1] > START + SECOND // 2 and (announced or a[0] != INFO) else a
        for a, b in zip(before, after, strict=True)
    ]
    bag, findings = Bag(bag_forms.write(tmp_path / "bag", rows)), Findings()
    sources = find_sources(bag, Wishes(), None)
    frames = [
        e for e in Events(Timeline(bag, sources), sources, findings, A1) if isinstance(e, Frame)
    ]
    assert [frame.lens for frame in frames] == [full] * 5 + [half] * 5
    assert findings.listed() == []


def test_the_raw_topic_is_preferred_to_its_copies(tmp_path):
    rows = standing()
    for _, ns, image in [row for row in rows if row[0] == DEPTH]:
        rows.insert(
            0,
            [f"{DEPTH}/zstd", ns, depth_forms.FORMS["gzip"](image.header, pixels_of(image, "u2"))],
        )
    assert replayed(tmp_path, sorted(rows, key=lambda row: row[1]))["topics"]["depth"] == DEPTH


def shifted(by, after=1.6, topics=None):
    """A clock, as a function of a row's topic and its true nanoseconds."""
    return lambda topic, ns: (
        ns + round(by * SECOND) * (ns >= START + after * SECOND and (not topics or topic in topics))
    )


TRUE, CAMERA = shifted(0), (DEPTH, INFO)
CLOCKS = {  # Of the stamps, and of the receipts.
    "simulated": (shifted(10 - START / SECOND, 0), lambda _, ns: START + (ns - START) * 4, []),
    "no receipts": (TRUE, lambda *_: 0, []),
    "all back": (shifted(-5), shifted(-5), ["clock_jump"]),
    "all a little back": (shifted(-0.4), shifted(-0.4), ["clock_jump"]),
    "all ahead": (shifted(1e8), shifted(1e8), ["clock_jump"]),
    "stamps back": (shifted(-1), TRUE, ["clock_jump"]),
    "stamps ahead": (shifted(1), TRUE, ["clock_jump"]),
    "stamps back, no receipts": (shifted(-60), lambda *_: 0, ["clock_jump"]),
    "receipts back": (TRUE, shifted(-3600), ["clock_jump"]),
    "receipts ahead": (TRUE, shifted(10), ["clock_jump"]),
    "camera back": (shifted(-1, topics=CAMERA), TRUE, ["clock_jump"]),
    "camera ahead": (shifted(100, topics=CAMERA), TRUE, ["clock_jump"]),
    "camera apart": (shifted(-1000, 0, CAMERA), TRUE, ["clock_offset"]),
    "camera a little ahead": (shifted(0.1, 0, CAMERA), TRUE, ["clock_offset"]),
    "camera unstamped": (lambda topic, ns: ns * (topic not in CAMERA), TRUE, ["no_stamps"]),
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_no_clock_costs_a_frame(tmp_path, clock):
    rows, (stamps, receipts, kinds) = standing(2), CLOCKS[clock]
    for row in rows:
        row[2].header = depth_forms.header(stamps(row[0], nanoseconds_of(row[2])))
        row[1] = receipts(row[0], row[1])
    result = replayed(tmp_path, rows)
    assert (result["kinds"], result["depth_frames"], result["latents"]) == (kinds, 20, 20)
    assert result["duration_s"] == pytest.approx(2, abs=0.06)
    assert len(result["targets.npy"]) >= 94


def test_a_frame_that_cannot_be_used_is_a_finding(tmp_path):
    rows = standing()
    first = on(rows, DEPTH)[0]
    first.data = first.data[:-1]
    result = replayed(tmp_path, rows)
    assert (result["kinds"], result["latents"]) == (["bad_message"], 9)


def record_with_the_sdk(rs, folder, frames, unit):
    """Releases from 2.58 write .db3, and earlier ones .bag."""
    device = rs.software_device()
    sensor, lens, stream = device.add_sensor("Depth"), rs.intrinsics(), rs.video_stream()
    lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = vars(LENS).values()
    stream.type, stream.fmt, stream.fps, stream.bpp = rs.stream.depth, rs.format.z16, 10, 2
    stream.width, stream.height, stream.intrinsics = LENS.width, LENS.height, lens
    profile = sensor.add_video_stream(stream)
    sensor.add_read_only_option(rs.option.depth_units, unit)
    release = tuple(map(int, version("pyrealsense2").split(".")[:2]))
    path = folder / ("camera.db3" if release >= (2, 58) else "camera.bag")
    recorder, queue = rs.recorder(str(path), device), rs.frame_queue(100)
    sensor.open(profile)
    sensor.start(queue)
    for number, pixels in enumerate(frames):
        frame = rs.software_video_frame()
        frame.pixels, frame.stride, frame.bpp, frame.depth_units = pixels, 2 * LENS.width, 2, unit
        frame.timestamp, frame.frame_number = 1.7e12 + 100 * number, number
        frame.profile = profile.as_video_stream_profile()
        sensor.on_video_frame(frame)
        time.sleep(0.12)  # A .db3 is stamped as it is written.
    sensor.stop()
    sensor.close()
    del recorder
    return path


def test_a_file_of_the_realsense_sdk_is_read_in_its_own_unit(tmp_path):
    rs, rows = pytest.importorskip("pyrealsense2"), [r for r in standing(0.4) if r[0] in CAMERA]
    frames = [pixels_of(image, "u2") * np.uint16(2) for image in on(rows, DEPTH)]
    result = Replay(
        bag=record_with_the_sdk(rs, tmp_path, frames, 0.0005), out=tmp_path / "out"
    ).run()
    assert [found["kind"] for found in result["findings"]] == ["no_state"]
    assert result["lens"] == pytest.approx(vars(LENS))
    expected = replayed(tmp_path / "plain", rows)["latents.npy"]
    np.testing.assert_allclose(np.load(tmp_path / "out/latents.npy"), expected, atol=1e-3)


def test_a_unit_that_trails_each_ros_1_image_is_read(tmp_path):
    with rosbag1.Writer(tmp_path / "camera.bag") as writer:
        kind, store = "sensor_msgs/msg/Image", bag_forms.typestore()
        link = writer.add_connection("/depth", kind, typestore=bag_forms.typestore(ros1=True))
        for image in on(with_depth(standing(), lambda mm, _: mm * 10), DEPTH):
            data = bytes(store.cdr_to_ros1(store.serialize_cdr(image, kind), kind))
            writer.write(link, nanoseconds_of(image), data + np.float32(1e-4).tobytes())
    result = Replay(bag=writer.path, out=tmp_path / "out").run()
    assert result["latents"] == 10
    assert [found["kind"] for found in result["findings"]] == ["no_state", "no_camera_info"]


def test_the_folder_is_written_whole_and_nothing_else_is_lost(tmp_path, monkeypatch):
    bag, out = bag_forms.write(tmp_path / "bag", standing(0.2)), tmp_path / "out"
    out.mkdir()
    (out / "report.html").write_text("mine")
    for _ in range(2):
        Replay(bag=bag, out=out, write_bag=True).run()
    assert [file.read_text() for file in out.glob("*.old-*")] == ["mine"]

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def interrupt(*_):
        raise KeyboardInterrupt

    before = files()
    for source, target in (
        (bag / "metadata.yaml", bag),
        (bag / "bag.mcap", bag / "r"),
        (bag, tmp_path),
    ):
        with pytest.raises(InputError, match="never"):
            Replay(bag=source, out=target, write_bag=True).run()
    monkeypatch.setattr("nvm_control.replay.report.write_report", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Replay(bag=bag, out=out).run()
    assert files() == before
