"""Walks in the simulator, with planted troubles, as the recorder would have written them."""

from collections import deque

import numpy as np
from bag_forms import camera_info, imu, joint_state, make
from depth_forms import header, raw

from nvm_control.policy.policy import Policy
from nvm_control.ros.messages import TargetTag
from nvm_control.ros.setup_note import SetupNote
from nvm_control.safety.checks import tilt_degrees
from nvm_perception.camera import Intrinsics
from nvm_perception.files.calibration import Calibration
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.mujoco.single import ROBOT, SingleRobot, millimetres

LENS, DEPTH = Intrinsics.from_fov(106, 60), "/camera/depth/image_rect_raw"
_START, _STEP, _SETTLING = 10**9, 20_000_000, 25


def walk(terrain, seconds, speed=0.5, *, seed=0, policy=None, robot=None, mount=None, **troubles):
    """Rows for `bag_forms.write`, up to the end or to a fall.

    The troubles are `friction`, `guard=False`, `knock` (degrees of pitch that the nodes know
    nothing of) and `late` (steps from a state to its targets, from the third second on).
    """
    policy = Policy(policy, mount and Calibration(mount), robot)
    mount, pilot = policy.memory.vision.mount, policy.pilot(guard=troubles.get("guard", True))
    conditions = Conditions(friction=(troubles.get("friction", 0.9),) * 2)
    sim = SingleRobot(terrain, seed, policy.drive, mount, policy.robot, LENS, conditions)
    sim.camera.knock(troubles.get("knock", 0))
    note = SetupNote(policy.id, policy.robot.name, mount)
    rows = [["/nvm/setup", _START, make("std_msgs/String", str(note))]]
    controller, sent = pilot.controller, deque([np.array([policy.drive.stand_pose])] * 20, 20)
    latent_ns, fallen = -1, 0
    for step in range(round(50 * seconds)):
        ns, state = _START + step * _STEP, sim.world.sense()
        rows += [["/imu", ns, imu(ns, state)], ["/joint_states", ns, joint_state(ns, state)]]
        controller.sense(ns / 1e9, state)
        for frames in sim.camera.tick(step, ROBOT):
            stamp, pixels = _START + round(frames.stamps[0] * 1e9), millimetres(frames.depth[0])
            rows.append([DEPTH, ns, raw(header(stamp), pixels, "16UC1")])
            rows.append(["/camera/depth/camera_info", ns, camera_info(stamp, LENS)])
            seen = pixels[None] * np.float32(0.001), LENS, np.array([stamp / 1e9])
            latent_ns = stamp if len(pilot.see(ROBOT, *seen, ns / 1e9)) else latent_ns
        late = troubles.get("late", 0) * (step >= 100)
        if step in (0, _SETTLING):
            rows.append(["/a1/mode", ns, make("std_msgs/String", "walk" if step else "stand")])
            controller.set_modes(["walk" if step else "stand"])
        if step >= _SETTLING:
            ahead, still = (make("geometry_msgs/Vector3", x, 0.0, 0.0) for x in (speed, 0.0))
            rows.append(["/cmd_vel", ns, make("geometry_msgs/Twist", ahead, still)])
            sent.append(controller.act(np.array([[speed, 0.0]]), ns / 1e9))
            made = policy.id, step - _SETTLING, latent_ns, *controller.followed[0].tolist()
            tag = TargetTag(*made, controller.guard.verdict(0), halt=controller.lost[0])
            targets = joint_state(ns, state)
            targets.position = sent[-1][0]
            targets.header.frame_id = str(tag)
            rows.append(["/a1/joint_targets", ns + late * _STEP + 3_000_000, targets])
        sim.world.step(sent[-1 - late])
        fallen += bool(fallen or tilt_degrees(state)[0] > 60 or sim.physics.pose[0, 2] < -2.5)
        if fallen > 10:
            break
    return sorted(rows, key=lambda row: row[1])
