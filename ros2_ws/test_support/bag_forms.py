"""Messages as bags of each kind, written by `rosbags` and not by our own code."""

import os
import shutil

import numpy as np
from depth_forms import header
from rosbags import rosbag1, rosbag2

from nvm_control.robot.joints import JOINT_NAMES
from nvm_perception.bags.bag import Bag, decode, typestore


def make(kind, *fields):
    return typestore().types[kind.replace("/", "/msg/")](*fields)


def joint_state(ns, state):
    fields = state.joint_pos[0], state.joint_vel[0], state.joint_torque[0]
    return make("sensor_msgs/JointState", header(ns), list(JOINT_NAMES), *map(np.copy, fields))


def imu(ns, state):
    gyro, accel = (make("geometry_msgs/Vector3", *v[0]) for v in (state.gyro, state.accel))
    turned = make("geometry_msgs/Quaternion", *np.roll(state.orientation[0], -1))
    fields = turned, np.zeros(9), gyro, np.zeros(9), accel, np.zeros(9)
    return make("sensor_msgs/Imu", header(ns), *fields)


def camera_info(ns, lens):
    k = np.array([lens.fx, 0, lens.cx, 0, lens.fy, lens.cy, 0, 0, 1])
    whole = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    model = "plumb_bob", np.zeros(5), k, np.eye(3).ravel(), np.zeros(12), 0, 0, whole
    return make("sensor_msgs/CameraInfo", header(ns), lens.height, lens.width, *model)


def read(path):
    """A list of [topic, received_ns, message]."""
    return [[record.topic, record.received_ns, decode(record)] for record in Bag(path).records()]


def write(path, messages, storage="MCAP", compression="NONE"):
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    return _fill(writer, messages, typestore(), typestore().serialize_cdr)


def write_ros1(path, messages, compression=None):
    writer = rosbag1.Writer(path.with_suffix(".bag"))
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])

    def serialise(message, kind):
        return typestore().cdr_to_ros1(typestore().serialize_cdr(message, kind), kind)

    return _fill(writer, messages, typestore(ros1=True), serialise)


def _fill(writer, messages, store, serialise):
    connections = {}
    with writer:
        for topic, received, message in messages:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], received, serialise(message, kind))
    return writer.path


def write_split(path, messages):
    """Twelve parts and no metadata, so that part 10 sorts before part 2 as plain text."""
    path.mkdir()
    size = -(-len(messages) // 12)
    for part in range(12):
        folder = write(path / f"run_{part}", messages[part * size : (part + 1) * size])
        shutil.move(folder / f"run_{part}.mcap", path)
        shutil.rmtree(folder)
    return path


def storage_file(path):
    return path if path.is_file() else max(path.iterdir(), key=lambda file: file.stat().st_size)


def cut_off(path, share):
    os.truncate(storage_file(path), int(storage_file(path).stat().st_size * share))
    return path


CONTAINERS = {
    "mcap": write,
    "mcap_zstd_chunks": lambda path, m: write(path, m, "MCAP", "STORAGE"),
    "mcap_zstd_file": lambda path, m: write(path, m, "MCAP", "FILE"),
    "mcap_bare": lambda path, m: storage_file(write(path, m)),
    "mcap_split": write_split,
    "sqlite": lambda path, m: write(path, m, "SQLITE3"),
    "sqlite_zstd_file": lambda path, m: write(path, m, "SQLITE3", "FILE"),
    "sqlite_zstd_messages": lambda path, m: write(path, m, "SQLITE3", "MESSAGE"),
    "sqlite_bare": lambda path, m: storage_file(write(path, m, "SQLITE3")),
    "ros1": write_ros1,
    "ros1_lz4": lambda path, m: write_ros1(path, m, "LZ4"),
}
