"""Bags of a robot that stands on a floor, each with one thing from the field."""

import numpy as np
import pytest
from bag_forms import make, typestore
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from standing_bags import DEPTH, SECOND, START, floor, on, replayed, standing, with_depth

from nvm_control.commands.replay import Replay
from nvm_control.policy.command_watch import CommandWatch
from nvm_perception.depth.camera_limits import RangeWatch, RateWatch

UNITREE = get_typestore(Stores.EMPTY)
for kind, text in {
    "IMUState": "float32[4] quaternion\nfloat32[3] gyroscope\nfloat32[3] accelerometer",
    "MotorState": "uint8 mode\nfloat32 q\nfloat32 dq\nfloat32 tau_est\nint8 temperature",
    "BmsState": "uint8 soc",
    "LowState": "IMUState imu_state\nMotorState[20] motor_state\nBmsState bms_state",
}.items():
    UNITREE.register(get_types_from_msg(text, f"unitree_go/msg/{kind}"))


def unitree(kind, *fields):
    return UNITREE.types[f"unitree_go/msg/{kind}"](*fields)


def low_state(roll=0.0, heat=40, modes=(1,) * 12, battery=80):
    """`heat` is that of RL's calf."""
    wxyz, up = [np.cos(roll / 2), np.sin(roll / 2), 0, 0], [0, np.sin(roll), np.cos(roll)]
    imu = unitree("IMUState", *map(np.float32, (wxyz, [0, 0, 0.001], np.multiply(9.81, up))))
    joints = [(0, 0, 0), (0.8, 0, 0), (-1.6, 0, 4.5)] * 4 + [(0, 0, 0)] * 8
    motors = [
        unitree("MotorState", m, *j, 40) for m, j in zip([*modes, *[0] * 8], joints, strict=True)
    ]
    motors[11].temperature = heat
    return unitree("LowState", imu, motors, unitree("BmsState", battery))


def with_low_states(folder, rows, state_at):
    """The findings, with a LowState for each step, from the seconds since the start."""
    steps = range(START, rows[-1][1], SECOND // 50)
    rows = [*rows, *(["/lowstate", ns, state_at((ns - START) / SECOND)] for ns in steps)]
    with Writer(folder / "bag", version=8) as bag:
        links = {}
        for topic, ns, message in sorted(rows, key=lambda row: row[1]):
            kind, store = message.__msgtype__, UNITREE if topic == "/lowstate" else typestore()
            if topic not in links:
                links[topic] = bag.add_connection(topic, kind, typestore=store)
            bag.write(links[topic], ns, store.serialize_cdr(message, kind))
    return Replay(bag=folder / "bag", out=folder / "out").run()["findings"]


def camera_alone(seconds=1.0):
    return [row for row in standing(seconds) if "camera" in row[0]]


def test_a_motor_that_switches_off_is_named_as_the_cause_of_the_fall(tmp_path):
    def state_at(t):
        return low_state(np.clip(3 * (t - 1.2), 0, 1.4), 90, [1] * 11 + [int(t < 1)])

    fall, cause, heat, *_ = with_low_states(tmp_path, camera_alone(2), state_at)
    assert (fall["kind"], cause["role"], cause["time_s"]) == ("fall", "cause", 1.0)
    assert cause["text"] == "RL_calf_joint (at 90 °C) switched off."
    assert (heat["kind"], heat["role"]) == ("motor_hot", "trouble")


@pytest.mark.parametrize(
    ("state_at", "kinds"),
    [
        (lambda t: low_state(battery=3), ["battery_empty"]),
        (lambda t: low_state(battery=18), ["battery_low"]),
        (lambda t: low_state(battery=0), []),  # On a bench supply.
        (lambda t: low_state(modes=[int(t < 0.5)] * 6 + [int(t < 0.52)] * 6), []),  # Stopped.
    ],
)
def test_a_low_state_is_read_for_health_beside_a_driver_s_joints(tmp_path, state_at, kinds):
    assert [found["kind"] for found in with_low_states(tmp_path, standing(), state_at)] == kinds


@pytest.mark.parametrize(("topic", "upside_down"), [("/livox/imu", False), ("/imu_2", True)])
def test_a_lidar_s_imu_is_never_taken_for_the_trunk_s(tmp_path, topic, upside_down):
    rows = [[topic if name == "/imu" else name, *rest] for name, *rest in standing()]
    for imu in on(rows, topic):
        y, w = (-0.9914, 0.1305) if upside_down else (0.5, 0.866)
        imu.orientation = make("geometry_msgs/Quaternion", 0.0, y, 0.0, w)
    assert with_low_states(tmp_path, rows, lambda t: low_state()) == []
    assert replayed(tmp_path / "alone", rows)["kinds"] == ["no_imu"]


def test_a_jump_in_yaw_is_named_in_place_of_its_effect(tmp_path):
    rows = standing()
    for imu in on(rows, "/imu"):
        imu.angular_velocity.z = 0.001  # All zeros would count as no gyro.
    for imu in on(rows, "/imu")[25:]:
        imu.orientation = make("geometry_msgs/Quaternion", 0.0, 0.0, np.sin(0.26), np.cos(0.26))
    (found,) = replayed(tmp_path, rows)["findings"]
    assert (found["kind"], found["time_s"]) == ("yaw_jump", 0.5) and "30°" in found["text"]


@pytest.mark.parametrize(
    ("rate", "speeds", "kind"),
    [(1, [0.4] * 4, "command_rate"), (20, [0, 0.4] * 20, "command_conflict")],
)
def test_a_cmd_vel_that_is_slow_or_fought_over_is_named(tmp_path, rate, speeds, kind):
    rows = standing(len(speeds) / rate)
    for number, speed in enumerate(speeds):
        parts = (make("geometry_msgs/Vector3", x, 0.0, 0.0) for x in (speed, 0.0))
        rows.append(
            ["/cmd_vel", START + number * SECOND // rate, make("geometry_msgs/Twist", *parts)]
        )
    assert replayed(tmp_path, sorted(rows, key=lambda row: row[1]))["kinds"] == [kind]


@pytest.mark.parametrize(
    ("commands", "flickers"),
    [
        ([(0.4, 0, 0)] * 9 + [(0, 0, 0)], True),  # An idle joystick's node, at 1 Hz.
        ([(0, 0.5, 0), (0, 0, 0)], True),
        ([(0.4, 1, 0), (0.4, -1, 0)], False),
        ([(0.4, 0, 0)] * 5 + [(0, 0, 0)] * 5, False),
        ([(speed, 0, 0) for speed in np.arange(-0.3, 1, 0.2)], False),
    ],
)
def test_one_driver_s_changes_of_mind_are_no_fight(commands, flickers):
    watch = CommandWatch()
    for step in range(50):
        watch.add(step / 10, commands[step % len(commands)])
    assert (watch.flickers(5.0), watch.too_slow(5.0)) == (flickers, "")


def test_a_steadily_slow_camera_is_named_and_a_dropout_is_not_taken_for_one(tmp_path):
    rows = [row for row in standing(3.4) if row[0] != DEPTH or (row[1] - START) // 10**8 % 2]
    (found,) = replayed(tmp_path, rows)["findings"]
    assert "5 Hz, under the 9 Hz" in found["text"]
    watch = RateWatch()
    for stamp in np.cumsum(
        [1 / 15, 2 / 15] * 5 + [3.0] + [0.1] * 9
    ):  # Thinned from 15 Hz, at first.
        watch.add(stamp)
        assert not watch.trouble()


@pytest.mark.parametrize("nearest", [0.5, 0.7])
def test_a_minimum_range_is_named_in_place_of_its_holes(tmp_path, nearest):
    rows = with_depth(standing(1.2), lambda pixels, _: pixels * (pixels > 1000 * nearest))
    (found,) = replayed(tmp_path, rows)["findings"]
    assert f"minimum range seems to be {nearest} m" in found["text"]


def test_a_gap_or_a_far_limit_is_no_minimum_range():
    metres = floor() / 1000
    crossing = [metres * (metres > far_edge) for far_edge in np.linspace(0.8, 0.4, 20)]
    for frames in (crossing, [metres * (metres < 1)] * 20):
        watch = RangeWatch()
        for depth in frames:
            watch.add(depth)
        assert not watch.trouble()
