"""A quadruped's free motion over one physics step.

The mass matrix is an arrow: each leg couples to the trunk and to no other. In the speeds
`joint speed + COUPLING @ trunk speed` it is block diagonal, so one 6x6 and four 3x3 inverses
solve it, and a contact touches only nine numbers.
"""

from nvm_perception.geometry import Array
from nvm_sim_training.engine import layout as at
from nvm_sim_training.engine.kernel import scalar
from nvm_sim_training.engine.vectors import (
    Frame,
    Vec,
    add,
    along,
    cross,
    dot,
    into,
    load,
    load_frame,
    out_of,
    store,
    sub,
    times,
    turned,
)

_GRAVITY = 9.81
_SUM_SIZE = 19
_STICKING_SPEED = 0.15  # rad/s, under which dry friction acts as a damper.
_STOP_STIFFNESS, _STOP_DAMPING = 400.0, 4.0  # Of a joint past its range.


@scalar
def _invert(values: Array, first: int, size: int) -> None:
    """In place. The matrix is positive definite, so it needs no pivoting."""
    for pivot in range(size):
        row = first + pivot * size
        scale = 1 / values[row + pivot]
        values[row + pivot] = 1
        for column in range(size):
            values[row + column] *= scale
        for other in range(first, first + size * size, size):
            if other != row:
                factor = values[other + pivot]
                values[other + pivot] = 0
                for column in range(size):
                    values[other + column] -= factor * values[row + column]


@scalar
def _weigh_link(
    work: Array,
    first: int,
    mass: float,
    inertia: Frame,
    frame: Frame,
    origin: Vec,
    arm: Vec,
    motion: Frame,
) -> None:
    """Fill one link's `SUMS`. `motion` is its spin, and how that and its origin accelerate."""
    spin, spin_rate, accel = motion
    centre = add(origin, arm)
    force = times(add(accel, add(cross(spin_rate, arm), cross(spin, cross(spin, arm)))), mass)
    momentum = out_of(frame, into(inertia, into(frame, spin)))
    torque = add(out_of(frame, into(inertia, into(frame, spin_rate))), cross(spin, momentum))
    work[first] = mass
    store(work, first + 1, times(centre, mass))
    for axis in range(3):
        own = out_of(frame, into(inertia, (frame[0][axis], frame[1][axis], frame[2][axis])))
        store(work, first + 4 + 3 * axis, along(own, centre, -mass * centre[axis]))
        work[first + 4 + 4 * axis] += mass * dot(centre, centre)
    store(work, first + 13, force)
    store(work, first + 16, add(torque, cross(centre, force)))


@scalar
def _add_to_trunk(work: Array) -> None:
    """Add the body in the first of `SUMS` to the trunk's 6x6 block, as if it were rigid."""
    moment = load(work, at.SUMS + 1)
    for axis in range(3):
        lever = cross(moment, (1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2)))
        for other in range(3):
            work[at.TRUNK_INVERSE + 6 * axis + other] += work[at.SUMS + 4 + 3 * axis + other]
            work[at.TRUNK_INVERSE + 6 * other + 3 + axis] += lever[other]
            work[at.TRUNK_INVERSE + 6 * (3 + axis) + other] += lever[other]
        work[at.TRUNK_INVERSE + 7 * (3 + axis)] += work[at.SUMS]
        work[at.TRUNK_FORCE + axis] -= work[at.SUMS + 16 + axis]
        work[at.TRUNK_FORCE + 3 + axis] -= work[at.SUMS + 13 + axis]


@scalar
def _pose_leg(work: Array, model: Array, traits: Array, state: Array, leg: int) -> None:
    """Fill `JOINTS` and `TOES`, and `SUMS` for each link with all that hangs from it."""
    frame, spin = load_frame(state, at.FRAME), load(state, at.SPIN)
    origin, spin_rate, accel = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0, _GRAVITY)
    scale = traits[at.LEG_SCALE] + 0.0
    thigh, calf = scale * model[at.LENGTHS], scale * model[at.LENGTHS + 1]
    for part in range(3):
        joint = 3 * leg + part
        angle, speed = state[at.JOINT_POS + joint], state[at.JOINT_VEL + joint]
        if part == 0:
            offset, axis = out_of(frame, load(model, at.HIPS + 3 * leg)), frame[0]
            y, z = turned(frame[1], frame[2], angle)
            frame = axis, y, z
        else:
            outwards = model[at.THIGH_Y] * (2.0 * (leg % 2) - 1)
            offset = times(frame[1], outwards) if part == 1 else times(frame[2], -thigh)
            axis = frame[1]
            z, x = turned(frame[2], frame[0], angle)
            frame = x, axis, z
        origin = add(origin, offset)
        accel = add(accel, add(cross(spin_rate, offset), cross(spin, cross(spin, offset))))
        spin_rate = along(spin_rate, cross(spin, axis), speed)
        spin = along(spin, axis, speed)
        store(work, at.JOINTS + 6 * joint, origin)
        store(work, at.JOINTS + 6 * joint + 3, axis)
        link, first = at.LINKS + at.LINK_SIZE * (1 + joint), at.SUMS + _SUM_SIZE * part
        mass, inertia = model[link] * traits[at.LINK_MASS] + 0.0, load_frame(model, link + 4)
        arm = out_of(frame, load(model, link + 1))
        _weigh_link(work, first, mass, inertia, frame, origin, arm, (spin, spin_rate, accel))
    store(work, at.TOES + 3 * leg, along(origin, frame[2], -calf))
    for index in range(at.SUMS + 2 * _SUM_SIZE - 1, at.SUMS - 1, -1):
        work[index] += work[index + _SUM_SIZE]


@scalar
def _motor(
    model: Array, traits: Array, state: Array, joint: int, target: float
) -> tuple[float, float, float]:
    """The asked torque, the torque on the joint, and the damping to be integrated implicitly."""
    angle, speed = state[at.JOINT_POS + joint], state[at.JOINT_VEL + joint]
    limit, top_speed = model[at.MAX_TORQUE + joint], model[at.MAX_SPEED + joint]
    wanted = traits[at.KP + joint] * (target - angle) - traits[at.KD + joint] * speed
    asked = min(max(wanted, -limit), limit)
    share = traits[at.STRENGTH + joint] - traits[at.FADE] * min(abs(speed) / top_speed, 1.0)
    torque, damping = asked * share, traits[at.KD + joint] * share * (asked == wanted)
    spare = (top_speed - abs(speed)) / (top_speed - model[at.FULL_SPEED + joint])
    driving = model[at.DRIVING_TORQUE + joint] * min(max(spare, 0.0), 1.0)
    driving = limit + traits[at.CURVE] * (driving - limit)
    if torque * speed > 0 and abs(torque) > driving:
        torque, damping = torque * driving / abs(torque), 0.0
    drag = traits[at.DAMPING] + traits[at.DRY_FRICTION + joint] / max(abs(speed), _STICKING_SPEED)
    past = angle - min(max(angle, model[at.LOWER + joint]), model[at.UPPER + joint])
    if past != 0:
        torque -= _STOP_STIFFNESS * past
        drag += _STOP_DAMPING
    return asked, torque - drag * speed, damping + drag


@scalar
def _free_leg(
    work: Array, model: Array, traits: Array, state: Array, targets: Array, report: Array, leg: int
) -> None:
    """Fold a posed leg into the trunk's block, and give its decoupled speeds without contacts."""
    block = at.LEG_INVERSE + 9 * leg
    for part in range(3):
        joint, sums = 3 * leg + part, at.SUMS + _SUM_SIZE * part
        axis = load(work, at.JOINTS + 6 * joint + 3)
        sweep, moment = cross(load(work, at.JOINTS + 6 * joint), axis), load(work, sums + 1)
        angular = add(into(load_frame(work, sums + 4), axis), cross(moment, sweep))
        linear = along(cross(axis, moment), sweep, work[sums])
        store(work, at.MOMENTA + 6 * part, angular)
        store(work, at.MOMENTA + 6 * part + 3, linear)
        for upper in range(part + 1):
            first = at.JOINTS + 6 * (3 * leg + upper)
            about = sub(angular, cross(load(work, first), linear))
            entry = dot(load(work, first + 3), about)
            work[block + 3 * upper + part] = work[block + 3 * part + upper] = entry
        asked, torque, damping = _motor(model, traits, state, joint, targets[joint])
        report[at.TORQUE + joint] = asked
        work[block + 4 * part] += model[at.ROTOR + joint] * traits[at.ARMATURE] + at.STEP * damping
        bias = dot(axis, load(work, sums + 16)) + dot(sweep, load(work, sums + 13))
        work[at.LEG_FORCE + part] = torque - bias
    _invert(work, block, 3)
    for part in range(3):
        joint, inverse = 3 * leg + part, load(work, block + 3 * part)
        speed = state[at.JOINT_VEL + joint] + at.STEP * dot(inverse, load(work, at.LEG_FORCE))
        for axis_index in range(6):
            first = at.MOMENTA + axis_index
            coupling = dot(
                inverse, (work[first] + 0.0, work[first + 6] + 0.0, work[first + 12] + 0.0)
            )
            work[at.COUPLING + 6 * joint + axis_index] = coupling
            speed += coupling * work[at.SPEEDS + axis_index]
            work[at.TRUNK_FORCE + axis_index] -= coupling * work[at.LEG_FORCE + part]
            for other in range(6):
                shared = coupling * work[at.MOMENTA + 6 * part + other]
                work[at.TRUNK_INVERSE + 6 * axis_index + other] -= shared
        work[at.SPEEDS + 6 + joint] = speed


@scalar
def move_freely(
    work: Array, model: Array, traits: Array, state: Array, targets: Array, report: Array
) -> None:
    """Fill `SPEEDS` with those after a step under gravity and the motors alone."""
    for index in range(at.TRUNK_INVERSE, at.TRUNK_FORCE + 6):
        work[index] = 0
    frame, spin, zero = load_frame(state, at.FRAME), load(state, at.SPIN), (0.0, 0.0, 0.0)
    store(work, at.SPEEDS, spin)
    store(work, at.SPEEDS + 3, load(state, at.VELOCITY))
    mass, inertia = model[at.LINKS] + traits[at.PAYLOAD] + 0.0, load_frame(model, at.LINKS + 4)
    arm = out_of(frame, add(load(model, at.LINKS + 1), load(traits, at.MASS_SHIFT)))
    _weigh_link(work, at.SUMS, mass, inertia, frame, zero, arm, (spin, zero, (0.0, 0.0, _GRAVITY)))
    _add_to_trunk(work)
    for leg in range(4):
        _pose_leg(work, model, traits, state, leg)
        _add_to_trunk(work)
        _free_leg(work, model, traits, state, targets, report, leg)
    _invert(work, at.TRUNK_INVERSE, 6)
    for axis in range(6):
        for other in range(6):
            response = work[at.TRUNK_INVERSE + 6 * axis + other]
            work[at.SPEEDS + axis] += at.STEP * response * work[at.TRUNK_FORCE + other]
