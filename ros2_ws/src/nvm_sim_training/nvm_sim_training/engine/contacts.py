"""The legs against the course: damped springs with Coulomb friction, solved by Gauss-Seidel."""

import math

from nvm_perception.geometry import Array
from nvm_sim_training.engine import layout as at
from nvm_sim_training.engine.boxes import AXES, HALF, distance, segment_distance, within
from nvm_sim_training.engine.kernel import scalar
from nvm_sim_training.engine.vectors import (
    Frame,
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

FOOT_REACH = 0.09  # m that a foot may travel in a control step, its radius included.

_TRAVEL = 0.06  # m that it may go between the first physics step and the last.
_FOOT = 2  # After the thigh and the calf.
_CONTACT_SIZE = 12
_HARD = 4e4  # N/m of a shin, and of a foot once its rubber is pressed flat,
_FLAT = 36.0  # which takes this many N.
_SWEEPS = 8
_SETTLED = 2e-4  # N·s. A sweep that changes no impulse by more is the last.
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
def _part_to_box(
    work: Array, model: Array, position: Vec, box: Array, leg: int, part: int, margin: float
) -> tuple[float, Vec, Vec]:
    """How deep one part of a leg is in a box, the normal, and the point of its axis that is."""
    knee, half = load(work, at.JOINTS + 18 * leg + 12), load(box, HALF)
    end = load(work, at.TOES + 3 * leg if part else at.JOINTS + 18 * leg + 6)
    radius = model[at.RADII + part]
    if part == _FOOT:
        apart, normal = distance(half, within(box, add(position, end)))
        return radius - apart, normal, end
    if part == 1:  # The calf ends where the foot begins.
        end = along(end, unit(sub(knee, end)), model[at.RADII + _FOOT])
    ends = within(box, add(position, knee)), within(box, add(position, end))
    apart, normal, share = segment_distance(half, ends[0], ends[1], radius + margin)
    return radius - apart, normal, along(knee, sub(end, knee), share)


@scalar
def find_pairs(
    work: Array, model: Array, state: Array, boxes: Array, near: int, length: float
) -> int:
    """Fill `PAIRS` for legs with links up to `length` long. Returns how many."""
    count, position = 0, load(state, at.POSITION)
    for slot in range(near):
        box = boxes[int(work[at.NEAR + slot])]
        for leg in range(4):
            knee = add(position, load(work, at.JOINTS + 18 * leg + 12))
            if distance(load(box, HALF), within(box, knee))[0] > length + FOOT_REACH:
                continue
            for part in range(3):
                margin = _TRAVEL if part else _TRAVEL / 2
                depth = _part_to_box(work, model, position, box, leg, part, margin)[0]
                if depth > -margin and count < at.MAX_PAIRS:
                    work[at.PAIRS + count] = 16 * slot + 4 * leg + part
                    count += 1
    return count


@scalar
def find_contacts(work: Array, model: Array, position: Vec, boxes: Array, pairs: int) -> int:
    """Fill `CONTACTS`, with each one's point and depth in its first row. Returns how many."""
    count = 0
    for index in range(pairs):
        pair = int(work[at.PAIRS + index])
        box, leg, part = boxes[int(work[at.NEAR + (pair >> 4 & 31)])], pair >> 2 & 3, pair & 3
        depth, normal, point = _part_to_box(work, model, position, box, leg, part, 0.0)
        if depth <= 0 or count == at.MAX_CONTACTS:
            continue
        normal = out_of(load_frame(box, AXES), normal)
        contact, row = at.CONTACTS + _CONTACT_SIZE * count, at.ROWS + 3 * at.ROW_SIZE * count
        work[contact], work[contact + 1], work[row + at.AIM] = leg, part, depth
        store(work, contact + 2, normal)
        store(work, row, along(point, normal, depth / 2 - model[at.RADII + part]))
        count += 1
    return count


@scalar
def _prepare(work: Array, traits: Array, index: int) -> None:
    contact, row = at.CONTACTS + _CONTACT_SIZE * index, at.ROWS + 3 * at.ROW_SIZE * index
    point, depth, normal = load(work, row), work[row + at.AIM], load(work, contact + 2)
    tangent = unit(cross(normal, (0.0, 1.0, 0.0) if abs(normal[1]) < 0.9 else (1.0, 0.0, 0.0)))
    store(work, contact + 5, tangent)
    store(work, contact + 8, cross(normal, tangent))
    leg, joints = int(work[contact]) & 3, 3 if work[contact + 1] else 2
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
def _speed_along(work: Array, row: int, speeds: Frame) -> float:
    jacobian = load_frame(work, row + at.JACOBIAN)
    return dot(jacobian[0], speeds[0]) + dot(jacobian[1], speeds[1]) + dot(jacobian[2], speeds[2])


@scalar
def _wanted_impulse(work: Array, row: int, speeds: Frame, softness: float) -> float:
    impulse = work[row + at.IMPULSE]
    error = work[row + at.AIM] - _speed_along(work, row, speeds) - softness * impulse
    return impulse + error * (1 / (work[row + at.SELF_RESPONSE] + softness))


@scalar
def _set_impulse(work: Array, row: int, speeds: Frame, impulse: float) -> tuple[Frame, float]:
    """The nine speeds after it, and the size of the change."""
    change, work[row + at.IMPULSE] = impulse - work[row + at.IMPULSE], impulse
    (spin, velocity, joints), response = speeds, load_frame(work, row + at.RESPONSE)
    spin, velocity = along(spin, response[0], change), along(velocity, response[1], change)
    return (spin, velocity, along(joints, response[2], change)), abs(change)


@scalar
def _sweep(work: Array, count: int, friction: float, creep: float) -> float:
    """Returns the largest change of an impulse."""
    spin, velocity, largest = load(work, at.SPEEDS), load(work, at.SPEEDS + 3), 0.0
    for index in range(count):
        contact, row = at.CONTACTS + _CONTACT_SIZE * index, at.ROWS + 3 * at.ROW_SIZE * index
        joints = at.SPEEDS + 6 + 3 * (int(work[contact]) & 3)
        speeds = spin, velocity, load(work, joints)
        pressing = max(_wanted_impulse(work, row, speeds, work[contact + 11] + 0.0), 0.0)
        speeds, pressed = _set_impulse(work, row, speeds, pressing)
        first, second = row + at.ROW_SIZE, row + 2 * at.ROW_SIZE
        x = _wanted_impulse(work, first, speeds, creep)
        y = _wanted_impulse(work, second, speeds, creep)
        if x * x + y * y > (friction * pressing) ** 2:
            held = friction * pressing / math.sqrt(x * x + y * y)
            x, y = held * x, held * y
        speeds, along_x = _set_impulse(work, first, speeds, x)
        speeds, along_y = _set_impulse(work, second, speeds, y)
        spin, velocity = speeds[0], speeds[1]
        store(work, joints, speeds[2])
        largest = max(largest, pressed + along_x + along_y)
    store(work, at.SPEEDS, spin)
    store(work, at.SPEEDS + 3, velocity)
    return largest


@scalar
def resolve_contacts(work: Array, traits: Array, report: Array, count: int) -> None:
    """Add the contacts' impulses to `SPEEDS`, and report the forces."""
    creep = traits[at.CREEP] / at.STEP
    for index in range(count):
        _prepare(work, traits, index)
    for _ in range(_SWEEPS):
        if _sweep(work, count, traits[at.FRICTION] + 0.0, creep) < _SETTLED:
            break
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
