"""Which of a bag's topics play which part."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from nvm_control.replay.states import Readings, imu_readings, joint_readings, missing_fields
from nvm_control.ros.messages import TargetTag
from nvm_control.ros.setup_note import SETUP_TOPIC, SetupNote
from nvm_perception.bags import choice
from nvm_perception.bags.bag import Bag, Topic, decode
from nvm_perception.bags.low_state import is_low_state
from nvm_perception.camera import Intrinsics
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import Calibration
from nvm_perception.ros import topics
from nvm_perception.ros.messages import decode_depth, lens_for, unpacked

_JOINT_STATE, _IMAGE = "sensor_msgs/msg/JointState", "sensor_msgs/msg/Image"
_STRING, _PATH = "std_msgs/msg/String", "nav_msgs/msg/Path"
_TWISTS = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
_BY_NAME = {
    "targets": ((_JOINT_STATE,), topics.JOINT_TARGETS),
    "stacks": ((_PATH,), topics.FRAME_POSES),
    "latent": ((_IMAGE,), topics.LATENT),
    "correction": ((_IMAGE,), topics.CORRECTION),
    "odometry": (("nav_msgs/msg/Odometry",), topics.ODOM),
    "command": (_TWISTS, topics.CMD_VEL),
    "stamped_command": (_TWISTS, topics.CMD_VEL_STAMPED),
    "remote": (_TWISTS, topics.REMOTE_VEL),
    "mode": ((_STRING,), topics.MODE),
    "setup": ((_STRING,), SETUP_TOPIC),
    "diagnostics": (("diagnostic_msgs/msg/DiagnosticArray",), "diagnostics"),
    # Only the live page reads these, and each goes by its topic's name.
    topics.ROUND_POSE: (("geometry_msgs/msg/PoseStamped",), topics.ROUND_POSE),
    topics.ROUND_MAP: (("sensor_msgs/msg/PointCloud2",), topics.ROUND_MAP),
    **{name: ((_STRING,), name) for name in (topics.ROUND_STATUS, topics.ROUND_PLACES)},
    **{name: ((_PATH,), name) for name in (topics.ROUND_TAUGHT, topics.ROUND_WALKED)},
}
_OTHER_SENSOR = re.compile(r"camera|optical|lidar|livox|ouster|\b(zed|oak)", re.IGNORECASE)
_FIRST_FRAMES = 30  # Among which one must be readable.


@dataclass(frozen=True)
class Wishes:
    """What the user said of the bag."""

    depth: str | None = None
    joints: str | None = None
    imu: str | None = None
    joint_names: str | None = None  # Twelve, between commas, in the order of `JOINT_NAMES`.
    depth_unit: float | None = None  # m


@dataclass(frozen=True)
class Sources:
    roles: dict[str, Topic]  # Always "depth". "imu" comes only with "joints".
    lens: Intrinsics  # Of the first frame.
    lens_assumed: bool
    no_state: str  # Why there is no robot state, if there is none.
    recorded_policy: str  # The id of the policy that made the recorded targets, if there are any.
    no_lens: str = ""  # Why no camera_info serves, if none does.
    depth_unit: float | None = None  # m, where it is not the encoding's own.
    joint_names: tuple[str, ...] = ()
    missing: frozenset[str] = frozenset()  # Fields of the robot's state.
    setup: SetupNote | None = None


class _NoState(Exception):
    """The bag's depth can be replayed, and its robot cannot."""


def _legs_in(topic: Topic, names: tuple[str, ...]) -> list[Readings]:
    """Other publishers may share the topic, with an arm's or a gripper's joints."""
    found = []
    for message in topic.sampled():
        with suppress(InputError):
            found.append(joint_readings(message, names))
    return found or [joint_readings(decode(topic.first), names)]


def _joints_topic(bag: Bag, wanted: str | None, names: tuple[str, ...]) -> Topic:
    """The best of the JointStates and LowStates. Raises the reason if none can serve."""
    states = [t for t in bag.of_type(_JOINT_STATE) if not t.name.endswith(topics.JOINT_TARGETS)]
    states += [topic for topic in bag.topics.values() if is_low_state(topic.type)]
    merits, reasons = {}, []
    for topic in states:
        try:
            missing = missing_fields(_legs_in(topic, names))
        except InputError as error:
            advice = ": name them with --joint-names" * (topic.type == _JOINT_STATE)
            reasons.append(f"on {topic.name}, {error}{advice}")
            continue
        if "joint_pos" in missing:
            reasons.append(f"{topic.name} holds no joint angles")
        elif is_low_state(topic.type) and not topic.receipts_vary:
            reasons.append(f"{topic.name} has neither stamps nor times of receipt")
        else:
            # A Go2 publishes its LowState a second time, at a low rate, under lf/.
            whole = not missing & {"joint_vel", "joint_torque"}
            fits = topic.type == _JOINT_STATE and bool(_trunk_imus(bag))
            merits[topic.name] = whole, fits, is_low_state(topic.type) and topic.count
    best = max(merits.values(), default=None)
    serving = [t for t in states if t.name in merits and (wanted or merits[t.name] == best)]
    if not serving:
        raise _NoState("; ".join(reasons[:3]) or "it has no joint states and no LowState")
    return choice.choose(serving, wanted, "--joints-topic") or serving[0]


def _trunk_imus(bag: Bag) -> list[Topic]:
    """Not a camera's or a lidar's, which has other axes. One with an orientation is preferred."""
    oriented, others = [], []
    for topic in bag.of_type("sensor_msgs/msg/Imu"):
        messages = topic.sampled()
        if not messages or _OTHER_SENSOR.search(f"{topic.name} {messages[0].header.frame_id}"):
            continue
        if "orientation" in missing_fields([imu_readings(messages[-1])]):
            others.append(topic)
        elif any(m.orientation.x**2 + m.orientation.y**2 < 0.5 for m in messages):  # Ever upright.
            oriented.append(topic)
    return oriented or others


def _with_robot(sources: Sources, bag: Bag, wishes: Wishes) -> Sources:
    names = tuple(wishes.joint_names.replace(",", " ").split()) if wishes.joint_names else ()
    if names and (len(names) != 12 or len(set(names)) != 12):
        raise InputError(
            "--joint-names needs twelve different names between commas: "
            "the hip, thigh and calf of FR, then of FL, RR and RL"
        )
    try:
        roles = {"joints": (joints := _joints_topic(bag, wishes.joints, names))}
    except _NoState as reason:
        if names or wishes.joints:
            raise InputError(str(reason)) from None
        return replace(sources, no_state=str(reason))
    samples = _legs_in(joints, names)
    imus = bag.of_type("sensor_msgs/msg/Imu") if wishes.imu else _trunk_imus(bag)
    if (wishes.imu or joints.type == _JOINT_STATE) and (
        imu := choice.choose(imus, wishes.imu, "--imu-topic")
    ):
        roles["imu"] = imu
        samples = [dict(list(sample.items())[:3]) for sample in samples]
        samples += map(imu_readings, imu.sampled())
    low_states = [
        topic for topic in bag.topics.values() if is_low_state(topic.type) and topic.count
    ]
    if joints.type == _JOINT_STATE and (health := choice.nearest(low_states, joints)):
        roles["health"] = health
    for role, (kinds, name) in _BY_NAME.items():
        named = [t for t in bag.of_type(*kinds) if f"/{t.name}".endswith(f"/{name}")]
        if topic := choice.nearest(named, joints):
            roles[role] = topic
    targets = roles["targets"].sampled() if "targets" in roles else []
    tag = TargetTag.parse(targets[0].header.frame_id) if targets else None
    return replace(
        sources,
        roles=roles | sources.roles,
        recorded_policy=tag.policy if tag else "",
        joint_names=names,
        missing=missing_fields(samples),
        setup=SetupNote.parse(decode(roles["setup"].first).data) if "setup" in roles else None,
    )


def _depth_shape(bag: Bag, depth: Topic) -> tuple[int, ...]:
    causes = []
    for record in islice((r for r in bag.records() if r.topic == depth.name), _FIRST_FRAMES):
        try:
            return decode_depth(decode(record)).shape
        except InputError as error:
            causes.append(error)
    raise InputError(f"{depth.name}: {causes[0]}")


def _lens(info: Topic | None, shape: tuple[int, ...]) -> Intrinsics:
    cause = InputError("the bag has none")
    for message in info.sampled() if info else ():
        try:
            return lens_for(message, shape)
        except InputError as error:
            cause = error
    raise cause


def find_sources(bag: Bag, wishes: Wishes, calibration: Calibration | None) -> Sources:
    depth = choice.depth_topic(bag, wishes.depth)
    if depth is None:
        raise InputError(f"{bag.path} has no depth images. {bag.describe_topics()}")
    (height, width), info = _depth_shape(bag, depth), choice.info_topic(bag, depth)
    try:
        lens = _lens(info, (height, width))
        sources = Sources({"depth": depth, "lens": info or depth}, lens, False, "", "")
    except InputError as cause:
        given = calibration.intrinsics if calibration else None
        if given and (given.width, given.height) == (width, height):
            sources = Sources({"depth": depth}, given, False, "", "")
        else:
            view = (87, 58) if width > 1.5 * height else (75, 62)
            d435 = Intrinsics.from_fov(width, height, *view)
            sources = Sources({"depth": depth}, d435, True, "", "", no_lens=str(cause))
    unit = wishes.depth_unit or choice.stated_depth_unit(bag, depth)
    return _with_robot(replace(sources, depth_unit=unit), bag, wishes)


def depth_unit_of(sources: Sources) -> float:
    """The metres that one count of depth is taken for."""
    if sources.depth_unit:
        return sources.depth_unit
    with suppress(InputError):
        image = unpacked(decode(sources.roles["depth"].first))
        if (image.encoding if hasattr(image, "encoding") else image.format).startswith("32FC1"):
            return 1.0
    return 0.001
