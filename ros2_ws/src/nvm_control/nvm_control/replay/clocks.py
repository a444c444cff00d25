"""One steady time for a bag, whatever its clocks did.

It runs with the stamps of a reference stream, the robot's state if there is one, and is spliced
where they step. Receipts only say when another message arrived among that stream's.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from nvm_perception.bags.bag import Topic, stamp_as_written_ns
from nvm_perception.bags.low_state import is_low_state
from nvm_perception.bags.records import Record

SECOND = 10**9
DISORDER = SECOND // 10  # Stamps that go back by less were only recorded out of order.

_MAX_SURPLUS = SECOND // 2  # Of the stamps' advance over the receipts'.
_MAX_SILENCE = 30 * SECOND  # A longer one is taken for a step, and cut out.
_MAX_STALL = 2 * SECOND
_PERIOD = SECOND // 10  # Between frames, where nothing else says.
_SPLICE = SECOND // 50
_MAX_WAITING, _MAX_WAITING_BYTES = 20_000, 64 << 20


@dataclass(frozen=True)
class Arrival:
    role: str
    record: Record
    earliest: int  # ns. The two are equal where the receipts can be trusted.
    latest: int
    offsets: tuple[int, ...]  # From the reference's stamps to this time, since its recent steps.


def has_stamps(topic: Topic) -> bool:
    """For a type with a header, or a LowState."""
    if is_low_state(topic.type):
        return False
    return topic.stamps_vary or (topic.count == 1 and stamp_as_written_ns(topic.first) > 0)


def _describe(jump: int) -> str:
    return f"{'ahead' if jump > 0 else 'back'} by {abs(jump) / SECOND:.2f} s"


class Clock:
    def __init__(self, reference: Topic, start_ns: int, note: Callable[[int, str], None]) -> None:
        """`note` takes the time and the story of each step."""
        self._reference, self._stamped, self._note = reference, has_stamps(reference), note
        first = reference.first
        self._now, self._received = first.received_ns - start_ns, first.received_ns
        self._stamp = stamp_as_written_ns(first) if self._stamped else first.received_ns
        self._offsets = deque([self._now - self._stamp], maxlen=3)

    def arrivals(self, records: Iterable[tuple[str, Record]]) -> Iterator[Arrival]:
        """In the order given. Each waits for the reference's next, which may show a step."""
        waiting: list[tuple[str, Record]] = []
        held = 0
        for role, record in records:
            if record.topic == self._reference.name:
                before = self._now, self._received
                self._advance(record)
                yield from self._between(waiting, before, (self._now, self._received))
                yield Arrival(role, record, self._now, self._now, tuple(self._offsets))
                waiting, held = [], 0
                continue
            waiting.append((role, record))
            held += len(record.data)
            if len(waiting) > _MAX_WAITING or held > _MAX_WAITING_BYTES:
                yield from self._after(waiting)
                waiting, held = [], 0
        yield from self._after(waiting)

    def _advance(self, record: Record) -> None:
        received, timed = record.received_ns, self._reference.receipts_vary
        stamp = stamp_as_written_ns(record) if self._stamped else received
        if not (self._stamped or timed):
            stamp = self._stamp + _PERIOD
        moved, waited = stamp - self._stamp, received - self._received
        passed = waited if timed and 0 < waited < _MAX_SILENCE else _SPLICE
        if not -DISORDER <= moved < _MAX_SILENCE or (timed and moved - passed > _MAX_SURPLUS):
            paused = ", or the recording paused" * (abs(moved - waited) < SECOND < moved)
            self._note(self._now, f"The clock steps {_describe(moved - passed)}{paused}.")
            self._offsets.append(self._now + passed - stamp)
        elif abs(waited - moved) > _MAX_STALL and timed:
            stalled = ", or the stamps stood still" * (waited > moved)
            self._note(
                self._now, f"The recorder's clock steps {_describe(waited - moved)}{stalled}."
            )
        self._now, self._stamp, self._received = stamp + self._offsets[-1], stamp, received

    def _between(
        self, waiting: list[tuple[str, Record]], start: tuple[int, int], end: tuple[int, int]
    ) -> Iterator[Arrival]:
        """`start` and `end` are the times and the receipts of two of the reference's messages."""
        waited = end[1] - start[1]
        for role, record in waiting:
            times = start[0], end[0]
            if 0 < waited < _MAX_SILENCE:
                share = min(max(record.received_ns - start[1], 0), waited)
                times = (start[0] + share * (end[0] - start[0]) // waited,) * 2
            elif self._reference.receipts_vary and 0 <= end[1] - record.received_ns < _MAX_SILENCE:
                times = (end[0] - (end[1] - record.received_ns),) * 2
            yield Arrival(role, record, *times, tuple(self._offsets))

    def _after(self, waiting: list[tuple[str, Record]]) -> Iterator[Arrival]:
        offsets = tuple(self._offsets)
        for role, record in waiting:
            if self._reference.receipts_vary:
                time = self._now + record.received_ns - self._received
                yield Arrival(role, record, time, time, offsets)
            else:
                yield Arrival(role, record, self._now, self._now + 1000 * _MAX_SILENCE, offsets)
