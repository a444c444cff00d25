"""Drive a policy from a simulator that is not ours: plain MuJoCo, and the robot's URDF."""

import mujoco
import numpy as np

from nvm_control.robot.urdf import build_urdf
from nvm_sim_training.api import CONTROL_PERIOD, JOINT_NAMES, Policy, RobotState

policy = Policy()  # Or Policy("my_folder").
pilot, drive = policy.pilot(count=1), policy.drive
lens, eye = pilot.vision.intrinsics, pilot.vision.mount.optical_pose()

spec = mujoco.MjSpec.from_string(build_urdf(policy.robot))
spec.compiler.fusestatic = False
spec.worldbody.first_body().add_freejoint()
spec.body("trunk").add_site(name="imu", pos=policy.robot.imu_position)
spec.body("trunk").add_site(name="camera", pos=eye[:3], quat=eye[3:])
for kind in (mujoco.mjtSensor.mjSENS_GYRO, mujoco.mjtSensor.mjSENS_ACCELEROMETER):
    spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname="imu")
ground = {"group": 3, "contype": 1, "conaffinity": 1}
spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], **ground)
spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=[3, 0, 0], size=[2, 2, 0.1], **ground)
model = spec.compile()
model.dof_armature[6:] = policy.robot.armature
data = mujoco.MjData(model)
angles = [model.joint(name).qposadr[0] for name in JOINT_NAMES]
speeds = [model.joint(name).dofadr[0] for name in JOINT_NAMES]
data.qpos[2], data.qpos[angles] = 0.31, drive.stand_pose
mujoco.mj_forward(model, data)


def sense() -> RobotState:
    """Each field has a row for each robot."""
    joints = data.qpos[angles], data.qvel[speeds], data.qfrc_applied[speeds]
    imu = data.qpos[3:7], data.sensordata[:3], data.sensordata[3:]
    return RobotState(*(values[None].copy() for values in (*joints, *imu)))


def depth_image() -> np.ndarray:
    """Metres along the optical axis, and 0 where nothing is seen."""
    camera, only_ground = data.site("camera"), np.arange(6, dtype="u1") == 3
    rays = lens.rays().reshape(-1, 3) @ camera.xmat.reshape(3, 3).T
    depth = [mujoco.mj_ray(model, data, camera.xpos, ray, only_ground, 1, -1, None) for ray in rays]
    return np.reshape(depth, (1, lens.height, lens.width)).clip(0)


robots, command = np.array([0]), np.array([[0.4, 0.0]])  # Forward in m/s, and turn in rad/s.
for step in range(round(5 / CONTROL_PERIOD)):
    now = step * CONTROL_PERIOD
    pilot.controller.sense(now, sense())
    if step % 5 == 0:  # 10 Hz
        pilot.see(robots, depth_image(), lens, stamps=np.array([now]), now=now)
    targets = pilot.controller.act(command, now)[0]
    for _ in range(round(CONTROL_PERIOD / model.opt.timestep)):
        torque = drive.kp * (targets - data.qpos[angles]) - drive.kd * data.qvel[speeds]
        data.qfrc_applied[speeds] = torque
        mujoco.mj_step(model, data)

print(f"x {data.qpos[0]:.2f} z {data.qpos[2]:.2f}")  # On top of the step.
