"""A robot as a MuJoCo model, with empty slots for the boxes that are near it."""

import mujoco

from nvm_control.robot.joints import JOINT_NAMES, LEGS, Link
from nvm_control.robot.spec import RobotSpec

PHYSICS_STEP = 0.005  # s
FAR_AWAY = (0.0, 0.0, -1000.0)

# Columns of `sensordata`. The contact sensors count contacts.
ACCEL, TORQUE = slice(0, 3), slice(3, 15)
TRUNK_CONTACT, FOOT_CONTACT, ALL_CONTACTS = 15, slice(16, 20), 20
FOOT_FORCE = slice(21, 33)  # Only in the `field` model.

_GEOM = mujoco.mjtGeom


def _add_shape(body: mujoco.MjsBody, link: Link, robot: RobotSpec) -> None:
    """The robot's shapes meet the course and never each other. The hips meet nothing."""
    part = link.name.split("_")[-1]
    if part == "hip":
        return
    geom = body.add_geom(name=link.name, contype=1, conaffinity=0, pos=link.shape_centre)
    if part == "trunk":
        geom.type, geom.size = _GEOM.mjGEOM_BOX, [side / 2 for side in link.size]
    elif part == "foot":
        geom.type, geom.size = _GEOM.mjGEOM_SPHERE, [robot.foot_radius, 0, 0]
    else:  # A capsule as thick as the vendor's box collides much faster.
        geom.type, geom.size = _GEOM.mjGEOM_CAPSULE, [link.size[0] / 2, link.size[2] / 2, 0]
    if part == "calf":  # It ends where the foot begins, or it would touch whenever the foot sinks.
        geom.size[1] -= robot.foot_radius / 2
        geom.pos[2] += robot.foot_radius / 2


def _add_motor(spec: mujoco.MjSpec, body: mujoco.MjsBody, link: Link, robot: RobotSpec) -> None:
    name = f"{link.name}_joint"
    index = JOINT_NAMES.index(name)
    limits = [robot.joint_lower[index], robot.joint_upper[index]]
    body.add_joint(name=name, axis=link.axis, range=limits, armature=robot.armature[index])
    motor = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    motor.biastype = mujoco.mjtBias.mjBIAS_AFFINE
    motor.forcerange = [-robot.max_torque[index], robot.max_torque[index]]


def _add_sensors(spec: mujoco.MjSpec, robot: RobotSpec, field: bool) -> None:
    sensor, kind = mujoco.mjtSensor, mujoco.mjtObj
    spec.body("trunk").add_site(name="imu", pos=robot.imu_position)
    spec.add_sensor(type=sensor.mjSENS_ACCELEROMETER, objtype=kind.mjOBJ_SITE, objname="imu")
    for name in JOINT_NAMES:
        spec.add_sensor(type=sensor.mjSENS_ACTUATORFRC, objtype=kind.mjOBJ_ACTUATOR, objname=name)
    count = {"type": sensor.mjSENS_CONTACT, "intprm": [1, 0, 1]}
    feet = [f"{leg}_foot" for leg in LEGS]
    spec.add_sensor(objtype=kind.mjOBJ_BODY, objname="trunk", **count)  # With its head.
    for name in feet:
        spec.add_sensor(objtype=kind.mjOBJ_GEOM, objname=name, **count)
    spec.add_sensor(objtype=kind.mjOBJ_BODY, objname="world", **count)
    net_force = {"type": sensor.mjSENS_CONTACT, "intprm": [2, 3, 1]}
    for name in feet if field else ():
        spec.add_sensor(objtype=kind.mjOBJ_GEOM, objname=name, **net_force)


def build_model(
    box_slots: int, robot: RobotSpec, cross_check: bool = False, field: bool = False
) -> mujoco.MjModel:
    """Geoms 0 to `box_slots` - 1 are the slots. Body 1 is the trunk.

    The `cross_check` has another integrator, step and contact model, which no training uses.
    The `field` model has a head, and measures the loads on its feet.
    """
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.compiler.fusestatic = True
    spec.option.timestep = PHYSICS_STEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # No cap on its iterations but MuJoCo's: a solver that is cut short throws a sliding robot up.
    spec.option.tolerance = 1e-5
    if cross_check:
        spec.option.timestep = PHYSICS_STEP / 4
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_EULER
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
        spec.option.tolerance = 1e-8
    # The mid-phase's tree of boxes would go stale as the slots are refilled.
    disable = mujoco.mjtDisableBit
    spec.option.disableflags = disable.mjDSBL_MIDPHASE | disable.mjDSBL_ISLAND
    spec.visual.global_.bvactive = 0
    # A geom that is compiled upright is taken to stay so.
    slot = {"type": _GEOM.mjGEOM_BOX, "size": [0.1] * 3, "pos": FAR_AWAY, "quat": [0, 1, 0, 0]}
    for _ in range(box_slots):
        spec.worldbody.add_geom(contype=0, conaffinity=1, **slot)
    for link in robot.links:
        parent = spec.body(link.parent) if link.parent else spec.worldbody
        body = parent.add_body(name=link.name, pos=link.origin, mass=link.mass)
        xx, xy, xz, yy, yz, zz = link.inertia
        body.ipos, body.fullinertia = link.centre_of_mass, [xx, yy, zz, xy, xz, yz]
        body.explicitinertial = True
        _add_shape(body, link, robot)
        if link.parent is None:
            body.add_freejoint()
        elif link.axis is not None:
            _add_motor(spec, body, link, robot)
    if field:
        head = {"type": _GEOM.mjGEOM_BOX, "pos": robot.head.centre, "size": robot.head.half_sizes}
        spec.body("trunk").add_geom(name="head", contype=1, conaffinity=0, **head)
    _add_sensors(spec, robot, field)
    return spec.compile()
