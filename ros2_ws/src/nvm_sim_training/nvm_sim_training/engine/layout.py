"""Where the physics kernel finds each value. SI units, and the course's axes unless stated."""

from itertools import accumulate

STEP = 0.005  # s
SUBSTEPS = 4
TARGET_HISTORY = 4  # Control steps of targets, newest first, which bounds the action delay.
MAX_NEAR, MAX_PAIRS, MAX_CONTACTS = 28, 64, 14
MAX_HULL_GAP = 0.08  # m


def _starts(*sizes: int) -> list[int]:
    """Each part's first column, and then the width of the whole."""
    return [0, *accumulate(sizes)]


# The state. `FRAME` holds the trunk's x, y and z axes.
POSITION, FRAME, VELOCITY, SPIN, JOINT_POS, JOINT_VEL, STATE_SIZE = _starts(3, 9, 3, 3, 12, 12)

# What a step reports: the asked torques, the IMU's specific force in the trunk's frame, the feet's
# places and forces, the contacts of thighs and calves, and the room left around trunk and head.
TORQUE, ACCEL, FEET, FOOT_FORCES, LEG_CONTACTS, HULL_GAP, REPORT_SIZE = _starts(12, 3, 12, 12, 1, 1)

# What an episode draws. `CREEP` is in m/s per N of friction, and `DELAY` in physics steps.
# `FADE` is the share of the torque that is lost at a joint's top speed, and `CURVE` how far its
# torque-speed curve applies.
(
    PAYLOAD, MASS_SHIFT, LINK_MASS, LEG_SCALE, FRICTION, STIFFNESS, CONTACT_TIME, CREEP, DELAY,
    DAMPING, ARMATURE, FADE, CURVE, KP, KD, STRENGTH, DRY_FRICTION, TRAITS_SIZE,
) = _starts(1, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 12, 12, 12, 12)  # fmt: skip

# The robot's description. A link is its mass, its centre of mass and the rows of its inertia, in
# its own frame. A hull is the centre and half sizes of the trunk's box, or the head's.
# `LENGTHS` are the thigh's and the calf's, and `RADII` theirs and the foot's.
LINK_SIZE = 13
(
    HIPS, THIGH_Y, LENGTHS, RADII, IMU, HULLS, LINKS, LOWER, UPPER, MAX_TORQUE, DRIVING_TORQUE,
    FULL_SPEED, MAX_SPEED, ROTOR, MODEL_SIZE,
) = _starts(12, 1, 2, 3, 3, 12, 13 * LINK_SIZE, 12, 12, 12, 12, 12, 12, 12)  # fmt: skip

# A constraint's row: its Jacobian and its response over the trunk's six speeds and one leg's
# three, its own response, the speed that it aims for, and its impulse so far.
JACOBIAN, RESPONSE, SELF_RESPONSE, AIM, IMPULSE, ROW_SIZE = _starts(9, 9, 1, 1, 1)

# The scratch. Places are from the trunk's origin.
(
    NEAR,  # The boxes in reach.
    PAIRS,  # Each slot of `NEAR` and part of a leg that may meet in this control step.
    JOINTS,  # Each joint's place and axis.
    TOES,  # The centre of each foot.
    SUMS,  # For a leg's three links: mass, first moment, inertia's rows, force and torque.
    COUPLING,  # (12, 6): what the trunk's speeds add to the joints' decoupled ones.
    LEG_INVERSE,  # (4, 3, 3)
    TRUNK_INVERSE,  # (6, 6), with the legs free to swing.
    TRUNK_FORCE,
    MOMENTA,  # (3, 6) of one leg, per unit speed of each joint.
    LEG_FORCE,
    SPEEDS,  # The trunk's spin and velocity, then the joints' decoupled speeds.
    CONTACTS,  # Each one's leg, its part, its three directions and its softness.
    ROWS,
    SCRATCH_SIZE,
) = _starts(
    MAX_NEAR, MAX_PAIRS, 72, 12, 57, 72, 36, 36, 6, 18, 3, 18,
    12 * MAX_CONTACTS, 3 * ROW_SIZE * MAX_CONTACTS,
)  # fmt: skip
