"""From robot states and latents to joint targets: the work of the `policy` node."""

from collections.abc import Callable, Sequence

import numpy as np

from nvm_control.guard.guard import Guard
from nvm_control.guard.leaps import Leaps
from nvm_control.odometry.odometry import Odometry
from nvm_control.policy.height_tie import HeightTie
from nvm_control.policy.mounts import TrainedMounts
from nvm_control.policy.observation import Observer
from nvm_control.robot.state import RobotState
from nvm_control.safety.modes import POLICY_MODES, Mode
from nvm_perception.geometry import IDENTITY_POSE, Array, in_level_frame, tilt_matrix, yaw_of
from nvm_perception.pose.correction import Correction
from nvm_perception.pose.track import PoseTrack

MOTION_SIZE = 4  # x, y, z and yaw of the trunk, in the level frame of the latent.
DEPTH_TIMEOUT = 0.5  # s without a new latent, after which the robot walks to a halt.
DEPTH_OUTAGE = 2.0  # s without one, after which a person may be at the camera: it stays halted.
MAX_DEPTH_AGE = 0.6  # s from a frame's stamp to the state at which its latent arrives.
_OUTAGE = f"there was no depth for over {DEPTH_OUTAGE:g} s"
_MOST_GROPING = 250  # Control steps of blind turning at a drop. Longer, and it drifts over.
_STALE = 25  # Control steps on one latent
_AT_REST = 75  # Control steps with no stride, after which a robot will not have to catch itself.


class Controller:
    """n robots. Stamps are the sensors' times; `now` is any steady clock, read on receipt."""

    def __init__(
        self,
        observer: Observer,
        latent_size: int,
        odometry: Odometry,
        policy: Callable[[Array, Array, Array], Array],
        guard: Guard,
        carried_size: int = 0,
    ) -> None:
        """`policy` maps observations, latents and contexts to actions.

        A context is the motion since the latent. A recurrent policy appends `carried_size` values
        to its action, and finds them appended to its next context.
        """
        self.observer, count = observer, len(observer.targets)
        self.odometry, self.estimator, self.guard = odometry, odometry.estimator, guard
        self.mounts: TrainedMounts | None = None  # With a camera measured outside them, it halts.
        self.modes: list[str] = [Mode.WALK] * count  # As last given to `set_modes`.
        self.steps = np.zeros(count, int)  # Since each walk began.
        self.followed = np.zeros((count, 3))  # The last commands, after watchdogs and guard.
        self.lost = np.full(count, "", object)  # Why each robot is halted until its next walk.
        # Whether each may halt and lie down where it is. None without a height map.
        self.level: list[bool | None] = [None] * count
        self.latents = np.zeros((count, latent_size), np.float32)
        self._policy, self._carried = policy, np.zeros((count, carried_size), np.float32)
        self._anchors = np.tile(IDENTITY_POSE, (count, 1))  # Reckoned, at the latents' stamps.
        self._tie = HeightTie(count, observer.robot)
        self._leaps = Leaps(count, observer.robot, guard.surroundings)
        self._ages = np.zeros(count, int)  # Steps on each latent.
        self._scales = np.ones(count)  # The true distances over the odometry's.
        self._received = np.full(count, -np.inf)
        self._groped = np.zeros(count, int)  # Steps of strides at a drop, since the last depth.
        self._unfit = np.full(count, "", object)  # Why each camera's mount will not do.
        self._rested = np.full(count, np.inf)  # Steps since a stride or a loss, during a walk.

    @property
    def track(self) -> PoseTrack:
        return self.estimator.track

    def reset(self, robots: Array) -> None:
        self.odometry.reset(robots)
        self.guard.reset(robots)
        self.start_walk(robots)
        self.latents[robots], self._anchors[robots] = 0, IDENTITY_POSE
        self._received[robots], self._scales[robots], self._unfit[robots] = -np.inf, 1, ""

    def start_walk(self, robots: Array) -> None:
        """Clear the policy's history, and keep the odometry and the memory."""
        self.observer.reset(robots)
        self.guard.level_keeper.reset(robots)
        self._carried[robots], self.lost[robots], self.steps[robots] = 0, "", 0
        self._groped[robots] = 0
        self._tie.reset(robots)

    def set_modes(self, modes: Sequence[str]) -> None:
        """Start and end walks by each supervisor's mode. With no supervisor, robots always walk."""
        was_driven, was_halting = self.in_mode(*POLICY_MODES), self.in_mode(Mode.HALTING)
        self.modes = list(modes)
        self.lost[was_halting & self.in_mode(Mode.WALK)] = ""  # It balanced, and now goes on.
        driven = self.in_mode(*POLICY_MODES)
        self.start_walk(np.flatnonzero(driven & ~was_driven))
        # The policy no longer moves these robots, wherever their strides had got to.
        self.observer.reset(np.flatnonzero(~driven))
        self._rested[~driven] = np.inf

    def in_mode(self, *modes: str) -> Array:
        return np.array([mode in modes for mode in self.modes])

    def lose(self, robots: Array, cause: str) -> None:
        """These robots cannot go on. Each that walks halts on its last latent, and stays halted."""
        robots = robots[self.in_mode(*POLICY_MODES)[robots]]
        going = robots[self.lost[robots] == ""]
        self._rested[going[np.isfinite(self._rested[going])]] = 0
        self.lost[robots[np.isin(self.lost[robots], ("", _OUTAGE))]] = cause

    def copy_losses(self, causes: Sequence[str]) -> None:
        """For a second copy of the policy, from the first one's `lost`."""
        for robot, cause in enumerate(causes):
            if cause:
                self.lose(np.array([robot]), cause)
            else:
                self.lost[robot] = ""

    @property
    def holds_last_latent(self) -> Array:
        """(n,) whether each is still halting after a loss, on ground that no new latent shows."""
        return (self.lost != "") & (self._rested < _AT_REST)

    def sense(self, stamp: float, state: RobotState) -> None:
        """Call once a control step, in every mode."""
        self._state = self.odometry.update(stamp, state)

    def remember(
        self,
        robots: Array,
        latents: Array,
        stamps: Array,
        now: float,
        correction: Correction | None = None,
    ) -> Array:
        """Take the newest latents of k robots. Returns (k,) whether each was fresh enough."""
        correction = correction or Correction.none(len(robots))
        usable = self.track.span[1] - stamps - correction.clock_offset <= MAX_DEPTH_AGE
        usable &= np.isfinite(latents).all(1) & self.track.is_settled
        if not (usable := usable & np.isfinite(self.track.span[1])).any():
            return usable
        self._received[robots[usable]] = now
        self.estimator.fuse(robots[usable], stamps[usable], correction.of(usable))
        if self.mounts:
            self._unfit[robots] = self.mounts.refusals(correction.turns)
        taken = usable & ~self.holds_last_latent[robots]
        if taken.any():
            self._anchors[robots[taken]] = correction.anchors(self.track, robots, stamps)[taken]
            self.latents[robots[taken]] = latents[taken]
            self._scales[robots[taken]] = correction.scale[taken]
            self._ages[robots[taken]] = 0
        return usable

    @property
    def place(self) -> Array:
        """(n, 3) x, y and yaw of each trunk in `odom`."""
        pose = self.odometry.pose
        return np.column_stack([pose[:, :2], yaw_of(pose[:, 3:])])

    def can_see(self, now: float) -> Array:
        """(n,) whether each robot's depth is fresh."""
        return now - self._received <= DEPTH_TIMEOUT

    def act(self, command: Array, now: float) -> Array:
        """(n, 12) joint targets for the last state, under (n, 2) or (n, 3) commands.

        A command is forward in m/s, turn in rad/s, and then leftward in m/s.
        """
        blind, command = ~self.can_see(now), self.observer.limits.cut(command)
        self._groped = (self._groped + self.observer.stepping) * blind
        if (waited := blind & np.isfinite(self._received)).any():
            # Over a deep drop a sound camera sees nothing. It may turn or back until it does.
            at_drop = waited & self.guard.faces_drop(self.place)
            command[at_drop, 0] = np.minimum(command[at_drop, 0], 0)
            outage = waited & ~at_drop & (now - self._received > DEPTH_OUTAGE)
            self.lose(np.flatnonzero(outage & (self.lost == "")), _OUTAGE)
            blind &= ~at_drop | (self._groped > _MOST_GROPING)
        for robot in np.flatnonzero((self._unfit != "") & (self.lost == "")):
            self.lose(np.array([robot]), self._unfit[robot])
        able = self.in_mode(*POLICY_MODES) & ~blind & (self.lost == "")
        command, motion = command * (able & self.in_mode(Mode.WALK))[:, None], self._motion()
        if self.guard.enabled:
            command = self._leaps.finish(command, self.followed[:, 0] * able, self.place)
        trimmed = self.guard.trim(command, self.place, self.latents, motion[:, [0, 1, 3]])
        return self._step(trimmed, motion)

    def follow(self, command: Array) -> Array:
        """As `act`, with neither watchdogs nor guard: for commands that have been through them."""
        return self._step(self.observer.limits.cut(command), self._motion())

    def _motion(self) -> Array:
        moved = in_level_frame(self.estimator.reckoned, self._anchors)
        moved[:, :2] *= self._scales[:, None]
        return np.column_stack([moved[:, :3], yaw_of(moved[:, 3:])])

    def _step(self, command: Array, motion: Array) -> Array:
        self.followed, driven = command, self.in_mode(*POLICY_MODES)
        self.steps += driven
        latents = self.latents
        if heights := self.guard.heights:
            halting, moved = self.in_mode(Mode.HALTING), motion[:, [0, 1, 3]]
            level = self.guard.level_keeper.may_rest(halting, heights, latents, moved)
            if halting.any():
                level = level & ~self._leaps.is_by_gap(halting, self.place)
            self.level = level.tolist()
            self._ages += 1
            feet = self.odometry.legs[:, :, 2] @ tilt_matrix(self._state.orientation).swapaxes(1, 2)
            loads = self.odometry.loads.min(1) * np.isfinite(self._received)[:, None]
            felt = feet, loads, driven & (self._ages > _STALE)
            self.estimator.owed_rise += self._tie.update(heights, latents, motion, *felt)
            latents = self._tie.tied(heights, latents, motion)
        observation = self.observer.observe(self._state, self.odometry.velocity, command)
        self._rested = (np.minimum(self._rested, _AT_REST) + 1) * ~self.observer.stepping
        self._rested[~driven] = np.inf
        context = np.hstack([motion, self._carried])
        outputs = self._policy(observation, latents, context.astype(np.float32))
        self._carried[:] = outputs[:, 12:]
        return self.observer.act(outputs[:, :12], self._state)
