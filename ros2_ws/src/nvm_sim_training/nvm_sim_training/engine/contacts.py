"""The legs against the course: damped springs with Coulomb friction, solved by Gauss-Seidel."""

import math

from nvm_perception.geometry import Array
from nvm_sim_training.engine import layout as at
from nvm_sim_training.engine.boxes import AXES, HALF, distance, segment_distance, within
from nvm_sim_training.engine.kernel import scalar
from nvm_sim_training.engine.vectors import (
    Vec,
    add,
    along,
    cross,
    dot,
    load,
    load_frame,
    out_of,
    store,
    sub,
    unit,
)

_FOOT = 2  # After the thigh and the calf.
_CONTACT_SIZE = 12
_HARD = 4e4  # N/m of a shin, and of a foot once its rubber is pressed flat,
_FLAT = 36.0  # which takes this many N.
_SWEEPS = 8
_MAX_PUSH_OUT = 1.0  # m/s


@scalar
def _fill_row(work: Array, row: int, leg: int, joints: int, point: Vec, direction: Vec) -> None:
    """The speed along `direction` of a point that the first `joints` of a leg move."""
    store(work, row + at.JACOBIAN, cross(point, direction))
    store(work, row + at.JACOBIAN + 3, direction)
    for part in range(3):
        joint = 3 * leg + part
        lever = sub(point, load(work, at.JOINTS + 6 * joint))
        speed = dot(cross(load(work, at.JOINTS + 6 * joint + 3), lever), direction)
        speed *= part < joints
        work[row + at.JACOBIAN + 6 + part] = speed
        for axis in range(6):
            work[row + at.JACOBIAN + axis] -= work[at.COUPLING + 6 * joint + axis] * speed
    of_spin, of_velocity = load(work, row + at.JACOBIAN), load(work, row + at.JACOBIAN + 3)
    of_joints, own = load(work, row + at.JACOBIAN + 6), 0.0
    for index in range(9):
        if index < 6:
            first = at.TRUNK_INVERSE + 6 * index
            response = dot(load(work, first), of_spin) + dot(load(work, first + 3), of_velocity)
        else:
            response = dot(load(work, at.LEG_INVERSE + 9 * leg + 3 * (index - 6)), of_joints)
        work[row + at.RESPONSE + index] = response
        own += response * work[row + at.JACOBIAN + index]
    work[row + at.SELF_RESPONSE], work[row + at.AIM], work[row + at.IMPULSE] = own, 0, 0


@scalar
def find_contacts(
    work: Array, model: Array, traits: Array, position: Vec, boxes: Array, near: int
) -> int:
    """Fill `CONTACTS`, with each one's point and depth in its first row. Returns how many."""
    count, length = 0, model[at.SEGMENT] * traits[at.LEG_SCALE]
    for slot in range(near):
        box = boxes[int(work[at.NEAR + slot])]
        half = load(box, HALF)
        for leg in range(4):
            knee = load(work, at.JOINTS + 18 * leg + 12)
            knee_in_box = within(box, add(position, knee))
            if distance(half, knee_in_box)[0] > length + model[at.RADII + _FOOT]:
                continue
            for part in range(3):
                end = load(work, at.TOES + 3 * leg if part else at.JOINTS + 18 * leg + 6)
                if part == 1:  # The calf ends where the foot begins.
                    end = along(end, sub(knee, end), model[at.RADII + _FOOT] / length)
                end_in_box = within(box, add(position, end))
                if part == _FOOT:
                    (apart, normal), share = distance(half, end_in_box), 1.0
                else:
                    apart, normal, share = segment_distance(half, knee_in_box, end_in_box)
                depth = model[at.RADII + part] - apart
                if depth <= 0 or count == at.MAX_CONTACTS:
                    continue
                normal = out_of(load_frame(box, AXES), normal)
                point = along(along(knee, sub(end, knee), share), normal, -apart - depth / 2)
                contact, row = (
                    at.CONTACTS + _CONTACT_SIZE * count,
                    at.ROWS + 3 * at.ROW_SIZE * count,
                )
                work[contact], work[contact + 1], work[row + at.AIM] = leg, part, depth
                store(work, contact + 2, normal)
                store(work, row, point)
                count += 1
    return count


@scalar
def _prepare(work: Array, traits: Array, index: int) -> None:
    contact, row = at.CONTACTS + _CONTACT_SIZE * index, at.ROWS + 3 * at.ROW_SIZE * index
    point, depth, normal = load(work, row), work[row + at.AIM], load(work, contact + 2)
    tangent = unit(cross(normal, (0.0, 1.0, 0.0) if abs(normal[1]) < 0.9 else (1.0, 0.0, 0.0)))
    store(work, contact + 5, tangent)
    store(work, contact + 8, cross(normal, tangent))
    leg, joints = int(work[contact]), 3 if work[contact + 1] else 2
    for side in range(3):
        direction = load(work, contact + 2 + 3 * side)
        _fill_row(work, row + at.ROW_SIZE * side, leg, joints, point, direction)
    # One step size for both directions of friction, so that it opposes the sliding.
    first, second = row + at.ROW_SIZE + at.SELF_RESPONSE, row + 2 * at.ROW_SIZE + at.SELF_RESPONSE
    work[first] = work[second] = max(work[first], work[second])
    # Only a sole gives. A foot that was soft all round would sink into any crack.
    stiffness, time = traits[at.STIFFNESS] + 0.0, traits[at.CONTACT_TIME] + at.STEP
    give = _FLAT / stiffness * max(normal[2], 0.0) ** 4 * (work[contact + 1] == _FOOT)
    force = stiffness * depth + _HARD * max(depth - give, 0.0)
    stiffness += _HARD * (depth > give)
    work[row + at.AIM] = min(force / (stiffness * time), _MAX_PUSH_OUT)
    work[contact + 11] = 1 / (at.STEP * stiffness * time)


@scalar
def _wanted_impulse(work: Array, row: int, leg: int, softness: float) -> float:
    speed = 0.0
    for index in range(9):
        speed += work[row + at.JACOBIAN + index] * work[at.SPEEDS + index + 3 * leg * (index > 5)]
    impulse = work[row + at.IMPULSE]
    error = work[row + at.AIM] - speed - softness * impulse
    return impulse + error / (work[row + at.SELF_RESPONSE] + softness)


@scalar
def _set_impulse(work: Array, row: int, leg: int, impulse: float) -> None:
    change, work[row + at.IMPULSE] = impulse - work[row + at.IMPULSE], impulse
    for index in range(9):
        work[at.SPEEDS + index + 3 * leg * (index > 5)] += change * work[row + at.RESPONSE + index]


@scalar
def resolve_contacts(work: Array, traits: Array, report: Array, count: int) -> None:
    """Add the contacts' impulses to `SPEEDS`, and report the forces."""
    creep = traits[at.CREEP] / at.STEP
    for index in range(count):
        _prepare(work, traits, index)
    for _ in range(_SWEEPS):
        for index in range(count):
            contact = at.CONTACTS + _CONTACT_SIZE * index
            leg, softness = int(work[contact]), work[contact + 11] + 0.0
            row = at.ROWS + 3 * at.ROW_SIZE * index
            pressing = max(_wanted_impulse(work, row, leg, softness), 0.0)
            _set_impulse(work, row, leg, pressing)
            first, second = row + at.ROW_SIZE, row + 2 * at.ROW_SIZE
            x, y = (
                _wanted_impulse(work, first, leg, creep),
                _wanted_impulse(work, second, leg, creep),
            )
            held = min(traits[at.FRICTION] * pressing / math.sqrt(x * x + y * y + 1e-18), 1.0)
            _set_impulse(work, first, leg, held * x)
            _set_impulse(work, second, leg, held * y)
    for index in range(at.FOOT_FORCES, at.LEG_CONTACTS + 1):
        report[index] = 0
    for index in range(count):
        contact, row = at.CONTACTS + _CONTACT_SIZE * index, at.ROWS + 3 * at.ROW_SIZE * index
        if work[contact + 1] != _FOOT:
            report[at.LEG_CONTACTS] += 1
            continue
        force = at.FOOT_FORCES + 3 * int(work[contact])
        for side in range(3):
            size = work[row + at.ROW_SIZE * side + at.IMPULSE] / at.STEP
            store(
                report, force, along(load(report, force), load(work, contact + 2 + 3 * side), size)
            )
