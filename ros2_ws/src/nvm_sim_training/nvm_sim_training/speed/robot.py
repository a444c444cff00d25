"""The robot's own nodes against the emulator, in real time. They need an otherwise idle machine."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image, Imu, JointState

from nvm_control.hardware.disk import free_megabytes
from nvm_perception.errors import InputError
from nvm_perception.nodes.process import ask_for_real_time
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, stamp_of
from nvm_sim_training.nodes.processes import PILOT_NODES
from nvm_sim_training.nodes.rig import BRIDGE, RECORDER, Rig

_SPEED = 0.4  # m/s
_LISTENER_PRIORITY = 15  # Its own wait for a core would count as the nodes' delay.
_SETTLING = 3.0  # s. The nodes outrank the emulator, and their first frames can starve it.
_RECORDED_MB = 450  # In a minute, with some to spare.


def damping_ms(trials: int, policy: str = "") -> dict[str, float]:
    """The longest time from losing the state to damping, and from losing the policy to halting."""
    took: dict[str, list[float]] = {"state": [], "targets": []}
    with Rig({"terrain": "flat"}, policy) as rig:
        operator, states = rig.operator, list[Message]()
        operator.create_subscription(Imu, topics.IMU, states.append, qos_profile_sensor_data)
        rig.start()
        for _ in range(trials):
            rig.walk(_SPEED)
            operator.until(lambda: operator.pose[0] > 0.2)
            started = time.time()
            rig.nodes.processes[PILOT_NODES[-1]].kill()
            operator.until(lambda: operator.mode != "walk")
            took["targets"].append(1000 * (time.time() - started))
            operator.plant("no_state")
            operator.until(lambda: operator.motors == "damping")
            took["state"].append(1000 * (operator.motors_since - stamp_of(states[-1])))
            rig.start(PILOT_NODES[-1])
            operator.recover()
    return {lost: round(max(times), 1) for lost, times in took.items()}


def _megabytes(rig: Rig) -> float:
    """Resident, summed over the robot's four nodes."""
    files = (Path(f"/proc/{rig.nodes.processes[n].pid}/status") for n in (BRIDGE, *PILOT_NODES))
    return round(sum(int(f.read_text().split("VmRSS:")[1].split()[0]) for f in files) / 1000)


def soak(minutes: float, policy: str = "") -> dict[str, float]:
    """A recorded walk, as a listener in another process sees it. Latencies are 99th percentiles."""
    ages: dict[str, list[float]] = {"targets": [], "latent": []}
    filmed: dict[float, float] = {}  # When each frame was sent, by its stamp.
    with TemporaryDirectory() as folder, Rig({"terrain": "flat"}, policy) as rig:
        operator, bag = rig.operator, Path(folder, "bag")
        if free_megabytes(bag) < (needed := _RECORDED_MB * (minutes + 2)):
            raise InputError(f"the soak's recording needs {needed:.0f} MB: set TMPDIR to more room")
        rig.parameters[RECORDER] = {"bag": str(bag)}

        # Each is timed as it reaches this process, and not after its wait for the callback.
        def on_targets(message: Message, info: dict[str, int]) -> None:
            # The first targets of a walk answer a state that arrived before the walk began.
            if message.header.frame_id.split()[1] != "0":
                ages["targets"].append(info["received_timestamp"] / 1e9 - stamp_of(message))

        def on_camera_info(message: Message, info: dict[str, int]) -> None:
            filmed[stamp_of(message)] = info["source_timestamp"] / 1e9  # Just before its image.

        def on_latent(message: Message, info: dict[str, int]) -> None:
            if stamp_of(message) in filmed:
                ages["latent"].append(info["received_timestamp"] / 1e9 - filmed[stamp_of(message)])

        rig.start()
        operator.wait(_SETTLING)
        ask_for_real_time(_LISTENER_PRIORITY)
        started = time.monotonic()
        rig.walk(_SPEED)
        for kind, topic, hear in (
            (JointState, topics.JOINT_TARGETS, on_targets),
            (CameraInfo, topics.camera_info_topic(topics.DEPTH_TOPICS[-1]), on_camera_info),
            (Image, topics.LATENT, on_latent),
        ):
            operator.create_subscription(kind, topic, hear, qos_profile_sensor_data)
        operator.turn = _SPEED / 2  # In a circle, to stay on the ground.
        operator.wait(6 * minutes)
        early = _megabytes(rig)
        operator.wait(54 * minutes)
        if operator.mode != "walk" or operator.problems["nvm_recorder"] != "ok":
            troubles = "; ".join(f"{n}: {t}" for n, t in operator.problems.items() if t != "ok")
            raise InputError(f"the walk or its recording ended early ({troubles})")
        recorded = sum(file.stat().st_size for file in bag.iterdir()) / 1e6
        return {
            "sensor_to_target_ms": round(1000 * float(np.percentile(ages["targets"], 99)), 1),
            "camera_to_latent_ms": round(1000 * float(np.percentile(ages["latent"], 99)), 1),
            "recorded_mb_a_minute": round(60 * recorded / (time.monotonic() - started)),
            "early_memory_mb": early,
            "last_memory_mb": _megabytes(rig),
        }
