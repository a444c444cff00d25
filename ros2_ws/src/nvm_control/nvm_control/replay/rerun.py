"""One policy, run again on a bag's frames and states."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from nvm_control.policy.observation import GAIT_STEPS
from nvm_control.policy.policy import Policy
from nvm_control.replay.events import Frame, Latent, Step
from nvm_control.replay.sources import Sources
from nvm_control.ros.messages import TargetTag
from nvm_control.safety.modes import POLICY_MODES, Mode
from nvm_perception.camera import resample
from nvm_perception.depth.filled_holes import without_filled_holes
from nvm_perception.geometry import Array
from nvm_perception.mapping.mapper import Mapper
from nvm_perception.mapping.patch import Patch
from nvm_perception.memory.keeper import FrameKeeper
from nvm_perception.pose.correction import Correction

_ROBOT = np.array([0])
_KEPT = 16  # Frames that wait for a state, and latents that wait for their first use.
_MAX_RUNNING = 4
_SAME_LATENT = 1e-5
_MAX_BRIDGED_STEPS = 50


@dataclass(frozen=True)
class Recall:
    frame: Frame
    pose: Array  # (7,) of the trunk at the frame's stamp, in the odometry frame
    latent: Array
    terrain: Array | None
    correction: Correction = field(default_factory=lambda: Correction.none(1))
    patch: Patch | None = None  # The near map, where it was made.


class Rerun:
    def __init__(self, policy: Policy, sources: Sources, always_maps: bool = False) -> None:
        self.controller, memory = policy.controller(), policy.memory
        self.borrowed = 0  # Recorded latents that stood in, where the bag could not rebuild them.
        self.lacked = ""  # What the bag lacked for the last step, if anything.
        self._memory, self._sources = memory, sources
        self._keeper = FrameKeeper(self.controller.track, memory.vision, memory.corrects_poses)
        # The guard needs no map for recorded targets, whose commands have been through it.
        self._mapper, self._maps = Mapper(self._keeper), always_maps or not sources.recorded_policy
        mount = sources.setup.mount if sources.setup else memory.vision.mount
        self.as_recorded = policy.id == sources.recorded_policy and mount == memory.vision.mount
        self._waiting: deque[Frame] = deque(maxlen=_KEPT)
        self._recalls: deque[Recall] = deque(maxlen=_KEPT)
        # The memory's network runs on a second core, for as long as no step needs its answer.
        self._thread = ThreadPoolExecutor(1)
        self._running: deque[Future[Recall]] = deque()
        self._unreported: list[Recall] = []
        self._to_compare: deque[Latent] = deque()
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
        made = self._release(everything=True)
        self._collect(0)
        self._compare(0)
        self._thread.shutdown()
        return made + self._unreported

    def act(self, step: Step) -> Array | None:
        """(12,) targets, where the recording has some; with none recorded, at every step."""
        controller, tag, self.lacked = self.controller, step.tag, ""
        if self._sources.recorded_policy and not tag:
            if step.mode and step.mode not in POLICY_MODES:
                controller.set_modes([step.mode])
            return None
        # The targets date a walk exactly, while the mode may be recorded late or not at all.
        # With no targets recorded, nobody is there to ask for a walk after a depth outage.
        outage_is_over = controller.lost[0] and controller.can_see(step.time)[0]
        if tag.step == 0 if tag else outage_is_over:
            controller.set_modes([Mode.STAND])
        controller.set_modes([Mode.WALK])
        if tag:
            controller.copy_losses([tag.halt])
        self._remember(step)
        if self._in_use is None:
            return None
        if tag:
            self._bridge(tag)
            targets = controller.follow(np.array([tag.command]))[0]
        else:
            targets = controller.act(np.array([[*step.command, step.leftward]]), step.time)[0]
        if step.targets is not None:  # The next state followed from these, not from ours.
            controller.observer.note_sent(step.targets)
        return targets

    def _remember(self, step: Step) -> None:
        latent = step.latent if self.as_recorded else None
        if latent is None or latent.values.size != self._memory.latent_size:
            latent = self._own_latent(step.tag)
        elif latent.stamp_ns != self._in_use:
            self._to_compare.append(latent)
            self._compare(_MAX_RUNNING + 2)
        if latent and latent.stamp_ns != self._in_use:
            self._in_use, taken = latent.stamp_ns, np.array([latent.time])
            values = latent.values[None]
            self.controller.remember(_ROBOT, values, taken, step.time, latent.correction)

    def _own_latent(self, tag: TargetTag | None) -> Latent | None:
        """The one that the tag names, or else the newest before it."""
        self._collect(0)
        named = [r for r in self._recalls if tag and r.frame.stamp_ns == tag.latent_ns]
        if tag and not named and tag.latent_ns != self._in_use:
            self.lacked = "the depth frame that the policy used is not in the bag"
        earlier = [r for r in self._recalls if tag and r.frame.stamp_ns < tag.latent_ns]
        if not self._recalls or (tag and tag.latent_ns == self._in_use):
            return None
        own = (named or earlier or self._recalls)[-1]
        return Latent(own.frame.time, own.frame.stamp_ns, own.latent, own.correction)

    def _compare(self, leaving: int) -> None:
        """Count the recorded latents in use that are not the same as our own."""
        while len(self._to_compare) > leaving:
            recorded = self._to_compare.popleft()
            own = [r.latent for r in self._recalls if r.frame.stamp_ns == recorded.stamp_ns]
            self.borrowed += not (own and np.abs(own[-1] - recorded.values).max() <= _SAME_LATENT)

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
        keeper, vision = self._keeper, self._memory.vision
        everything |= bool(self._sources.no_state)
        while self._waiting and (everything or keeper.covers(self._waiting[0].time)):
            frame = self._waiting.popleft()
            frame = replace(frame, depth=without_filled_holes(frame.depth))
            depth = resample(frame.depth, frame.lens or self._sources.lens, vision.intrinsics)
            if keeper.see(_ROBOT, depth[None], np.array([frame.time]), frame.upright)[0]:
                stack = keeper.stack.depth[0].copy(), keeper.poses_in_odom(0)
                correction, patch = keeper.correction(_ROBOT), None
                if not self._sources.no_state:
                    self.controller.estimator.fuse(_ROBOT, np.array([frame.time]), correction)
                    patch = self._map(frame) if self._maps else None
                found = frame, *stack, correction, patch
                self._running.append(self._thread.submit(self._recall, *found))
        self._collect(_MAX_RUNNING)
        made, self._unreported = self._unreported, []
        return made

    def _map(self, frame: Frame) -> Patch:
        lens, stamps = frame.lens or self._sources.lens, np.array([frame.time])
        upright = np.array([frame.upright])
        (patch,) = self._mapper.see(_ROBOT, frame.depth[None], lens, stamps, upright)
        self.controller.guard.surroundings.update(0, patch)
        return patch

    def _recall(
        self, frame: Frame, depth: Array, poses: Array, correction: Correction, patch: Patch | None
    ) -> Recall:
        recalled = self._memory.recall(depth, poses, correction.turns)
        return Recall(frame, poses[0], *recalled, correction, patch)

    def _collect(self, leaving: int) -> None:
        while len(self._running) > leaving:
            self._recalls.append(self._running.popleft().result())
            self._unreported.append(self._recalls[-1])
