"""A bag on the page: it is replayed once, and the slider then moves through what was seen."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from nvm_control.policy.controller import Controller
from nvm_control.policy.policy import Policy
from nvm_control.replay.events import Frame, Step
from nvm_control.replay.rerun import Recall
from nvm_control.replay.session import Session
from nvm_control.replay.sources import Sources
from nvm_control.replay.timeline import Moment
from nvm_control.view.round_parts import ROUND_PARTS
from nvm_control.view.scribe import Body, Scribe, plain
from nvm_control.view.stores import ALWAYS, Store
from nvm_perception.bags.bag import Bag, decode
from nvm_perception.bags.low_state import is_low_state, low_state_health
from nvm_perception.errors import InputError
from nvm_perception.geometry import IDENTITY_POSE
from nvm_perception.memory.terrain_view import terrain_cloud
from nvm_perception.ros import topics
from nvm_perception.ros.messages import pose_of
from nvm_perception.ros.pacer import Pacer

_HEALTH_PERIOD = 1.0  # s
_UNKNOWN = "not recorded"


class _Onlooker:
    def __init__(self, scribe: Scribe, store: Store, sources: Sources, policy: Policy) -> None:
        self._store, self._round_status = store, ""
        self._scribe, self._sources, self._health = scribe, sources, Pacer(_HEALTH_PERIOD)
        self._still = IDENTITY_POSE, np.array(policy.robot.stand_pose)

    def hear(self, moment: Moment) -> None:
        for role, record in [*moment.records.items(), *moment.others]:
            with suppress(InputError):  # The replay has a finding for it.
                if role == "diagnostics":
                    self._scribe.diagnostics(moment.time, decode(record))
                elif role == topics.ROUND_STATUS:
                    self._round_status = decode(record).data
                elif role == topics.ROUND_POSE:
                    self._scribe.placing(moment.time, moment.time, pose_of(decode(record).pose))
                elif role in ROUND_PARTS:
                    part, make = ROUND_PARTS[role]
                    self._store.put(part, moment.time, partial(make, decode(record)))
                elif is_low_state(record.type) and self._health.admits(moment.time):
                    celsius, _, battery = low_state_health(decode(record))
                    self._scribe.health(moment.time, celsius, battery)

    def see(self, frame: Frame) -> None:
        if self._sources.no_state:
            self._scribe.body(frame.time, Body(frame.time, *self._still), _UNKNOWN)
        lens = frame.lens or self._sources.lens
        self._scribe.depth(frame.time, frame.time, lambda: (frame.depth, lens))

    def step(self, step: Step, controller: Controller) -> None:
        body = Body(step.time, controller.odometry.pose[0].copy(), step.state.joint_pos[0])
        verdict = step.tag.guard if step.tag else "" if self._sources.recorded_policy else _UNKNOWN
        self._scribe.body(step.time, body, verdict)
        self._scribe.say("mode", step.time, step.mode or _UNKNOWN)
        if self._round_status:
            self._scribe.say("status", step.time, self._round_status)

    def recall(self, recall: Recall) -> None:
        time, terrain, patch = recall.frame.time, recall.terrain, recall.patch
        if terrain is not None:
            self._scribe.memory(time, time, lambda: terrain_cloud(terrain, recall.pose))
        if patch is not None:
            self._scribe.near(time, time, lambda: patch)


def archive_bag(
    opened: tuple[Bag, Sources, Policy],
    store: Store,
    scratch: Path,
    meshes: Path | None,
    on_progress: Callable[[float], None],
) -> None:
    """`scratch` is a folder for the replay's own files."""
    (bag, sources, policy), scribe = opened, Scribe(store, meshes)
    scribe.introduce(policy.robot, policy.memory.vision.mount)
    scribe.say("source", ALWAYS, str(bag.path))
    onlooker = _Onlooker(scribe, store, sources, policy)
    with Session(bag, sources, [policy], scratch, False, [onlooker]) as session:
        report = session.run(on_progress)
    findings = [found | {"text": plain(found["text"])} for found in report["findings"]]
    store.put("bag", ALWAYS, lambda: {"duration": report["duration_s"], "findings": findings})
    store.put("trail", ALWAYS, scribe.trail.packed)
