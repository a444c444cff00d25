"""One replay, from an open bag to the content of its report."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

from nvm_control.policy.controller import Controller
from nvm_control.policy.policy import Policy
from nvm_control.replay.depth_checks import DepthChecks
from nvm_control.replay.diagnosis import ranked
from nvm_control.replay.events import Events, Frame, Step
from nvm_control.replay.findings import Findings
from nvm_control.replay.outputs import MemoryBag, Rows
from nvm_control.replay.plots import Plots
from nvm_control.replay.rerun import Recall, Rerun
from nvm_control.replay.sources import Sources, depth_unit_of
from nvm_control.replay.states import STAND_INS
from nvm_control.replay.step_review import StepReview
from nvm_control.replay.timeline import Moment, Timeline
from nvm_control.robot.state import RobotState
from nvm_perception.bags.bag import Bag
from nvm_perception.geometry import Array
from nvm_perception.memory.terrain_view import terrain_picture

REPORT_FORMAT = 1

_NO_TARGETS = np.full(12, np.nan)
# rad. The live nodes round each stamp to 0.2 µs. A memory that corrects its
# poses passes that on, and a probe on a stair's edge magnifies it.
_EXACT, _EXACT_IF_CORRECTED = 1e-4, 1e-3


class Onlooker(Protocol):
    """Is shown a replay as it goes. Each kind of event comes in the order of its times."""

    def hear(self, moment: Moment) -> None: ...

    def see(self, frame: Frame) -> None: ...

    def step(self, step: Step, controller: Controller) -> None: ...

    def recall(self, recall: Recall) -> None: ...


class _Difference:
    """Between two streams of joint targets, over the steps that have both."""

    def __init__(self) -> None:
        self._steps, self._squares, self._largest = 0, 0.0, 0.0

    def add(self, apart: Array) -> None:
        """(12,) rad, or NaN where either has none."""
        if np.isfinite(apart).all():
            self._steps, self._squares = self._steps + 1, self._squares + apart @ apart
            self._largest = np.abs(apart).max(initial=self._largest)

    def summary(self) -> dict[str, float] | None:
        if not self._steps:
            return None
        rms = float(np.sqrt(self._squares / (12 * self._steps)))
        return {"steps": self._steps, "rms_rad": rms, "max_rad": float(self._largest)}


def what_is_used(bag: Bag, sources: Sources, policies: Sequence[Policy]) -> dict[str, Any]:
    return {
        "bag": str(bag.path),
        "topics": {role: topic.name for role, topic in sources.roles.items()},
        "robot": policies[0].robot.name,
        "mount": asdict(policies[0].memory.vision.mount),
        "lens": asdict(sources.lens),
        "policies": [policy.id for policy in policies],
        "policy_folder": str(policies[0].folder),
        "recorded_policy": sources.recorded_policy or None,
    }


class Session(ExitStack):
    def __init__(
        self,
        bag: Bag,
        sources: Sources,
        policies: Sequence[Policy],
        out: Path,
        write_bag: bool,
        onlookers: Sequence[Onlooker] = (),
    ) -> None:
        """The first policy is the one replayed; a second is compared with it."""
        super().__init__()
        self._bag, self._sources, self._policies, self._out = bag, sources, policies, out
        self._timeline, self._findings = Timeline(bag, sources), Findings()
        self._plots = Plots(self._timeline.duration)
        self._onlookers = onlookers
        self._reruns = [Rerun(policy, sources, bool(onlookers)) for policy in policies]
        memory = policies[0].memory
        self._depth_checks = DepthChecks(
            sources.lens, memory.vision, self._findings, policies[0].robot
        )
        has_torques = "joint_torque" not in sources.missing
        self._review = StepReview(policies[0], has_torques, self._findings, self._plots)
        self._memory_bag = (
            self.enter_context(closing(MemoryBag(out / "bag"))) if write_bag else None
        )
        self._latents = Rows(out / "latents.npy", memory.latent_size, "<f4")
        self._targets = Rows(out / "targets.npy", 25, "<f8")
        self.callback(self._latents.close)
        self.callback(self._targets.close)
        self._differences = {"recorded": _Difference(), "compared": _Difference()}
        self._walked, self._lacked = 0.0, ""
        self._state: RobotState | None = None
        self._terrain: Array | None = None

    def run(self, on_progress: Callable[[float], None]) -> dict[str, Any]:
        sources, policy = self._sources, self._policies[0]
        events = Events(self._timeline, sources, self._findings, policy.robot)
        events.listeners += [onlooker.hear for onlooker in self._onlookers]
        for event in events:
            if isinstance(event, Frame):
                self._on_frame(event)
                on_progress(events.depth_frames / sources.roles["depth"].count)
            else:
                self._on_step(event)
        self._keep(self._reruns[0].finish())
        for other in self._reruns[1:]:
            other.finish()
        self._review.review()
        self._depth_checks.finish(self._timeline.duration, depth_unit_of(sources))
        self._note_the_bag()
        if self._terrain is not None:
            picture = terrain_picture(self._terrain).repeat(10, 0).repeat(10, 1)
            (self._out / "terrain.png").write_bytes(cv2.imencode(".png", picture)[1].data)
        return {
            "format": REPORT_FORMAT,
            **what_is_used(self._bag, sources, self._policies),
            "duration_s": round(self._timeline.duration, 2),
            "depth_frames": events.depth_frames,
            "latents": self._latents.count,
            "borrowed_latents": self._reruns[0].borrowed,
            "wrote_bag": self._memory_bag is not None,
            "target_differences": {name: d.summary() for name, d in self._differences.items()},
            "findings": ranked(self._findings.listed(), self._review.walk_end),
            "plots": self._plots.curves(),
            "pictures": self._plots.pictures(),
            "poses": self._plots.poses(),
        }

    def _on_frame(self, frame: Frame) -> None:
        lost = self._depth_checks.check(frame, self._state, self._walked)
        times = np.array([frame.time])
        self._plots.add("Near ground lost (%)", "depth", times, np.array([100 * lost]))
        if self._state:
            self._plots.add("Age of depth (ms)", "depth", times, np.array([1000 * frame.age]))
        self._plots.add_pictures(frame.time, frame.depth, None)
        for onlooker in self._onlookers:
            onlooker.see(frame)
        self._keep(self._reruns[0].see(frame))
        for other in self._reruns[1:]:
            other.see(frame)

    def _on_step(self, step: Step) -> None:
        self._state, first = step.state, self._reruns[0]
        self._keep(first.sense(step))
        for other in self._reruns[1:]:
            other.sense(step)
        made = [step.targets, *(rerun.act(step) for rerun in self._reruns), None]
        targets = np.array([_NO_TARGETS if one is None else one for one in made[:3]])
        if made[1] is not None:
            self._targets.add(np.concatenate([[step.time], targets[1], targets[0]]))
        self._differences["recorded"].add(targets[1] - targets[0])
        self._differences["compared"].add(targets[1] - targets[2])
        if step.tag and first.as_recorded:
            self._check_exactness(step, np.abs(targets[1] - targets[0]).max())
        self._walked += float(np.hypot(*first.controller.odometry.moved[0, :2]))
        self._review.add(step, first.controller, targets)
        for onlooker in self._onlookers:
            onlooker.step(step, first.controller)

    def _check_exactness(self, step: Step, apart: float) -> None:
        if lacked := self._reruns[0].lacked:
            self._lacked = f"at {step.time:.2f} s, {lacked}"
        if apart > (_EXACT_IF_CORRECTED if self._policies[0].memory.corrects_poses else _EXACT):
            why = self._lacked or "the bag lacks states or frames that the nodes had seen"
            text = f"The replayed targets leave the recorded ones, by up to {apart:.2g} rad: {why}."
            self._findings.note("replay_differs", step.time, text, size=apart)

    def _keep(self, recalls: list[Recall]) -> None:
        for recall in recalls:
            self._latents.add(recall.latent)
            self._terrain, time = recall.terrain, recall.frame.time
            self._plots.add_pictures(time, recall.frame.depth, recall.terrain)
            if warning := recall.correction.warning():
                self._findings.note("correction", time, f"Depth has found that {warning}.")
            if self._memory_bag:
                self._memory_bag.add(recall, self._policies[0].id)
            for onlooker in self._onlookers:
                onlooker.recall(recall)

    def _note_the_bag(self) -> None:
        note, timeline, sources = self._findings.note, self._timeline, self._sources
        for name, (received, cause) in self._bag.damage.items():
            time = min((received - timeline.start_ns) / 1e9, timeline.duration)
            note("damage", time, f"{name} was read up to its damage: {cause}.")
        if sources.no_state:
            text = "The camera is taken as still, at the policy's mount."
            note("no_state", 0, f"The bag has no robot state: {sources.no_state}. {text}")
        if sources.lens_assumed:
            text = f"No camera_info fits the depth, so a D435's view is assumed: {sources.no_lens}."
            note("no_camera_info", 0, text)
        missing, imu = sources.missing, {"orientation", "gyro", "accel"}
        if imu <= missing:
            missing -= imu
            note("no_imu", 0, "The bag has no IMU on the trunk, so that is taken as level.")
        for field in sorted(missing):
            note(f"no_{field}", 0, STAND_INS[field])
        if sources.recorded_policy not in ("", self._policies[0].id):
            text = f"The bag's targets are those of policy {sources.recorded_policy:.40}"
            note("other_policy", 0, f"{text}, not of {self._policies[0].id}: see --policy.")
