"""One policy, run again on a bag's frames and states."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from nvm_control.messages import TargetTag
from nvm_control.observation import GAIT_STEPS
from nvm_control.policy import Policy
from nvm_control.replay.events import Frame, Latent, Step
from nvm_control.replay.sources import Sources
from nvm_control.safety.modes import POLICY_MODES
from nvm_perception.camera import resample
from nvm_perception.correction import Correction
from nvm_perception.geometry import Array
from nvm_perception.keeper import FrameKeeper

_ROBOT = np.array([0])
_KEPT = 16  # Frames that wait for a state, and latents that wait for their first use.
_SAME_LATENT = 1e-5
_MAX_BRIDGED_STEPS = 50


@dataclass(frozen=True)
class Recall:
    frame: Frame
    pose: Array  # (7,) of the trunk at the frame's stamp, in the odometry frame
    latent: Array
    terrain: Array | None
    correction: Correction = field(default_factory=lambda: Correction.none(1))


class Rerun:
    def __init__(self, policy: Policy, sources: Sources) -> None:
        self.controller, memory = policy.controller(), policy.memory
        self.borrowed = 0  # Recorded latents that stood in, where the bag could not rebuild them.
        self.lacked = ""  # What the bag lacked for the last step, if anything.
        self._memory, self._sources = memory, sources
        self._keeper = FrameKeeper(self.controller.track, memory.vision, memory.corrects_poses)
        mount = sources.setup.mount if sources.setup else memory.vision.mount
        self.as_recorded = policy.id == sources.recorded_policy and mount == memory.vision.mount
        self._waiting: deque[Frame] = deque(maxlen=_KEPT)
        self._recalls: deque[Recall] = deque(maxlen=_KEPT)
        self._in_use: int | None = None  # The latent's stamp.
        self._tag: TargetTag | None = None

    def see(self, frame: Frame) -> list[Recall]:
        """Like the live node, it holds a frame until the odometry has passed its stamp."""
        overdue = self._release(everything=True) if len(self._waiting) == _KEPT else []
        self._waiting.append(frame)
        return overdue + self._release()

    def sense(self, step: Step) -> list[Recall]:
        if step.sensed:
            self.controller.sense(step.time, step.state)
        return self._release()

    def finish(self) -> list[Recall]:
        """The frames after the last state, taken at its pose."""
        return self._release(everything=True)

    def act(self, step: Step) -> Array | None:
        """(12,) targets, where the recording has some; with none recorded, at every step."""
        controller, tag, self.lacked = self.controller, step.tag, ""
        if self._sources.recorded_policy and not tag:
            if step.mode and step.mode not in POLICY_MODES:
                controller.end_walk(_ROBOT)
            return None
        if tag and tag.halt:
            controller.lose(_ROBOT, tag.halt)
        if tag and tag.step == 0:
            controller.start_walk(_ROBOT)
        self._remember(step)
        if self._in_use is None:
            return None
        if tag:
            self._bridge(tag)
            targets = controller.follow(np.array([tag.command]))[0]
        else:
            targets = controller.act(np.array([[*step.command, step.leftward]]), step.time)[0]
        if step.targets is not None:  # The next state followed from these, not from ours.
            controller.observer.targets[0] = step.targets
        return targets

    def _remember(self, step: Step) -> None:
        tag, latent = step.tag, None
        stamps = [recall.frame.stamp_ns for recall in self._recalls]
        if stamps:
            earlier = [i for i, stamp in enumerate(stamps) if not tag or stamp <= tag.latent_ns]
            exact = [i for i in earlier if tag and stamps[i] == tag.latent_ns]
            own = self._recalls[(exact or earlier or [-1])[-1]]
            latent = Latent(own.frame.time, own.frame.stamp_ns, own.latent, own.correction)
        recorded = step.latent if self.as_recorded else None
        if recorded and recorded.values.size == self._memory.latent_size:
            if recorded.stamp_ns == self._in_use:
                return
            same = latent and np.allclose(latent.values, recorded.values, 0, _SAME_LATENT)
            self.borrowed, latent = self.borrowed + (not same), recorded
        elif tag and tag.latent_ns not in stamps:
            self.lacked = "the depth frame that the policy used is not in the bag"
        if latent and latent.stamp_ns != self._in_use:
            self._in_use, taken = latent.stamp_ns, np.array([latent.time])
            self.controller.remember(
                _ROBOT, latent.values[None], taken, step.time, latent.correction
            )

    def _bridge(self, tag: TargetTag) -> None:
        """The gait's clock and the command's ramp ran on through steps that the bag lacks."""
        last, self._tag = self._tag, tag
        missed = tag.step - (last.step + 1 if last and last.step < tag.step else 0)
        if missed and last is None:
            self.lacked = f"the recording begins {missed} steps into a walk"
            observer = self.controller.observer
            observer.command[0] = tag.command[: observer.command.shape[1]]
            observer.stepping[0], observer.gait_step[0] = True, (tag.gait - 1) % GAIT_STEPS
        elif missed:
            self.lacked = f"the recorder lost the state or the targets of {missed} steps"
            for _ in range(min(missed, _MAX_BRIDGED_STEPS)):
                self.controller.follow(np.array([tag.command]))

    def _release(self, everything: bool = False) -> list[Recall]:
        keeper, vision, made = self._keeper, self._memory.vision, []
        everything |= bool(self._sources.no_state)
        while self._waiting and (everything or keeper.covers(self._waiting[0].time)):
            frame = self._waiting.popleft()
            depth = resample(frame.depth, frame.lens or self._sources.lens, vision.intrinsics)
            if keeper.see(_ROBOT, depth[None], np.array([frame.time]), not frame.afresh)[0]:
                stack = keeper.stack
                latent, terrain = self._memory.recall(stack.depth[0], stack.poses[0])
                correction = Correction.from_rows(keeper.correction(_ROBOT).rows())  # As if sent.
                made.append(Recall(frame, stack.poses[0, 0].copy(), latent, terrain, correction))
        self._recalls.extend(made)
        return made
