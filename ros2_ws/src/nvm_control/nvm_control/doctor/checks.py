"""The doctor's verdicts on a few seconds of a robot at rest."""

import numpy as np

from nvm_control.doctor.mount import check_mount
from nvm_control.doctor.verdict import Samples, Verdict
from nvm_control.robot.joints import JOINT_NAMES, LEG_LEFT, LEGS
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState, stacked
from nvm_control.safety.checks import gravity_error_degrees, joints_out_of_range
from nvm_control.safety.modes import SOFT_MODES
from nvm_control.safety.supervisor import NO_REMOTE
from nvm_perception.camera import Intrinsics, Mount, resample
from nvm_perception.depth.camera_limits import MIN_RATE, RangeWatch
from nvm_perception.depth.frames import is_blank
from nvm_perception.geometry import Array

LEG_NAMES = ("front right", "front left", "rear right", "rear left")

_MAX_LOSS, _MIN_PACKET_RATE = 0.02, 300  # Share, and Hz
_MAX_SLACK_TORQUE = 1.5  # N·m. A joint's friction alone holds about 1.
_MAX_GRAVITY_ERROR = 4.0  # Degrees
_AGES = (-0.005, 0.15)  # s
_MAX_ODOMETRY_ERROR = 0.05


def check_link(samples: Samples) -> Verdict:
    if len(samples.bridge) < 2:
        return Verdict("link", False, "the bridge is not running: start the robot's launch first")
    (start, _, first), (end, problem, last) = samples.bridge[0], samples.bridge[-1]
    if problem not in ("ok", NO_REMOTE, last.get("notice")):  # Those two have their own checks.
        return Verdict("link", False, problem)

    def grown(key: str) -> int:
        return int(last.get(key, 0)) - int(first.get(key, 0))

    # The robot streams at its own pace, so the count of our commands says nothing of loss.
    received = grown("received")
    lost = grown("lost") if "lost" in last else grown("wrong_checksum") + grown("wrong_length")
    rate, loss = received / (end - start), lost / max(received + lost, 1)
    ok = loss <= _MAX_LOSS and rate >= _MIN_PACKET_RATE
    advice = "" if ok else ": check the cable, and that this computer is not overloaded"
    return Verdict("link", ok, f"{rate:.0f} states a second, {loss:.1%} lost{advice}")


def check_control(samples: Samples, state: RobotState) -> Verdict:
    """At rest, motors that we leave slack push only if another controller tells them to."""
    if samples.twins:
        return Verdict("control", False, f"more than one {samples.twins[0]} runs: end the other")
    reports = [values for *_, values in samples.bridge]
    holder = reports[-1].get("controller", "nvm") if reports else "nvm"
    if holder not in ("nvm", "none", "unknown"):  # A Go2's bridge takes over by itself.
        return Verdict("control", True, f"the robot's own {holder!r}, until it is asked to stand")
    if not all(r.get("mode") in SOFT_MODES or r.get("dry_run") == "True" for r in reports):
        return Verdict("control", True, "ours (a second controller shows only while we are limp)")
    if (torque := np.abs(state.joint_torque[0])).max() <= _MAX_SLACK_TORQUE:
        return Verdict("control", True, "no motor pushes while we leave them slack")
    pushing = f"{JOINT_NAMES[torque.argmax()]} pushes with {torque.max():.1f} N·m"
    cause = "a second controller drives the motors, so stop the built-in one"
    return Verdict("control", False, f"{pushing} while we ask for none: {cause}")


def check_remote(report: dict[str, str]) -> Verdict:
    """From the bridge's diagnostics."""
    if report.get("remote") == "on":
        return Verdict("remote", True, "it is on")
    if report.get("require_remote") == "False":
        return Verdict("remote", True, "it is off, and the launch allows that: only a1/stop stops")
    return Verdict("remote", False, f"{NO_REMOTE}, and it is the only stop in your hand")


def check_health(report: dict[str, str]) -> Verdict:
    if notice := report.get("notice"):
        return Verdict("health", False, notice)
    return Verdict("health", True, "no motor is hot, and no low battery is reported")


def check_joints(state: RobotState, robot: RobotSpec) -> Verdict:
    """Folded legs lean outwards, so one that leans in is on the wrong side or has a wrong sign."""
    if outside := joints_out_of_range(state.joint_pos[0], robot):
        return Verdict("joints", False, f"{outside[0]}, outside its range: wrong sign or zero?")
    outwards = state.joint_pos[0, 0::3] * LEG_LEFT
    if inwards := [leg for leg, lean in zip(LEGS, outwards, strict=True) if lean < -0.12]:
        causes = "they are swapped, or their hips' signs are wrong. --legs tells which"
        return Verdict("joints", False, f"{' and '.join(inwards)} lean inwards: {causes}")
    return Verdict("joints", True, "all in range, and no leg leans inwards (--legs tests each)")


def check_moved_leg(leg: int, change: Array) -> Verdict:
    """`change` is (4, 3) rad, since a person was asked to swing `leg` out and unfold its knee."""
    name, moved = f"leg {LEGS[leg]}", int(np.abs(change).sum(1).argmax())
    if np.abs(change).max() < 0.2:
        return Verdict(name, False, "no joint moved")
    if moved != leg:
        return Verdict(name, False, f"{LEGS[moved]} moved in its place: the two are swapped")
    if change[leg, 0] * LEG_LEFT[leg] < 0 or change[leg, 2] < 0:
        return Verdict(name, False, "its hip or its knee moved with the wrong sign")
    return Verdict(name, True, "the right joints moved, the right way")


def check_imu(state: RobotState) -> Verdict:
    error, gravity = gravity_error_degrees(state), np.linalg.norm(state.accel)
    text = f"gravity is {gravity:.2f} m/s², {error:.1f}° from the orientation's vertical"
    ok = error <= _MAX_GRAVITY_ERROR and abs(gravity - 9.81) < 0.6
    return Verdict(
        "imu", bool(ok), text if ok else f"{text}: is the robot still, the order w x y z?"
    )


def check_depth(samples: Samples) -> list[Verdict]:
    if samples.no_depth or len(samples.arrivals) < 2:
        return [Verdict("depth", False, samples.no_depth or "too few frames")]
    stamps, receipts = np.array(samples.arrivals).T
    rate, age = (len(stamps) - 1) / np.ptp(receipts), float(np.median(receipts - stamps))
    height, width = samples.depth[-1].shape
    text = f"{width}x{height} at {rate:.0f} Hz"
    if rate < MIN_RATE:
        depth = Verdict("depth", False, f"{text}, too slow: use USB 3, or a smaller image")
    elif is_blank(_small(samples, samples.depth[-1])):
        depth = Verdict(
            "depth", False, f"{text}, but blank: is the lens covered, or the unit wrong?"
        )
    else:
        depth = Verdict("depth", True, text)
    on_time = _AGES[0] <= age <= _AGES[1]
    advice = "" if on_time else ": the camera's clock is offset, so synchronise the computers"
    near = RangeWatch()
    for frame in samples.depth:
        near.add(frame)
    return [
        depth,
        Verdict("clock", on_time, f"depth is {1000 * age:.0f} ms old on arrival{advice}"),
        *[Verdict("range", False, near.trouble())] * bool(near.trouble()),
    ]


def _small(samples: Samples, depth: Array) -> Array:
    assert samples.lens
    return resample(depth, samples.lens, Intrinsics.from_fov(64, 64))


def check_policy(samples: Samples) -> Verdict:
    """With sound depth, the first of these nodes that has trouble is the cause."""
    if samples.ready:
        return Verdict("policy", True, "it has a fresh memory, and is ready to walk")
    for node in ("depth_buffer", "nvm_inference", "policy"):
        if (report := samples.reports.get(node, "it is not running")) != "ok":
            break
    return Verdict("policy", False, f"not ready to walk. {node}: {report}")


def check_odometry(estimated: float, taped: float) -> Verdict:
    error = estimated / taped - 1
    text = f"{estimated:.2f} m against the taped {taped:.2f} m ({error:+.1%})"
    return Verdict("odometry", abs(error) <= _MAX_ODOMETRY_ERROR, text)


def examine(samples: Samples, mount: Mount, robot: RobotSpec) -> tuple[list[Verdict], Mount | None]:
    """Every check that needs no person, and the mount if it could be measured."""
    link, depth = check_link(samples), check_depth(samples)
    if not samples.states:
        return [link, Verdict("joints", False, samples.no_state), *depth], None
    columns = vars(stacked(samples.states)).values()
    state = RobotState(*(np.median(column, 0, keepdims=True) for column in columns))
    imu = check_imu(state)
    verdicts = [link, check_control(samples, state), check_joints(state, robot), imu, *depth]
    if samples.bridge:
        report = samples.bridge[-1][2]
        verdicts[1:1] = check_remote(report), check_health(report)
    if not (imu.ok and depth[0].ok):
        return verdicts, None
    if "policy" in samples.reports and depth[1].ok:
        verdicts.append(check_policy(samples))
    verdict, measured = check_mount(samples, state, mount, robot)
    return [*verdicts, verdict], measured
