"""A bag's messages in the order of their stamps, whatever order they were recorded in."""

import heapq
import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from nvm_control.policy.controller import MAX_DEPTH_AGE
from nvm_control.replay.clocks import DISORDER, SECOND, Arrival, Clock, has_stamps
from nvm_control.replay.findings import Findings
from nvm_control.replay.sources import Sources
from nvm_perception.bags.bag import Bag, stamp_as_written_ns
from nvm_perception.bags.records import Record
from nvm_perception.ros import topics

MODE_OF_STACK = "mode_of_stack"  # The role of the mode that was last heard before a stack.

_HORIZON = 2 * SECOND  # How late a message may be recorded and still find its place.
_MAX_LEAD = int(MAX_DEPTH_AGE * SECOND)  # How far a stamp may lie ahead of its receipt.
_MAX_HELD, _MAX_HELD_BYTES = 100_000, 256 << 20
_MAX_HEAD_START = 600 * SECOND
_STAMPED_BY_THE_CAMERA = ("depth", "lens", "stacks", "latent", "correction")
_UNSTAMPED = (
    *("command", "stamped_command", "remote", "mode", "setup", "diagnostics", "health"),
    *(topics.ROUND_STATUS, topics.ROUND_PLACES, topics.ROUND_MAP),
    *(topics.ROUND_TAUGHT, topics.ROUND_WALKED),
)
_SENSORS = {"depth": "camera", "imu": "IMU"}  # Each may have a clock of its own.
_USUAL_DEPTH_LAG = SECOND // 20
_EARLY_FRAMES = 15


@dataclass
class Moment:
    """The messages that share a stamp, by role."""

    time: float  # s from the start
    records: dict[str, Record] = field(default_factory=dict)
    ages: dict[str, float] = field(default_factory=dict)
    others: list[tuple[str, Record]] = field(default_factory=list)  # Whose role was taken.


class Timeline:
    def __init__(self, bag: Bag, sources: Sources) -> None:
        roles = sources.roles
        self._bag, self._roles = bag, {topic.name: role for role, topic in roles.items()}
        self._stamped = {
            r for r, topic in roles.items() if r not in _UNSTAMPED and has_stamps(topic)
        }
        self._reference = roles.get("joints", roles["depth"])
        first, depth = self._reference.first.received_ns, roles["depth"].first.received_ns
        self.start_ns = depth if 0 < first - depth < _MAX_HEAD_START else first
        last = max(self._reference.last_ns, roles["depth"].last_ns)
        self.duration = (last - self.start_ns) / SECOND  # By receipts, until it has been read.
        self.restarts: list[float] = []  # When the robot's clock jumped.
        self.camera_offset_ns = self._camera_offset() if "joints" in roles else 0

    def age(self, moment: Moment, role: str) -> float:
        """How much later than a robot state of the same stamp this message was received, in s."""
        return moment.ages.get(role, 0.0) if self._reference.receipts_vary else math.nan

    def __iter__(self) -> Iterator[Moment]:
        return self.moments(Findings())

    def moments(self, findings: Findings) -> Iterator[Moment]:
        """Notes what the clocks did, and any message that has to be left out."""
        self._note_the_start(findings)
        moment, self.duration = None, 0.0
        for place, arrival in self._sorted(findings):
            time, role = place / SECOND, arrival.role
            if moment is not None and time < moment.time and role in ("depth", "joints"):
                text = f"Messages on {arrival.record.topic} came too late to be put in order."
                findings.note("dropped", moment.time, f"{text} They are left out.")
                continue
            if moment is None or time > moment.time:
                if moment is not None:
                    yield moment
                moment = Moment(time)
            if role not in moment.records:
                moment.records[role] = arrival.record
                moment.ages[role] = (arrival.earliest - place) / SECOND
            elif moment.records[role].data != arrival.record.data:
                moment.others.append((role, arrival.record))
            if role in ("depth", "joints"):
                self.duration = max(self.duration, time)
        if moment is not None:
            yield moment

    def _arrivals(self, note: Callable[[int, str], None]) -> Iterator[Arrival]:
        records = ((self._roles[r.topic], r) for r in self._bag.records() if r.topic in self._roles)
        return Clock(self._reference, self.start_ns, note).arrivals(records)

    def _camera_offset(self) -> int:
        """If the two are too far apart for a delay, the camera has its own clock."""
        if "depth" not in self._stamped:
            return 0
        frames = (a for a in self._arrivals(lambda *_: None) if a.role == "depth")
        lags = []
        for arrival in islice(frames, _EARLY_FRAMES):
            places = [stamp_as_written_ns(arrival.record) + offset for offset in arrival.offsets]
            lags.append(min((_lag(arrival, place) for place in places), key=abs))
        lag = statistics.median_low(lags)
        return lag - _USUAL_DEPTH_LAG if abs(lag) > _MAX_LEAD else 0

    def _note_the_start(self, findings: Findings) -> None:
        if (offset := self.camera_offset_ns / SECOND) and has_stamps(self._reference):
            side = "behind" if offset > 0 else "ahead of"
            text = f"The camera's clock is {abs(offset):.2f} s {side} the robot's."
            findings.note("clock_offset", 0, f"{text} Times of receipt stand in for it.")
        if "depth" not in self._stamped and self._reference.count > 1:
            used = "times of receipt" if self._reference.receipts_vary else "their order"
            findings.note("no_stamps", 0, f"The depth frames have no stamps, so {used} must serve.")

    def _placed(self, findings: Findings) -> Iterator[tuple[int, Arrival]]:
        def note_step(time: int, text: str) -> None:
            self.restarts = [*self.restarts[-99:], time / SECOND]
            findings.note("clock_jump", time / SECOND, text)

        own: dict[str, int] = {}  # From the stamps of a sensor that is not on the robot's clock.
        last: dict[str, int] = {}
        mode: Record | None = None
        for arrival in self._arrivals(note_step):
            role, place = arrival.role, arrival.earliest
            if role in self._stamped and arrival.record.topic != self._reference.name:
                clock = "depth" if role in _STAMPED_BY_THE_CAMERA else role
                if clock == "depth" and self.camera_offset_ns:
                    own.setdefault(clock, arrival.offsets[0] + self.camera_offset_ns)
                stamp, floor = stamp_as_written_ns(arrival.record), last.get(role, -math.inf)
                offsets = [own[clock], *arrival.offsets] if clock in own else arrival.offsets
                fitting = [
                    (abs(_lag(arrival, stamp + offset)), stamp + offset)
                    for offset in offsets
                    if -_MAX_LEAD <= _lag(arrival, stamp + offset) <= _HORIZON
                    and stamp + offset >= floor - DISORDER
                ]
                if fitting:
                    place = min(fitting)[1]
                elif role in _SENSORS:
                    place -= _USUAL_DEPTH_LAG * (role == "depth")
                    own[clock] = place - stamp
                    text = f"The {_SENSORS[role]}'s stamps leave the robot's clock."
                    findings.note("clock_jump", place / SECOND, f"{text} Receipts set them again.")
                last[role] = place
            yield place, arrival
            if role == "mode":
                mode = arrival.record
            elif role == "stacks" and mode:  # It may have changed since the frame's stamp.
                yield place, replace(arrival, role=MODE_OF_STACK, record=mode)

    def _sorted(self, findings: Findings) -> Iterator[tuple[int, Arrival]]:
        heap: list[tuple[int, int, Arrival]] = []
        held = 0
        for number, (place, arrival) in enumerate(self._placed(findings)):
            heapq.heappush(heap, (place, number, arrival))
            held += len(arrival.record.data)
            settled = arrival.earliest - _HORIZON
            while heap and (
                heap[0][0] < settled or held > _MAX_HELD_BYTES or len(heap) > _MAX_HELD
            ):
                place, _, oldest = heapq.heappop(heap)
                held -= len(oldest.record.data)
                yield place, oldest
        for place, _, arrival in sorted(heap):
            yield place, arrival


def _lag(arrival: Arrival, place: int) -> int:
    """How long after the time `place` a message arrived, at the least."""
    return min(max(place, arrival.earliest), arrival.latest) - place
