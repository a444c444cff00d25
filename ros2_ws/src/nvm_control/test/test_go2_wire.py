"""`go2_messages.json` holds messages as the vendor's Python SDK serialised and sealed them.

Its states were accepted by our bridge. Its commands are our bridge's, which the SDK had received
over DDS and whose checksums it had confirmed.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvm_control.hardware.go2 import wire
from nvm_control.hardware.go2.handover import is_lying
from nvm_control.hardware.go2.motor_links import MotorLinks
from nvm_control.hardware.go2.wire import LOW_COMMAND, LOW_STATE
from nvm_control.hardware.remote import Remote
from nvm_control.policy.observation import COMMAND_LIMITS
from nvm_control.robot.spec import A1, robot_named
from nvm_control.safety import checks
from nvm_control.safety.modes import DAMPING, LIMP, MotorCommand
from nvm_control.safety.notices import Grade, heat_notice

GO2 = robot_named("go2")
MESSAGES = json.loads(Path(__file__).with_name("go2_messages.json").read_text())
STATES, COMMANDS = (
    {name: bytes.fromhex(text) for name, text in MESSAGES[kind].items()}
    for kind in ("states", "commands")
)


def report(name):
    assert LOW_STATE.fits(STATES[name])
    return wire.report_of(LOW_STATE.decode(STATES[name]))


def test_the_sdk_s_state_reads_as_it_was_filled():
    reading, joints = report("standing").reading, np.arange(12)
    np.testing.assert_allclose(reading.state.joint_pos[0], GO2.stand_pose, atol=1e-6)
    assert (reading.state.joint_vel[0] == (joints - 6) / 64).all()
    assert (reading.state.joint_torque[0] == joints - 2.5).all()
    assert (reading.temperatures == 67 + joints).all()
    assert reading.state.orientation[0] == pytest.approx([-0.96, 0, 0, -0.28])
    assert reading.state.gyro[0].tolist() == [1 / 64, -1 / 32, 1 / 128]
    assert reading.state.accel[0].tolist() == [-0.125, 0.25, 9.5625]
    assert Remote(COMMAND_LIMITS).request(report("stop_held").remote) == "stop"


def test_a_healthy_go2_passes_limits_that_would_stop_an_a1():
    assert checks.unfit_to_stand(report("lying").reading, GO2) == ""
    assert heat_notice(report("lying").reading, GO2).grade == Grade.NONE
    assert "78 °C" in heat_notice(report("lying").reading, A1).cause
    links = MotorLinks()
    for now, name in enumerate(STATES):
        links.update(LOW_STATE.decode(STATES[name]), now)
    assert (links.notice.cause, links.lost, report("lying").reading.battery) == ("", 0, 63)


def test_only_a_robot_with_all_its_feet_drawn_up_is_lying():
    assert not is_lying(report("standing").reading.state, GO2)
    state = report("lying").reading.state
    assert is_lying(state, GO2)
    state.joint_pos[0] = [-0.07, 1.24, -2.8, 0.07, 1.24, -2.8, -0.4, 1.25, -2.8, 0.4, 1.25, -2.8]
    assert is_lying(state, GO2)
    state.joint_pos[0, 9:] = GO2.stand_pose[9:]
    assert not is_lying(state, GO2)


@given(st.integers(4, LOW_STATE.size - 1), st.integers(0, 7))
def test_a_flipped_bit_is_refused_or_only_padding(place, bit):
    spoilt = bytearray(STATES["standing"])
    spoilt[place] ^= 1 << bit
    state = LOW_STATE.decode(bytes(spoilt))
    assert state is None or state == LOW_STATE.decode(STATES["standing"])


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("limp", LIMP),
        ("damping", DAMPING),
        ("stand", MotorCommand(np.array(GO2.stand_pose), 60, 4)),
    ],
)
def test_our_commands_are_those_that_the_sdk_accepted(name, command):
    assert wire.pack_command(command, GO2)[4:] == COMMANDS[name][4 : LOW_COMMAND.size]


def test_targets_are_clipped_to_the_go2_s_own_ranges():
    message = wire.pack_command(MotorCommand(np.tile([1.0, -1.5, -1.5], 4), 30, 1), GO2)
    q = LOW_COMMAND.decode(message)["motor_cmd"]["q"]
    assert q[[0, 1, 7]] == pytest.approx([1.0, -1.5, -0.5236])
