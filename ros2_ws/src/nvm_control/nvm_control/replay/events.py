"""A timeline as the frames and control steps that the nodes would have taken from it."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from nvm_control.policy.commands import Command, Commands
from nvm_control.replay.findings import Findings
from nvm_control.replay.health_checks import HealthChecks
from nvm_control.replay.sources import Sources
from nvm_control.replay.states import Readings, StateMaker, imu_readings, joint_readings
from nvm_control.replay.stream_checks import MAX_DEPTH_GAP, StreamChecks
from nvm_control.replay.timeline import MODE_OF_STACK, Moment, Timeline
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_control.robot.spec import RobotSpec
from nvm_control.robot.state import RobotState
from nvm_control.ros.messages import TargetTag, joints_of
from nvm_perception.bags.bag import decode, header_stamp_ns
from nvm_perception.bags.low_state import is_low_state
from nvm_perception.bags.records import Record
from nvm_perception.camera import Intrinsics
from nvm_perception.depth.frames import FRAME_PERIOD
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.pose.correction import Correction
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, decode_depth, lens_for, nanoseconds_of, pixels_of
from nvm_perception.ros.pacer import Pacer

_COMMANDS = ("command", "stamped_command", "remote")
_MAX_COMMAND = 1000.0  # Far beyond any policy's limits, and small enough to compute with.
_KEPT_LATENTS = 16


@dataclass(frozen=True)
class Frame:
    time: float  # s from the start
    stamp_ns: int
    age: float  # s
    depth: Array  # (h, w) m, at the camera's own size
    upright: bool  # Whether the robot stood or walked, as far as the memory knew.
    lens: Intrinsics | None = None  # By default that of the sources.


@dataclass(frozen=True)
class Latent:
    time: float
    stamp_ns: int
    values: Array
    correction: Correction


@dataclass(frozen=True)
class Step:
    time: float
    state: RobotState
    mode: str  # Empty if the bag does not say.
    command: Command
    targets: Array | None  # (12,) as recorded
    tag: TargetTag | None
    leftward: float = 0.0  # m/s, the command's third part.
    latency: float = math.nan  # s from the state to its targets, as the recorder received them.
    latent: Latent | None = None  # The recorded one from which those targets were made.
    sensed: bool = True  # False for a state that the recorded policy passed over.


class Events:
    """Also reports what is wrong with the streams themselves."""

    def __init__(
        self, timeline: Timeline, sources: Sources, findings: Findings, robot: RobotSpec
    ) -> None:
        self.depth_frames, self._robot = 0, robot
        self.listeners: list[Callable[[Moment], None]] = []  # Each hears every moment.
        self._timeline, self._sources, self._findings = timeline, sources, findings
        self._streams, self._states = StreamChecks(findings), StateMaker(sources.missing, robot)
        self._frame_pacer, self._step_pacer = Pacer(FRAME_PERIOD), Pacer(CONTROL_PERIOD)
        self._commands, self._mode, self._lens = Commands(), "", sources.lens
        self._latest: dict[str, Record] = {}
        self._latents: deque[Latent] = deque(maxlen=_KEPT_LATENTS)
        self._heard_stack = self._heard_policy = -math.inf

    def __iter__(self) -> Iterator[Frame | Step]:
        health = HealthChecks(self._robot, self._findings)
        readers = self._context, self._streams.check, health.check, self._step, self._frame
        for moment in self._timeline.moments(self._findings):
            self._latest |= moment.records
            for read in (*self.listeners, *readers):
                try:
                    if event := read(moment):
                        yield event
                except InputError as error:
                    self._findings.note("bad_message", moment.time, f"Skipped: {error}.")
        self._streams.finish(self._timeline.duration)

    def _context(self, moment: Moment) -> None:
        records, time = moment.records, moment.time
        for role, record in [*records.items(), *moment.others]:
            if role == "mode":
                self._mode = decode(record).data
            elif role in _COMMANDS:
                message = decode(record)
                twist = message.twist if hasattr(message, "twist") else message
                parts = twist.linear.x, twist.angular.z, twist.linear.y
                speed, turn, leftward = np.clip(parts, -_MAX_COMMAND, _MAX_COMMAND).tolist()
                self._commands.receive(speed, turn, time, role == "remote", leftward)
                if role != "remote":
                    self._streams.hear_command(time, (speed, turn, leftward))
        if "latent" in records:
            latent, correction = decode(records["latent"]), Correction.none(1)
            if "correction" in records:
                correction = Correction.from_rows(pixels_of(decode(records["correction"]), "f4"))
            values = pixels_of(latent, "f4").ravel()
            self._latents.append(Latent(time, nanoseconds_of(latent), values, correction))

    def _legs(self, moment: Moment) -> Readings | None:
        """None where the joints of this moment are only another publisher's, such as an arm's."""
        others = [record for role, record in moment.others if role == "joints"]
        for message in map(decode, [moment.records["joints"], *others]):
            with suppress(InputError):
                return joint_readings(message, self._sources.joint_names)
        return None

    def _step(self, moment: Moment) -> Step | None:
        records, time, sources = moment.records, moment.time, self._sources
        if "joints" not in records or ("imu" in sources.roles and "imu" not in self._latest):
            return None
        # A LowState is slow to decode, and nine in ten are not needed.
        lazy = is_low_state(records["joints"].type)
        if not (lazy or (readings := self._legs(moment))):
            return None
        self._streams.hear("joints", time)
        answered = bool(sources.recorded_policy) and ("targets" in records or "odometry" in records)
        if not (self._step_pacer.admits(time) or answered):
            return None
        readings = joint_readings(decode(records["joints"])) if lazy else readings or {}
        if "imu" in sources.roles:
            readings |= imu_readings(decode(self._latest["imu"]))
        state = self._states.make(time, readings)
        if answered and "odometry" in sources.roles:
            self._heard_policy = time
        targets, tag = (
            self._targets(decode(records["targets"])) if "targets" in records else (None, None)
        )
        speed, turn, leftward = self._commands.steering(time) or (tag.command if tag else (0, 0, 0))
        used = [one for one in self._latents if tag and one.stamp_ns == tag.latent_ns]
        return Step(
            *(time, state, self._mode, (speed, turn), targets, tag, leftward),
            latency=self._timeline.age(moment, "targets") if tag else math.nan,
            latent=used[-1] if used else None,
            sensed=answered or time - self._heard_policy > MAX_DEPTH_GAP,
        )

    def _targets(self, message: Message) -> tuple[Array, TargetTag | None]:
        targets, tag = joints_of(message, "position"), TargetTag.parse(message.header.frame_id)
        if not np.abs([*targets, *(tag.command if tag else ())]).max() < _MAX_COMMAND:
            raise InputError("joint targets that are NaN, or no angles")
        return targets, tag

    def _frame(self, moment: Moment) -> Frame | None:
        records = moment.records
        if "depth" not in records:
            return None
        self.depth_frames += 1 + sum(role == "depth" for role, _ in moment.others)
        due = self._frame_pacer.admits(moment.time)
        if "stacks" in records:  # The recording tells which frames the memory really took.
            due, self._heard_stack = True, moment.time
        elif moment.time - self._heard_stack < MAX_DEPTH_GAP:
            due = False
        if not due:
            return None
        depth = decode_depth(decode(records["depth"]), self._sources.depth_unit)
        stamp, age = header_stamp_ns(records["depth"]), self._timeline.age(moment, "depth")
        mode = decode(records[MODE_OF_STACK]).data if MODE_OF_STACK in records else self._mode
        upright = not mode or mode in topics.UPRIGHT_MODES
        return Frame(moment.time, stamp, age, depth, upright, self._lens_for(depth, moment.time))

    def _lens_for(self, depth: Array, time: float) -> Intrinsics:
        """That of the latest camera_info, or else the last one that served."""
        if "lens" in self._latest:
            try:
                self._lens = lens_for(decode(self._latest["lens"]), depth.shape)
            except InputError as error:
                text = f"A camera_info cannot be used, so another stands in: {error}."
                self._findings.note("no_camera_info", time, text)
        self._lens.check_fits(depth)
        return self._lens
