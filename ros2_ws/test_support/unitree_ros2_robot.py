"""A robot on `lowstate` and `lowcmd` that is asked to stand. It prints what it was sent."""

import gc
import json
import struct

from tf2_msgs.msg import TFMessage
from unitree_go.msg import LowCmd, LowState

from nvm_perception.nodes.base import LATCHED
from nvm_sim_training.nodes.rig import BRIDGE, Rig


def vendor_checksum(command):
    """Bit by bit, over the vendor's aligned C struct."""
    data = struct.pack("<3B21x", *command.head, command.level_flag)
    for m in command.motor_cmd:
        data += struct.pack("<B3x5f12x", m.mode, m.q, m.dq, m.tau, m.kp, m.kd)
    crc = 0xFFFFFFFF
    for (word,) in struct.iter_unpack("<I", data + bytes(64)):
        crc ^= word
        for _ in range(32):
            crc = (crc << 1 ^ 0x04C11DB7 * (crc >> 31)) & 0xFFFFFFFF
    return crc


def answer(command):
    commands.append(command)
    for motor, asked in zip(state.motor_state, command.motor_cmd, strict=True):
        motor.q = asked.q if asked.kp else motor.q
    states.publish(state)


gc.disable()  # A collection over all the commands kept would outlast the bridge's watchdog.
state, commands, links = LowState(), [], set()
state.imu_state.quaternion[0], state.imu_state.accelerometer[2] = 1, 9.81
for number, motor in enumerate(state.motor_state):
    motor.mode, motor.q = 1, (0.0, 1.2, -2.6)[number % 3]

with Rig({}) as rig:
    operator = rig.operator
    states = operator.create_publisher(LowState, "lowstate", 1)
    operator.create_subscription(LowCmd, "lowcmd", answer, 1)
    for topic, qos in (("/tf", 1), ("/tf_static", LATCHED)):
        operator.create_subscription(
            TFMessage,
            topic,
            lambda tf: links.update((t.header.frame_id, t.child_frame_id) for t in tf.transforms),
            qos,
        )
    rig.parameters[BRIDGE] |= {"transport": "unitree_ros2"}
    rig.start(BRIDGE, "nvm_control.nodes.policy")
    operator.insist("stand", "stand")
    standing = commands[-1]
    rig.nodes.processes[BRIDGE].terminate()
    operator.until(lambda: rig.nodes.processes[BRIDGE].poll() is not None)
    operator.wait(0.5)

sent = {"first": commands[0], "standing": standing, "last": commands[-1]}
report = {
    name: {key: getattr(command.motor_cmd[2], key) for key in ("mode", "q", "kp", "kd", "tau")}
    for name, command in sent.items()
}
intact = all(command.crc == vendor_checksum(command) for command in sent.values())
print(json.dumps({**report, "intact": intact, "tf": sorted(links)}))
