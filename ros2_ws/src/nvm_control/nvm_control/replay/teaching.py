"""A round, made afterwards from a bag of the walk."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from nvm_control.policy.pilot import Pilot
from nvm_control.policy.policy import Policy
from nvm_control.replay.events import Events, Frame
from nvm_control.replay.findings import Findings
from nvm_control.replay.sources import Sources
from nvm_control.replay.timeline import Timeline
from nvm_control.rounds.recorder import RoundRecorder
from nvm_control.rounds.round import Round
from nvm_control.safety.modes import Mode
from nvm_perception.bags.bag import Bag, decode
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.ros import topics

_ROBOT = np.array([0])
_WAITING = 16  # Frames


def _recorded_marks(bag: Bag, start_ns: int) -> list[tuple[float, str]]:
    kinds = bag.of_type("std_msgs/msg/String")
    names = {topic.name for topic in kinds if topic.name.endswith(topics.ROUND_MARK)}
    records = (record for record in bag.records() if record.topic in names) if names else ()
    return [((record.received_ns - start_ns) / 1e9, decode(record).data) for record in records]


def round_of(
    bag: Bag,
    sources: Sources,
    policy: Policy,
    marks: Sequence[tuple[float, str]] = (),
    on_progress: Callable[[float], None] = lambda _share: None,
) -> tuple[Round, str]:
    """And why it ends before the bag does, if it does.

    `marks` are seconds into the bag and names, which are added to those that it recorded.
    """
    if sources.no_state:
        raise InputError(f"a round needs the robot's joints and IMU: {sources.no_state}")
    timeline, memory = Timeline(bag, sources), policy.memory
    if late := [name for time, name in marks if not 0 <= time <= timeline.duration]:
        raise InputError(f"{late[0]!r} is not within the bag's {timeline.duration:.1f} s")
    due = deque(sorted([*marks, *_recorded_marks(bag, timeline.start_ns)]))

    def no_memory(depth: Array, _: Array) -> Array:
        return np.zeros((len(depth), memory.latent_size), "f4")

    pilot = Pilot(policy.controller(), memory.vision, no_memory, memory.corrects_poses)
    recorder, waiting = RoundRecorder(pilot), deque[Frame](maxlen=_WAITING)
    for event in (events := Events(timeline, sources, Findings(), policy.robot)):
        if isinstance(event, Frame):
            waiting.append(event)
            on_progress(events.depth_frames / sources.roles["depth"].count)
        elif event.sensed:
            pilot.controller.set_modes([event.mode or Mode.WALK])
            pilot.controller.sense(event.time, event.state)
            while waiting and pilot.keeper.covers(waiting[0].time):
                frame = waiting.popleft()
                lens, stamps = frame.lens or sources.lens, np.array([frame.time])
                pilot.see(_ROBOT, frame.depth[None], lens, stamps, event.time)
            recorder.update(event.time)
            while due and due[0][0] <= event.time and not recorder.ended:
                recorder.mark(due.popleft()[1])
    for _, name in () if recorder.ended else due:
        recorder.mark(name)
    return recorder.finish(), recorder.ended
