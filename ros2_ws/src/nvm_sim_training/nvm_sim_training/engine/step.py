"""One control step of one robot."""

import numba

from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array
from nvm_sim_training.engine import layout as at
from nvm_sim_training.engine.boxes import HALF, distance, separation, within
from nvm_sim_training.engine.contacts import FOOT_REACH, find_contacts, find_pairs, resolve_contacts
from nvm_sim_training.engine.dynamics import move_freely
from nvm_sim_training.engine.kernel import scalar
from nvm_sim_training.engine.vectors import (
    add,
    along,
    cross,
    into,
    load,
    load_frame,
    out_of,
    store,
    sub,
    times,
    unit,
)


@scalar
def _gather_near(work: Array, state: Array, boxes: Array, span: Array, length: float) -> int:
    """Fill `NEAR` with the boxes about the trunk, the knees and the feet. Returns how many."""
    position, count = load(state, at.POSITION), 0
    for index in range(span[0], span[1]):
        box = boxes[index]
        half = load(box, HALF)
        apart = distance(half, within(box, position))[0]
        if apart > 4 * length or count == at.MAX_NEAR:
            continue
        close = apart < 2 * length
        for leg in range(4):
            knee, toe = load(work, at.JOINTS + 18 * leg + 12), load(work, at.TOES + 3 * leg)
            middle = along(position, add(knee, toe), 0.5)
            close |= distance(half, within(box, middle))[0] < length / 2 + FOOT_REACH
        if close:
            work[at.NEAR + count] = index
            count += 1
    return count


@scalar
def _advance(work: Array, model: Array, state: Array, report: Array) -> None:
    spin, velocity = load(work, at.SPEEDS), load(work, at.SPEEDS + 3)
    frame = load_frame(state, at.FRAME)
    imu = out_of(frame, load(model, at.IMU))
    gained = add(
        sub(velocity, load(state, at.VELOCITY)), cross(sub(spin, load(state, at.SPIN)), imu)
    )
    accel = along(add((0.0, 0.0, 9.81), cross(spin, cross(spin, imu))), gained, 1 / at.STEP)
    store(report, at.ACCEL, into(frame, accel))
    for joint in range(12):
        speed = work[at.SPEEDS + 6 + joint]
        for axis in range(6):
            speed -= work[at.COUPLING + 6 * joint + axis] * work[at.SPEEDS + axis]
        state[at.JOINT_VEL + joint] = speed
        state[at.JOINT_POS + joint] += at.STEP * speed
    store(state, at.SPIN, spin)
    store(state, at.VELOCITY, velocity)
    store(state, at.POSITION, along(load(state, at.POSITION), velocity, at.STEP))
    turn = times(spin, at.STEP)
    x = unit(add(frame[0], cross(turn, along(frame[0], cross(turn, frame[0]), 0.5))))
    z = unit(cross(x, add(frame[1], cross(turn, along(frame[1], cross(turn, frame[1]), 0.5)))))
    store(state, at.FRAME, x)
    store(state, at.FRAME + 3, cross(z, x))
    store(state, at.FRAME + 6, z)


@scalar
def step_robot(robot: int, work: Array, arrays: tuple[Array, ...]) -> None:
    """`spans` holds the first and the end of each robot's rows of `boxes`."""
    model, all_traits, states, all_targets, reports, boxes, spans = arrays
    traits, state, report, near, pairs = all_traits[robot], states[robot], reports[robot], 0, 0
    for substep in range(at.SUBSTEPS):
        age = (int(traits[at.DELAY]) - substep + at.SUBSTEPS - 1) // at.SUBSTEPS
        move_freely(work, model, traits, state, all_targets[robot, age], report)
        if substep == 0:
            length = max(model[at.LENGTHS], model[at.LENGTHS + 1]) * traits[at.LEG_SCALE] + 0.0
            near = _gather_near(work, state, boxes, spans[robot], length)
            pairs = find_pairs(work, model, state, boxes, near, length)
        position = load(state, at.POSITION)
        count = find_contacts(work, model, position, boxes, pairs)
        resolve_contacts(work, traits, report, count)
        for leg in range(4):
            store(report, at.FEET + 3 * leg, add(position, load(work, at.TOES + 3 * leg)))
        _advance(work, model, state, report)
    # The trunk and the head exert no force: their first touch ends the episode.
    frame, gap = load_frame(state, at.FRAME), at.MAX_HULL_GAP
    for hull in range(at.HULLS, at.HULLS + 12, 6):
        centre = add(load(state, at.POSITION), out_of(frame, load(model, hull)))
        for slot in range(near):
            box = boxes[int(work[at.NEAR + slot])]
            gap = separation(box, centre, load(model, hull + 3), frame, gap)
    report[at.HULL_GAP] = gap


@cached(numba.njit, nogil=True)
def step_each(count: int, work: Array, arrays: tuple[Array, ...]) -> None:
    for robot in range(count):
        step_robot(robot, work, arrays)
