import json
import socket
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvm_control.hardware.a1 import protocol
from nvm_control.hardware.a1.link import UdpLink
from nvm_control.hardware.a1.loss import LossCounter
from nvm_control.hardware.remote import Remote, key_bits
from nvm_control.policy.observation import COMMAND_LIMITS, CommandLimits
from nvm_control.robot.spec import A1
from nvm_control.safety.modes import DAMPING, LIMP, MotorCommand

PACKETS = json.loads((Path(__file__).parent / "a1_packets.json").read_text())
STATE = bytes.fromhex(PACKETS["state"]["hex"])


def packed(command):
    return protocol.pack_command(*protocol.servo_values(command, A1))


def motors_of(datagram):
    return np.frombuffer(datagram, protocol.COMMAND)["motors"][0, :12]


@pytest.mark.parametrize("packet", PACKETS["commands"][1:], ids=lambda packet: packet["name"])
def test_commands_are_the_vendor_s_bytes(packet):
    values = (packet[key] for key in ("q", "dq", "tau", "kp", "kd"))
    assert protocol.pack_command(*values).hex() == packet["hex"]


def test_limp_is_the_vendor_s_idle_packet():
    assert packed(LIMP).hex() == PACKETS["commands"][0]["hex"]


def test_damping_is_servo_mode_with_kd_alone():
    motors = motors_of(packed(DAMPING))
    assert (motors["mode"] == protocol.SERVO).all()
    assert (motors["kd"] > 0).all()
    assert not (motors["kp"].any() or motors["tau"].any() or motors["dq"].any())


def test_a_state_reads_as_the_vendor_reads_it():
    report, expected = protocol.unpack_state(STATE), PACKETS["state"]
    keys = ("q", "dq", "tau", "quaternion_wxyz", "gyro", "accelerometer")
    for key, values in zip(keys, vars(report.reading.state).values(), strict=True):
        np.testing.assert_allclose(values[0], expected[key], atol=1e-7)
    assert report.reading.temperatures.tolist() == expected["temperature"]
    assert report.reading.in_servo.all()
    assert report.remote["keys"] == expected["remote_keys"] == key_bits("L2+B")


@given(st.lists(st.integers(0, 2**32 - 1), max_size=8))
def test_the_checksum_equals_a_bit_loop(words):
    crc = 0xFFFFFFFF
    for word in words:
        crc ^= word
        for _ in range(32):
            crc = (crc << 1 ^ 0x04C11DB7 * (crc >> 31)) & 0xFFFFFFFF
    assert protocol.checksum(np.array(words, "<u4").tobytes()) == crc


@given(st.floats(-1e9, 1e9), st.floats(0.1, 1e9), st.floats(-1e9, 1e9))
def test_nothing_wraps_or_leaves_its_range(target, kp, kd):
    motors = motors_of(packed(MotorCommand(np.full(12, target), kp, kd)))
    assert (motors["kp"] == int(min(kp, protocol.MAX_KP) * 32)).all()
    assert (motors["kd"] >= 0).all()
    assert ((motors["q"] > A1.joint_lower - 1e-6) & (motors["q"] < A1.joint_upper + 1e-6)).all()


def test_a_nan_is_never_packed():
    with pytest.raises(FloatingPointError):
        packed(MotorCommand(np.full(12, np.nan), 20, 1))


@pytest.mark.parametrize(
    ("datagram", "stranger", "verdict", "hint"),
    [
        (STATE, False, "received", "is the robot on"),
        (STATE, True, "wrong_sender", "is the robot on"),
        (STATE + b"\x55" * 49, False, "received", "is the robot on"),
        (STATE[:-4] + bytes(40), False, "wrong_length", "Go1"),
        (STATE[:-1], False, "wrong_length", "770 bytes"),
        (STATE[:70] + b"\x55" + STATE[71:], False, "wrong_checksum", "checksum"),
    ],
    ids=["sound", "sender", "as a real A1 sends it", "Go1", "short", "checksum"],
)
def test_bad_packets_are_dropped_and_counted(datagram, stranger, verdict, hint):
    with (
        socket.socket(type=socket.SOCK_DGRAM) as robot,
        socket.socket(type=socket.SOCK_DGRAM) as other,
    ):
        robot.bind(("127.0.0.1", 0))
        link = UdpLink(*robot.getsockname(), 0)
        link.send(LIMP)
        (other if stranger else robot).sendto(datagram, robot.recvfrom(2048)[1])
        report = link.receive()
        link.close()
    assert (report is not None) == (verdict == "received")
    assert +link.counts == {"sent": 1, verdict: 1}
    assert hint in link.describe_silence()


@pytest.mark.parametrize(("period", "jitter"), [(1000, 60), (2000, 0), (1, 0)])
@pytest.mark.parametrize("share", [0, 0.03, 0.5])
def test_loss_is_true_at_any_rate_and_unit_of_the_robot_s_clock(period, jitter, share):
    rng, counts = np.random.default_rng(0), Counter()
    ticks = (np.arange(-2000, 2000) * period + rng.integers(0, jitter + 1, 4000)) % 2**32
    counter, arrived = LossCounter(counts), ticks[rng.random(4000) >= share]
    for tick in arrived.tolist():
        counter.add(tick)
    assert counts["lost"] == pytest.approx(4000 - len(arrived), rel=0.06)


def held(chord="", **sticks):
    remote = np.zeros(1, protocol.REMOTE)[0]
    remote["keys"] = key_bits(chord) if chord else 0
    for name, value in sticks.items():
        remote[name] = value
    return remote


def test_keys_count_once_when_pressed_anew_and_stop_always():
    remote = Remote(COMMAND_LIMITS)
    chords = [
        "L2+A",
        "",
        "L2",
        "L2+A",
        "L2+A",
        "",
        "Start",
        "Start+L2+B",
        "L2+B",
        "L2+X",
        "",
        "L2+X",
    ]
    asked = [remote.request(held(chord)) for chord in chords]
    assert [request for request in asked if request] == [
        "stand",
        "walk",
        "stop",
        "stop",
        "lie_down",
    ]
    assert asked[0] is None


def test_sticks_steer_outside_their_dead_zone():
    remote = Remote(CommandLimits((0, -0.8, 0), (0.6, 0.8, 0)))
    assert remote.steering(held(ly=0.5, rx=1)) == (0.3, -0.8, 0)  # To the right is clockwise.
    for forward in (0.05, -1, np.nan):
        assert not any(remote.steering(held(ly=forward)))


@pytest.mark.parametrize("sent", [None, 0, 39])
def test_a_remote_is_on_while_any_of_its_bytes_is_set(sent):
    datagram = bytearray(protocol.STATE.itemsize)
    if sent is not None:
        datagram[protocol.STATE.fields["remote"][1] + sent] = 0x55
    assert protocol.unpack_state(bytes(datagram)).reading.remote_on == (sent is not None)


def test_sticks_reverse_and_step_sideways_as_far_as_the_policy_can():
    remote = Remote(COMMAND_LIMITS)
    assert remote.steering(held(ly=-1, lx=0.5)) == pytest.approx((-0.3, 0, -0.15))
    assert remote.steering(held(ly=1.2, rx=-1)) == pytest.approx((1, 1, 0))
